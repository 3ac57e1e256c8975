"""The rows of a very long table are set aside as text, to be parsed one batch at a time.

A tree takes about thirty times the bytes of a table's markup. So each batch of rows is wrapped in
a `<script>`, which is allowed between rows and whose content no parser reads.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from noxa.core.limits import MAX_STREAMED_ELEMENTS, MEGABYTE
from noxa.core.patterns import lazy_pattern
from noxa.extraction.bounds import check_count

BATCH_TYPE = "text/x-noxa-rows"
MIN_PAGE_BYTES = 4 * MEGABYTE
BATCH_BYTES = 128 * 1024

_ROW_START = lazy_pattern(rb"<tr[\s>]", re.I)
# Around these, a batch might not parse on its own as it would in its place.
_BARRIER = lazy_pattern(
    rb"""<(?:!--|/?(?:table|tbody|thead|tfoot|caption|html|head|body|base|meta|template|script|style
    |textarea|title|xmp|plaintext|iframe|noembed|noframes)\b)""",
    re.I | re.VERBOSE,
)


def set_rows_aside(markup: bytes) -> tuple[bytes, int]:
    """The markup with its batches wrapped, and their number."""
    if len(markup) < MIN_PAGE_BYTES or not _ROW_START.search(markup):
        return markup, 0
    view = memoryview(markup)
    parts: list[bytes | memoryview] = []
    batches = elements = copied = 0
    for start, end in _batches(markup):
        opening = f'</tr><script type="{BATCH_TYPE}">'.encode()
        parts += [view[copied:start], opening, view[start:end], b"</script>"]
        batches, copied = batches + 1, end
        elements += markup.count(b"<", start, end) - markup.count(b"</", start, end)
        check_count(elements, MAX_STREAMED_ELEMENTS, "elements in long tables")
    return b"".join([*parts, view[copied:]]) if batches else markup, batches


def _batches(markup: bytes) -> Iterator[tuple[int, int]]:
    """The first and the last rows of each stretch stay, so that the tree shows the table."""
    start = 0
    for barrier in _BARRIER.finditer(markup):
        yield from pairwise(_cuts(markup, start, barrier.start()))
        start = barrier.end()
    yield from pairwise(_cuts(markup, start, len(markup)))


def _cuts(markup: bytes, start: int, end: int) -> Iterator[int]:
    while row := _ROW_START.search(markup, start + BATCH_BYTES, end):
        yield (start := row.start())
