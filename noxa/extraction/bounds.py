"""What keeps one source from taking more memory than its size explains."""

from __future__ import annotations

import errno
import mmap

from lxml import etree

from noxa.core import limits
from noxa.core.page import Outcome
from noxa.core.source import Unextractable
from noxa.core.text import one_line

_LIBRARY_BYTES = 128 * limits.MEGABYTE
_SMALL_BYTES = limits.MEGABYTE // 4


def check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Unextractable("too_large", f"The content is over the limit of {limit:,} {what}.")


def check_tree_nodes(count: int) -> None:
    check_count(count, limits.MAX_TREE_NODES, "elements and attributes")


def check_lines(text: str) -> None:
    check_count(max(text.count("\n"), text.count("\r")), limits.MAX_LINES, "lines")


class RepeatBudget:
    """Counts text that is written more than once: a base in each link, a cell in each column."""

    def __init__(self, source_size: int = 0) -> None:
        self.source_size = source_size
        allowed = limits.FREE_REPEATED_BYTES + limits.REPEATED_BYTES_PER_BYTE * source_size
        self._limit = self._left = min(allowed, limits.MAX_REPEATED_BYTES)

    def spend(self, length: int) -> None:
        self._left -= length
        if self._left < 0:
            raise Unextractable(
                "too_large",
                "Its links, cells or headings repeat more text than the limit of "
                f"{self._limit // limits.MEGABYTE} MB for a source of this size.",
            )


def refusal_for(error: Exception) -> tuple[Outcome, str]:
    """The outcome and the sentence that the error stands for. Raises any error that is a fault."""
    if _is_out_of_memory(error):
        return "too_large", limits.out_of_memory()
    if isinstance(error, Unextractable):
        return error.outcome, one_line(str(error))
    raise error


def _is_out_of_memory(error: BaseException | None) -> bool:
    """Whether the error, or one that caused it, is some library's form of MemoryError."""
    while error is not None:
        if isinstance(error, MemoryError):
            return True
        if isinstance(error, OSError) and error.errno == errno.ENOMEM:
            return True
        if isinstance(error, etree.XMLSyntaxError):
            return error.code == etree.ErrorTypes.ERR_NO_MEMORY
        # These do not say why they failed, be it to load a library or to build a result.
        is_unexplained = isinstance(error, ImportError | SystemError | etree.LxmlError)
        if is_unexplained and not _has_room(_LIBRARY_BYTES):
            return True
        error = error.__cause__
    return False


def require_memory(size: int) -> None:
    """For a call into a library that would end the process if it could not get its memory."""
    if size > _SMALL_BYTES and not _has_room(size):
        raise MemoryError


def _has_room(size: int) -> bool:
    try:
        mmap.mmap(-1, size, mmap.MAP_PRIVATE).close()
    except (OSError, MemoryError):
        return False
    return True
