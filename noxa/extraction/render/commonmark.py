"""Markdown to HTML: CommonMark, with GitHub's tables and strikethrough."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

import pyromark

from noxa.core.limits import MAX_LINES, MEGABYTE
from noxa.core.patterns import lazy_pattern
from noxa.extraction.bounds import check_count

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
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


def to_html(text: str) -> str:
    return pyromark.html(text, options=_OPTIONS)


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
        yield from (pyromark.html(version, options=options) for options in dialects)


def _as_plain_table(first_cell: str, other_cells: str, margin: str, delimiters: str) -> str:
    opening = f"x{first_cell}" if first_cell.strip(" >") else ""
    return f"\n{margin}{opening}{other_cells}\n{margin}{delimiters}|"


def top_level_blocks(text: str) -> list[tuple[str, str]]:
    """The source and the HTML of each block, for a text without control characters.

    The sources add up to the text.
    """
    if len(text) > MEGABYTE:
        # Python gets an object for each tag and each line of the file at once.
        check_count(to_html(text).count("<") + text.count("\n"), MAX_LINES, "tags and lines")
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
