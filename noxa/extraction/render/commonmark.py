"""Markdown to HTML: CommonMark, with GitHub's tables and strikethrough."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

import pyromark

from noxa.core.limits import MAX_LINES
from noxa.core.patterns import lazy_pattern
from noxa.extraction.bounds import check_count, require_memory

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
# A little over what pyromark takes, which aborts if it cannot have it.
_BYTES_PER_CHARACTER = 8
_BYTES_PER_TAG_OR_LINE = 500
_CODE_CHANGING_EXTENSIONS = {
    "|": pyromark.Options.ENABLE_TABLES,
    "[^": pyromark.Options.ENABLE_FOOTNOTES,
    "$": pyromark.Options.ENABLE_MATH,
}
_INDENT = lazy_pattern(r"\n[ \t]+")
# Where markdown-it and pyromark read a text differently: how to make the second follow the first.
_AS_MARKDOWN_IT_READS: list[tuple[re.Pattern[str], Callable[[re.Match[str]], str]]] = [
    # A table needs no blank line before it and no bar in its second line, and beats other blocks.
    (
        lazy_pattern(r"^[ \t]*+([^|\n]*+)(\|.*+)\n([ \t>]*+)((?:[|: \t]*+-)++:?)[| \t]*+$", re.M),
        lambda match: _as_plain_table(*match.groups()),
    ),
    # A quotation goes on however far its ">" is indented.
    (
        lazy_pattern(r"^ {0,3}(?:(?:[-+*]|\d{1,9}[.)]) ++)*+>.*+(?:\n[ \t]*+>.*+)++", re.M),
        lambda quote: _INDENT.sub("\n", quote[0]),
    ),
    # A tab may follow a closing fence.
    (lazy_pattern(r"(?<=[`~])[ \t]++$", re.M), lambda _: ""),
]
# A block of its own, which comes through as it is.
_DIVIDER = "<!--\x01-->\n"


def to_html(text: str, options: pyromark.Options = _OPTIONS) -> str:
    require_memory(_BYTES_PER_CHARACTER * len(text) + _BYTES_PER_TAG_OR_LINE * text.count("\n"))
    return pyromark.html(text, options=options)


def in_each_dialect(text: str) -> Iterator[str]:
    """The HTML with and without each extension that changes what is code, if the text uses it."""
    dialects = [pyromark.Options(0)]
    for sign, extension in _CODE_CHANGING_EXTENSIONS.items():
        if sign in text:
            dialects += [options | extension for options in dialects]
    lenient = text
    for pattern, rewrite in _AS_MARKDOWN_IT_READS:
        lenient = pattern.sub(rewrite, lenient)
    for version in {text, lenient}:
        yield from (to_html(version, options) for options in dialects)


def _as_plain_table(first_cell: str, other_cells: str, margin: str, delimiters: str) -> str:
    opening = f"x{first_cell}" if first_cell.strip(" >") else ""
    return f"\n{margin}{opening}{other_cells}\n{margin}{delimiters}|"


def top_level_blocks(text: str) -> list[tuple[str, str]]:
    """The source and the HTML of each block, for a text without control characters.

    The sources add up to the text.
    """
    # Python gets an object for each tag and each line of the file at once.
    events = to_html(text).count("<") + text.count("\n")
    check_count(events, MAX_LINES, "tags and lines")
    require_memory(_BYTES_PER_TAG_OR_LINE * events + _BYTES_PER_CHARACTER * len(text))
    encoded = text.encode()
    starts = [encoded.rfind(b"\n", 0, offset) + 1 for offset in _block_offsets(text)]
    sources = [encoded[start:end].decode() for start, end in pairwise([0, *starts[1:], None])]
    # Rendered together, because a link may be defined anywhere in the file.
    rendered = to_html(f"\n{_DIVIDER}".join(sources)).split(_DIVIDER)
    if len(rendered) != len(sources):
        return [(text, to_html(text))]
    return list(zip(sources, rendered, strict=True))


def _block_offsets(text: str) -> list[int]:
    """Where each top-level block starts, in bytes."""
    offsets, depth = [], 0
    for event, span in pyromark.events_with_range(text, options=_OPTIONS):
        if not depth:
            offsets.append(span["start"])
        if type(event) is dict:
            depth += ("Start" in event) - ("End" in event)
    return offsets
