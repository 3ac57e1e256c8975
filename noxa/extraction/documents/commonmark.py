"""Markdown to HTML: CommonMark, with GitHub's tables and strikethrough."""

from __future__ import annotations

from itertools import pairwise

import pyromark

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
# A block of its own, which comes through as it is.
_DIVIDER = "<!--\x01-->\n"


def to_html(text: str) -> str:
    return pyromark.html(text, options=_OPTIONS)


def top_level_blocks(text: str) -> list[tuple[str, str]]:
    """The source and the HTML of each block, for a text without control characters.

    The sources add up to the text.
    """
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
