"""Where results go: standard output, one file, or a file for each page."""

from __future__ import annotations

import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote

from noxa.core.errors import EngineError, UsageError
from noxa.core.text import without_controls

_EXTENSIONS = {"markdown": "md", "llm": "md", "text": "txt", "chunks": "jsonl"}
_UNSAFE = re.compile(r"[^\w-]+")
_MAX_NAME_BYTES = 80
_MAX_FOLDERS = 8


class Stream:
    """Standard output or a file, written unbuffered so that each result appears at once.

    A file is emptied only by the first result, so a refused run leaves it as it was.
    """

    def __init__(self, path: str | None, *, as_array: bool, gap: bytes) -> None:
        self._path = None if path == "-" else path
        self._as_array = as_array
        self._gap = gap
        self._has_begun = False
        self._is_new = bool(self._path) and not os.path.lexists(self._path or "")
        self.descriptor = _open(self._path) if self._path else sys.stdout.fileno()
        self.is_terminal = os.isatty(self.descriptor)

    def write(self, record: bytes) -> None:
        if self.is_terminal:
            record = without_controls(record.decode()).encode()
        if self._as_array:
            self._write((b",\n" if self._has_begun else b"[\n") + record)
        else:
            ending = b"" if record.endswith(b"\n") else b"\n"
            self._write((self._gap if self._has_begun else b"") + record + ending)

    def write_styled(self, text: Callable[[bool], str]) -> None:
        """`text` is told whether to use colour, and must itself keep a page's controls out."""
        self._write(text(self.is_terminal and not os.environ.get("NO_COLOR")).encode() + b"\n")

    def close(self, *, is_complete: bool) -> None:
        """A complete run without results is an empty output; an incomplete one is none."""
        if self._as_array and (self._has_begun or is_complete):
            self._write(b"\n]\n" if self._has_begun else b"[]\n")
        elif is_complete:
            self._write(b"")
        if self._path:
            os.close(self.descriptor)
            if self._is_new and not self._has_begun:
                os.unlink(self._path)

    def _write(self, data: bytes) -> None:
        with _writing(self._path or "standard output"):
            is_file = self._path and not self._has_begun and _is_regular(self.descriptor)
            if is_file:
                os.ftruncate(self.descriptor, 0)
            self._has_begun = True
            remaining = memoryview(data)
            while remaining:
                remaining = remaining[os.write(self.descriptor, remaining) :]


class Folder:
    def __init__(self, path: str, format: str) -> None:
        self._root = Path(path)
        self._extension = _EXTENSIONS.get(format, format)
        try:
            self._root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"Cannot use {path} as the output folder: {error.strerror}.") from None

    def write(self, url: str, record: bytes) -> None:
        path = self._root / file_name(url, self._extension)
        # Renamed into place, so that a kill leaves no half of a page.
        partial = path.with_name(f".{path.name}.part")
        with _writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(record if record.endswith(b"\n") else record + b"\n")
            partial.replace(path)

    def remove(self, url: str) -> None:
        path = self._root / file_name(url, self._extension)
        with _writing(path), suppress(FileNotFoundError):
            path.unlink()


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


def _open(path: str) -> int:
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        return os.open(path, os.O_WRONLY | os.O_CREAT, 0o666)
    except IsADirectoryError:
        raise UsageError(f"{path} is a folder: give it with `output_dir`.") from None
    except OSError as error:
        raise UsageError(f"Cannot write to {path}: {error.strerror}.") from None


def _is_regular(descriptor: int) -> bool:
    return stat.S_ISREG(os.fstat(descriptor).st_mode)


@contextmanager
def _writing(where: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise EngineError(f"Cannot write to {where}: {error.strerror}.") from None
