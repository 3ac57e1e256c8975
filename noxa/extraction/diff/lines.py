"""A unified diff that ignores idle whitespace, and stays quick on long and repetitive texts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_CONTEXT_LINES = 3
# Aligning costs lines times edits. Past this product, the texts are aligned a piece at a time.
_MAX_ALIGNMENT_WORK = 4_000_000_000
_FENCE = re.compile(r"[ >]*(?:[-*+] +|\d+[.)] +)*(`{3,}+(?=[^`]*$)|~{3,})")


class _Edit(NamedTuple):
    """The old lines from `old_start` to `old_end` became the new ones in the other range."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


class Line(NamedTuple):
    text: str
    is_code: bool


def comparable_lines(markdown: str) -> Iterator[Line]:
    """Each line with only the whitespace that matters.

    In code all of it matters. Elsewhere indentation does, which nests a list or holds a text file's
    own code.
    """
    fence = None
    for line in markdown.removesuffix("\n").split("\n"):
        if fence:
            yield Line(line.rstrip(), is_code=True)
            fence = None if line.strip(" >").startswith(fence) else fence
        else:
            words = " ".join(line.split())
            indent = line[: len(line) - len(line.lstrip())] if words else ""
            yield Line(indent + words, is_code=False)
            fence = opening[1] if (opening := _FENCE.match(line)) else None


def unified_diff(before: str, after: str) -> str:
    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (before, after))
    hunks: list[list[_Edit]] = []
    for edit in _edits(before, after):
        if hunks and edit.old_start - hunks[-1][-1].old_end <= 2 * _CONTEXT_LINES:
            hunks[-1].append(edit)
        else:
            hunks.append([edit])
    lines = [line for hunk in hunks for line in _hunk_lines(hunk, old, new)]
    return "\n".join(["--- old", "+++ new", *lines, ""])


def _hunk_lines(edits: list[_Edit], old: list[str], new: list[str]) -> Iterator[str]:
    first, last = edits[0], edits[-1]
    lead = min(_CONTEXT_LINES, first.old_start)
    trail = min(_CONTEXT_LINES, len(old) - last.old_end)
    position = first.old_start - lead
    old_range = _line_range(position, last.old_end + trail)
    yield f"@@ -{old_range} +{_line_range(first.new_start - lead, last.new_end + trail)} @@"
    for edit in edits:
        yield from (" " + line for line in old[position : edit.old_start])
        yield from ("-" + line for line in old[edit.old_start : edit.old_end])
        yield from ("+" + line for line in new[edit.new_start : edit.new_end])
        position = edit.old_end
    yield from (" " + line for line in old[position : position + trail])


def _line_range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _edits(before: str, after: str) -> Iterator[_Edit]:
    numbers: dict[str, int] = {}
    old_ids, new_ids = (
        [numbers.setdefault(line, len(numbers)) for line, _ in comparable_lines(text)]
        if text
        else []
        for text in (before, after)
    )
    # A line that only one side has can match nothing, so it is left out of the alignment.
    shared = set(old_ids) & set(new_ids)
    old_places, new_places = (
        [place for place, number in enumerate(ids) if number in shared]
        for ids in (old_ids, new_ids)
    )
    pairs = _aligned([old_ids[p] for p in old_places], [new_ids[p] for p in new_places])
    matches = [(old_places[a], new_places[b]) for a, b in pairs]
    old_start = new_start = 0
    for old_end, new_end in [*matches, (len(old_ids), len(new_ids))]:
        if old_start < old_end or new_start < new_end:
            yield _Edit(old_start, old_end, new_start, new_end)
        old_start, new_start = old_end + 1, new_end + 1


def _aligned(old: list[int], new: list[int]) -> Iterator[tuple[int, int]]:
    """The positions of the items that stay, in rising order."""
    from rapidfuzz.distance import Levenshtein

    longest = max(len(old), len(new), 1)
    affordable = _MAX_ALIGNMENT_WORK // longest
    distance = Levenshtein.distance(old, new, score_cutoff=affordable, score_hint=64)
    pieces = 1 if distance <= affordable else longest // affordable + 1
    for piece in range(pieces):
        a, a_end = (len(old) * edge // pieces for edge in (piece, piece + 1))
        b, b_end = (len(new) * edge // pieces for edge in (piece, piece + 1))
        edits = Levenshtein.editops(old[a:a_end], new[b:b_end], score_hint=distance)
        for block in edits.as_matching_blocks():
            yield from ((a + block.a + step, b + block.b + step) for step in range(block.size))
