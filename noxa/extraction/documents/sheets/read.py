"""An XLSX file to a Document with a section for each sheet.

The sheets are streamed with lxml: openpyxl's streaming mode knows no merged cells, links or
hidden columns, and makes an object of every cell.
"""

from __future__ import annotations

from noxa.core.source import Source
from noxa.core.text import one_line
from noxa.extraction.documents.document import Document
from noxa.extraction.documents.package import Package, R
from noxa.extraction.documents.sheets.cells import SheetReader, Totals, string_text
from noxa.extraction.documents.sheets.formats import read_formatters
from noxa.extraction.html.urls import UrlResolver, is_safe
from noxa.extraction.nodes import Block, Heading

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def read_xlsx(source: Source) -> Document:
    assert isinstance(source.body, bytes)
    package = Package(source.body)
    book = _Book(package, UrlResolver(source.url, len(source.body)))
    blocks = book.blocks()
    return Document(blocks, package.metadata(), MEDIA_TYPE, " ".join(book.notes) or None)


class _Book:
    def __init__(self, package: Package, resolver: UrlResolver) -> None:
        self._package, self._resolver = package, resolver
        main = package.main_part
        self._root = package.xml(main)
        self._parts = package.relationships(main)
        settings = self._root.find("{*}workbookPr")
        counts_from_1904 = settings is not None and settings.get("date1904") in ("1", "true")
        self._formatters = read_formatters(package.related_xml(main, "styles"), counts_from_1904)
        self._strings: list[str] = []
        if (strings := package.related(main, "sharedStrings")) and package.has(strings):
            self._strings += map(string_text, package.open(strings).elements("si"))
        self._totals = Totals(resolver.budget)
        self.notes: list[str] = []

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        # No part is read twice, however many sheets name it.
        unread = {part.target for part in self._parts.values() if part.role == "worksheet"}
        for sheet in self._root.iterfind("{*}sheets/{*}sheet"):
            name, part = one_line(sheet.get("name", "")), self._parts.get(sheet.get(f"{R}id", ""))
            if part is None or part.target not in unread:
                continue
            unread.remove(part.target)
            if sheet.get("state", "visible") != "visible":
                self.notes.append(f'The hidden sheet "{name}" is left out.')
            elif content := self._read_sheet(name, part.target):
                blocks += [Heading(2, [name]), *content]
        return blocks

    def _read_sheet(self, name: str, part: str) -> list[Block]:
        reader = SheetReader(self._strings, self._formatters, self._totals)
        reader.read(self._package.open(part))
        if reader.has_hidden_values:
            self.notes.append(f'The hidden columns of "{name}" are left out.')
        if reader.has_unevaluated_formulas:
            self.notes.append(f'"{name}" was saved without results, so its formulas are shown.')
        targets = {key: link.target for key, link in self._package.relationships(part).items()}
        hrefs = {
            cell: href
            for cell, link in reader.links.items()
            if link and (href := self._resolver.resolve(targets.get(link, link))) and is_safe(href)
        }
        return reader.sheet(hrefs).blocks()
