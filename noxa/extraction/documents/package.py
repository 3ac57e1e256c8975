"""An Office file: a zip of XML parts that point to each other."""

from __future__ import annotations

import posixpath
import zipfile
from io import BytesIO
from typing import Literal, NamedTuple
from urllib.parse import unquote

from noxa.core.limits import MAX_UNPACKED_OFFICE_BYTES, MEGABYTE
from noxa.core.page import Metadata
from noxa.core.source import Unextractable
from noxa.extraction.documents.document import corrupt, telling, unsupported
from noxa.extraction.documents.parts import Part
from noxa.extraction.html.parsing import Element

# The namespace of the attributes that name a relationship.
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"


class Relationship(NamedTuple):
    # The last word of its type, such as "hyperlink" or "styles".
    role: str
    # The name of a part, or an address outside the file.
    target: str


def package_kind(body: bytes) -> Literal["docx", "xlsx"]:
    package = Package(body)
    if package.has("[Content_Types].xml"):
        folder, name = posixpath.split(package.main_part)
        if folder == "word" or name.startswith("document"):
            return "docx"
        if name.startswith("workbook") and name.endswith(".xml"):
            return "xlsx"
        if folder == "ppt":
            raise unsupported("a PowerPoint file", "export it as PDF")
    if package.has("content.xml"):
        raise unsupported("an OpenDocument file", "save it as DOCX, XLSX or PDF")
    raise unsupported("a zip archive")


class Package:
    def __init__(self, body: bytes) -> None:
        try:
            self._archive = zipfile.ZipFile(BytesIO(body))
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise corrupt("Office or zip file", "its list of contents is unreadable") from error
        self._entries = {
            entry.filename.replace("\\", "/").lower(): entry for entry in self._archive.infolist()
        }
        # zipfile reads no further than the size that an entry declares.
        if sum(entry.file_size for entry in self._entries.values()) > MAX_UNPACKED_OFFICE_BYTES:
            limit = MAX_UNPACKED_OFFICE_BYTES // MEGABYTE
            raise Unextractable("too_large", f"The file unpacks to over the limit of {limit} MB.")

    @property
    def main_part(self) -> str:
        try:
            return self.related("", "officeDocument") or ""
        except Unextractable:
            raise
        except Exception as error:
            raise corrupt("Office file", error) from error

    def has(self, name: str) -> bool:
        return name.lower() in self._entries

    def open(self, name: str) -> Part:
        if not self.has(name):
            raise corrupt("Office file", f"its part {name} is missing")
        return Part(self._archive.open(self._entries[name.lower()]))

    def size_of(self, name: str) -> int:
        return self._entries[name.lower()].file_size if self.has(name) else 0

    def xml(self, name: str) -> Element:
        return self.open(name).tree()

    def relationships(self, part: str) -> dict[str, Relationship]:
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        found = {}
        for entry in self.xml(listing) if self.has(listing) else ():
            target = entry.get("Target", "")
            if entry.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, unquote(target)))[1:]
            role = entry.get("Type", "").rpartition("/")[2]
            found[entry.get("Id", "")] = Relationship(role, target)
        return found

    def related(self, part: str, role: str) -> str | None:
        """The name of the part that plays this role for `part`."""
        links = self.relationships(part).values()
        return next((link.target for link in links if link.role == role), None)

    def related_xml(self, part: str, role: str) -> Element | None:
        name = self.related(part, role)
        return self.xml(name) if name and self.has(name) else None

    def metadata(self) -> Metadata:
        core = self.related_xml("", "core-properties")
        if core is None:
            return Metadata()
        return Metadata(
            title=telling(core.findtext("{*}title")),
            description=telling(core.findtext("{*}description") or core.findtext("{*}subject")),
            author=telling(core.findtext("{*}creator")),
            published_date=(core.findtext("{*}created") or "")[:10] or None,
            language=telling(core.findtext("{*}language")),
        )
