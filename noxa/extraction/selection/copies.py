"""Pages hold a part twice, once for each size of screen, and their styles hide one copy."""

from __future__ import annotations

from noxa.extraction.selection import marks as mark
from noxa.extraction.selection.draft import Draft, Reason

_MIN_LENGTH = 200
_MIN_SHARE = 0.05
_MIN_BLOCKS = 3
# What stands more often is a pattern of the content itself.
_MAX_COPIES = 3
# References repeat their sections, and posts quote each other.
_REPEATING_TYPES = ("documentation", "forum")


def drop_copies(draft: Draft) -> None:
    """Drop a container whose kept blocks all came before, in the same order."""
    if draft.repeated[-1] < _MIN_LENGTH or draft.page_type in _REPEATING_TYPES:
        return
    kept_sizes = draft.kept_sizes()
    is_copy = kept_sizes >= max(_MIN_LENGTH, _MIN_SHARE * kept_sizes[-1])
    is_copy &= draft.repeated == draft.sizes
    # Two plans or products may well have the same list of features.
    is_copy &= ~draft.has(mark.TEXT | mark.ITEM)
    decided_from = draft.tree.size
    for row in is_copy.nonzero()[0][::-1].tolist():
        if row < decided_from:
            decided_from = draft.outline.firsts[row]
            if _repeats_kept_text(draft, row):
                draft.drop(row, Reason.COPY)


def _repeats_kept_text(draft: Draft, row: int) -> bool:
    blocks = (draft.kept & draft.is_text).nonzero()[0]
    start, end = blocks.searchsorted((draft.outline.firsts[row], row + 1))
    # Under a heading of its own, the same text says something new.
    if end - start < _MIN_BLOCKS or draft.marks[blocks[start - 1]] & mark.HEADING:
        return False
    lines = [f"\0{' '.join(draft.text_of(block).split())}\0" for block in blocks.tolist()]
    copy = "".join(lines[start:end])
    return copy in "".join(lines[:start]) and "".join(lines).count(copy) <= _MAX_COPIES
