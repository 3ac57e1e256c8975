"""Results one after another, on standard output or in one file."""

from __future__ import annotations

import os
import re
import select
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from noxa.core.errors import EngineError, UsageError
from noxa.core.text import without_controls
from noxa.terminal.delivery import flush_to_disk, wait_until_taken

_OUTCOME = re.compile(rb'"outcome": ?"(\w+)"')
# Above this, a record is not copied to join it with what surrounds it.
_LARGE_RECORD_BYTES = 1024 * 1024


class Stream:
    """Written unbuffered, so that each result appears at once.

    A file is emptied only by the first good result, so a refused or failed run leaves it as it was.
    """

    def __init__(self, path: str | None, *, as_array: bool, gap: bytes) -> None:
        self._path = None if path == "-" else path
        self._name = self._path or "standard output"
        self._as_array = as_array
        self._gap = gap
        self._is_finished = False
        self._is_new = bool(self._path) and not os.path.lexists(self._path or "")
        self.has_begun = False
        # Pages that wait for an `ok` one, without which they must not replace the file.
        self.held_back: list[bytes] = []
        self.descriptor = _open(self._path) if self._path else sys.stdout.fileno()
        self.is_terminal = os.isatty(self.descriptor)

    def write(self, record: bytes, *, is_good: bool = True) -> None:
        if not is_good and not self.has_begun and (self.held_back or self._has_good_file()):
            self.held_back.append(record)
            return
        records, self.held_back = [*self.held_back, record], []
        for each in records:
            self._write_record(each)

    def write_styled(self, text: Callable[[bool], str]) -> None:
        """`text` is told whether to use colour, and must itself keep a page's controls out."""
        self._write(text(self.is_terminal and not os.environ.get("NO_COLOR")).encode(), b"\n")

    def finish(self, *, is_complete: bool) -> None:
        """A complete run without results is an empty output; an incomplete one is none."""
        if self._is_finished or not (self.has_begun or (is_complete and not self.held_back)):
            return
        self._is_finished = True
        self._write((b"\n]\n" if self.has_begun else b"[]\n") if self._as_array else b"")

    def wait_until_taken(self, notify: Callable[[str], None]) -> None:
        with writing(self._name):
            wait_until_taken(self.descriptor, notify)
            if self._path and self._is_new:
                flush_to_disk(Path(self._path).parent)

    def close(self) -> None:
        if self._path:
            os.close(self.descriptor)
            if self._is_new and not self.has_begun:
                os.unlink(self._path)

    def _has_good_file(self) -> bool:
        return bool(self._path) and holds_good_result(Path(self._path or ""))

    def _write_record(self, record: bytes) -> None:
        if self.is_terminal:
            record = without_controls(record.decode()).encode()
        if self._as_array:
            self._write(b",\n" if self.has_begun else b"[\n", record)
        else:
            ending = b"" if record.endswith(b"\n") else b"\n"
            self._write(self._gap if self.has_begun else b"", record, ending)

    def _write(self, *parts: bytes) -> None:
        with writing(self._name):
            if self._path and not self.has_begun and stat.S_ISREG(os.stat(self.descriptor).st_mode):
                os.ftruncate(self.descriptor, 0)
            self.has_begun = True
            is_large = sum(map(len, parts)) > _LARGE_RECORD_BYTES
            for part in parts if is_large else [b"".join(parts)]:
                _write_all(self.descriptor, part)


def holds_good_result(path: Path) -> bool:
    """Whether the file holds anything but pages that are not `ok`. In doubt, it does."""
    if not path.is_file():
        return False
    has_text = has_failure = False
    try:
        with path.open("rb") as file:
            for line in file:
                has_text = has_text or line.strip() not in (b"", b"[]")
                for outcome in _OUTCOME.findall(line):
                    if outcome == b"ok":
                        return True
                    has_failure = True
    except OSError:
        return True
    return has_text and not has_failure


@contextmanager
def writing(where: str | Path) -> Iterator[None]:
    try:
        yield
    except ConnectionError:
        # A socket whose reader has left may report a reset instead.
        raise BrokenPipeError from None
    except OSError as error:
        raise EngineError(f"Cannot write to {where}: {error.strerror}.") from None


def _write_all(descriptor: int, data: bytes) -> None:
    remaining = memoryview(data)
    while remaining:
        try:
            remaining = remaining[os.write(descriptor, remaining) :]
        except BlockingIOError:
            # The program that started this one has left the pipe non-blocking.
            select.select([], [descriptor], [])


def _open(path: str) -> int:
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        return os.open(path, os.O_WRONLY | os.O_CREAT, 0o666)
    except IsADirectoryError:
        raise UsageError(f"{path} is a folder: give it with `output_dir`.") from None
    except OSError as error:
        raise UsageError(f"Cannot write to {path}: {error.strerror}.") from None
