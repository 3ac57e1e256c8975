"""--output-dir: a file for each page."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

import msgspec

from noxa.core.errors import UsageError
from noxa.core.page import Metadata, Page
from noxa.core.urls import duplicate_key, request_url
from noxa.terminal.delivery import flush_to_disk
from noxa.terminal.formats import JSON_FORMATS
from noxa.terminal.stream import holds_good_result, writing

_EXTENSIONS = {"markdown": "md", "llm": "md", "text": "txt", "chunks": "jsonl"}
_UNSAFE = re.compile(r"[^\w-]+")
_MAX_NAME_BYTES = 80
_MAX_FOLDERS = 8


class _StoredPage(msgspec.Struct):
    url: str | None
    outcome: str
    metadata: Metadata


class Folder:
    def __init__(self, path: str, format: str, *, tracks_changes: bool) -> None:
        """`tracks_changes` remembers what `flush` has to bring to the disk."""
        self._root = Path(path)
        self._is_json = format in JSON_FORMATS
        self._extension = _EXTENSIONS.get(format, format)
        self._tracks_changes = tracks_changes
        self._changed: list[Path] = []
        try:
            self._root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"Cannot use {path} as the output folder: {error.strerror}.") from None

    def write(self, page: Page, name: str, record: bytes) -> None:
        """A failed page is written only where the folder has no good version of it."""
        path = self._path(name)
        if not page.ok and (holds_good_result(path) or self._is_stored_elsewhere(page)):
            return
        self._replace(path, record)
        if page.ok and self._is_json and page.url and page.url != name:
            # While it failed, the page was named after the URL that led to it.
            earlier = self._path(page.url)
            if earlier.is_file() and not holds_good_result(earlier):
                self.remove(page.url)

    def remove(self, name: str) -> None:
        path = self._path(name)
        with writing(path):
            path.unlink(missing_ok=True)
        self._note_change(path)

    def flush(self) -> None:
        folders = {
            self._root / folder
            for path in self._changed
            for folder in path.relative_to(self._root).parents
        }
        for path in (*self._changed, *folders):
            with writing(path):
                flush_to_disk(path)

    def _path(self, name: str) -> Path:
        return self._root / file_name(name, self._extension)

    def _replace(self, path: Path, record: bytes) -> None:
        """By renaming, so that neither a kill nor another run leaves half of a page."""
        partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with partial.open("xb") as file:
                    file.writelines([record, b"" if record.endswith(b"\n") else b"\n"])
                partial.replace(path)
            except BaseException:
                partial.unlink(missing_ok=True)
                raise
        self._note_change(path)

    def _note_change(self, path: Path) -> None:
        if self._tracks_changes:
            self._changed.append(path)

    def _is_stored_elsewhere(self, page: Page) -> bool:
        """A page that redirects is named after where it led, which its failure may not know."""
        return self._is_json and _key(page.url or "") in self._good_pages

    @cached_property
    def _good_pages(self) -> set[str]:
        return {_key(url) for url in self._good_urls() if url}

    def _good_urls(self) -> Iterator[str | None]:
        for path in self._root.rglob(f"*.{self._extension}"):
            # The folder may hold other files than ours.
            with suppress(OSError, msgspec.DecodeError, UnicodeError, RecursionError):
                stored = msgspec.json.decode(path.read_bytes(), type=_StoredPage)
                if stored.outcome == "ok":
                    yield from (stored.url, stored.metadata.url)


def _key(url: str) -> str:
    return duplicate_key(request_url(url) or url)


def file_name(url: str, extension: str) -> Path:
    """The host and path, made safe. The hash keeps apart all URLs that this makes alike."""
    from hashlib import sha256

    host, *segments = url.partition("?")[0].split("://", 1)[-1].split("/")
    name = re.sub(r"\.(s?html?|php|aspx?)$", "", segments.pop() if segments else "")
    folders = [_safe(segment) for segment in segments[:_MAX_FOLDERS]]
    site = ".".join(filter(None, map(_safe, host.split("."))))[-2 * _MAX_NAME_BYTES :]
    digest = sha256(url.encode()).hexdigest()[:10]
    return Path(site, *folders, f"{_safe(name) or 'index'}-{digest}.{extension}")


def _safe(segment: str) -> str:
    name = _UNSAFE.sub("-", unquote(segment)).strip("-")
    return name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
