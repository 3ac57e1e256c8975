"""Group pieces of text under a size, at boundaries that an edit elsewhere does not move."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from itertools import accumulate
from zlib import crc32

_AVOIDED = 1 << 32


def packed(pieces: list[str], gap: str, size: int, leads: Collection[int] = ()) -> Iterator[str]:
    """Join neighbouring pieces into texts that fit. A piece that is too long stays alone.

    Filling each text in turn would let one new sentence shift every later boundary, and with
    them every id. So a run that is too long is cut where the next piece has the lowest hash.
    `leads` are the positions of pieces, such as headings, that start a text better than
    they end one.
    """
    ranks = [crc32(piece.encode("utf-8", "replace")) for piece in pieces]
    for lead in leads:
        ranks[lead] >>= 8
    for lead in leads:
        if lead + 1 < len(ranks):
            ranks[lead + 1] += _AVOIDED
    offsets = [0, *accumulate(len(piece) + len(gap) for piece in pieces)]
    pending = [(0, len(pieces))] if pieces else []
    while pending:
        start, end = pending.pop()
        if end - start == 1 or offsets[end] - offsets[start] - len(gap) <= size:
            yield gap.join(pieces[start:end])
        else:
            cut = _best_cut(ranks, offsets, start, end, margin=size // 2 - 1)
            pending += [(cut, end), (start, cut)]


def _best_cut(ranks: list[int], offsets: list[int], start: int, end: int, margin: int) -> int:
    """Of the boundaries that leave no small remainder, if there are any, the lowest in rank."""
    for least in (margin, margin // 2, 0):
        first = max(bisect_left(offsets, offsets[start] + least), start + 1)
        last = min(bisect_right(offsets, offsets[end] - least), end)
        if first < last and ((lowest := min(ranks[first:last])) < _AVOIDED or not least):
            break
    # Among equal pieces the middle one keeps the work from growing with the square.
    tied = [index for index in range(first, last) if ranks[index] == lowest]
    return tied[len(tied) // 2]
