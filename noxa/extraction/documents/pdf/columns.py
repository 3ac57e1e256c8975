"""Cut a page into regions, each of which is read from top to bottom, in reading order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise

from noxa.extraction.documents.pdf.lines import Phrase, Row, in_rows
from noxa.extraction.documents.pdf.scripts import is_right_to_left, is_unspaced

_MAX_DEPTH = 8
_MAX_GUTTERS_TRIED = 12
_MIN_ROWS = 3
_MIN_PROSE_LENGTH = 20


def in_regions(phrases: list[Phrase], depth: int = 0) -> Iterator[list[Row]]:
    rows = in_rows(phrases)
    if not rows:
        return
    found = _find_columns(rows) if depth < _MAX_DEPTH else None
    if found is None:
        yield rows
        return
    gutter, start, end = found
    for part in [_flat(rows[:start]), *_columns(rows[start:end], gutter), _flat(rows[end:])]:
        yield from in_regions(part, depth + 1)


def in_bands(rows: list[Row]) -> list[list[Row]]:
    """The rows, cut wherever all that is above was drawn before all that is below."""
    latest = accumulate((max(phrase.order for phrase in row) for row in rows), max)
    earliest = list(accumulate((min(phrase.order for phrase in row) for row in rows[::-1]), min))
    bands = [[rows[0]]]
    for row, above, below in zip(rows[1:], latest, earliest[-2::-1], strict=False):
        if above < below:
            bands.append([])
        bands[-1].append(row)
    return bands


def _flat(rows: list[Row]) -> list[Phrase]:
    return [phrase for row in rows for phrase in row]


def _find_columns(rows: list[Row]) -> tuple[float, int, int] | None:
    """The gutter that parts columns over the most rows, and the range of those rows."""
    stretches = []
    for gutter in _likely_gutters(rows):
        is_clear = [not any(p.left < gutter < p.right for p in row) for row in rows]
        for clear, group in groupby(range(len(rows)), is_clear.__getitem__):
            if clear and len(indexes := list(group)) >= _MIN_ROWS:
                stretches.append((gutter, indexes[0], indexes[-1] + 1))
    stretches.sort(key=lambda stretch: (stretch[1] - stretch[2], stretch[0]))
    return next((s for s in stretches if _are_columns(rows[s[1] : s[2]], s[0])), None)


def _likely_gutters(rows: list[Row]) -> list[float]:
    """Just left of where many phrases start."""
    starts = Counter(round(phrase.left) for row in rows for phrase in row)
    first_end = min(phrase.right for row in rows for phrase in row)
    common = starts.most_common(_MAX_GUTTERS_TRIED)
    return [left - 3.0 for left, count in common if count > 1 and left > first_end]


def _are_columns(rows: list[Row], gutter: float) -> bool:
    """Columns of text, and not those of a table, which is read across."""
    left = [near[-1] for row in rows if (near := [p for p in row if p.left < gutter])]
    right = [near[0] for row in rows if (near := [p for p in row if p.left >= gutter])]
    if len(left) < 2 or len(right) < 2:
        return False
    bands = [band for band in in_bands(rows) if _sides(_flat(band), gutter) == 2]
    if not bands:
        return False
    if _is_drawn_across(bands):
        return all(_is_prose(side) and _runs_on(side) for side in (left, right))
    tallest = max(bands, key=len)
    if len(bands) > 2 and len(tallest) < 8 * _MIN_ROWS // 2:
        return False
    drawn = sorted(_flat(tallest), key=lambda phrase: phrase.order)
    crossings = sum((a.left < gutter) != (b.left < gutter) for a, b in pairwise(drawn))
    if _is_prose(left) and _is_prose(right):
        return len(bands) < 3 or len(tallest) * 3 > len(rows)
    # A form may draw all its labels and then all its values, but those stand in pairs.
    pairs = sum(_sides(row, gutter) == 2 for row in tallest)
    is_paired = pairs > 0.8 * len(tallest) and not (_is_prose(left) or _is_prose(right))
    return crossings < 3 and len(bands) == 1 and len(tallest) >= _MIN_ROWS and not is_paired


def _is_drawn_across(bands: list[list[Row]]) -> bool:
    return len(bands) >= _MIN_ROWS and sum(map(len, bands)) < 1.5 * len(bands)


def _sides(phrases: list[Phrase], gutter: float) -> int:
    return len({phrase.left < gutter for phrase in phrases})


def _is_prose(lines: list[Phrase]) -> bool:
    """Most lines are long and fill their column."""
    widths = sorted(line.right - line.left for line in lines)
    full = 0.7 * widths[len(widths) * 9 // 10]
    count = sum(
        line.right - line.left >= full
        and len(line.text) * (3 if is_unspaced(line.text[0]) else 1) >= _MIN_PROSE_LENGTH
        for line in lines
    )
    return count >= 2 and count * 2 >= len(lines)


def _runs_on(lines: list[Phrase]) -> bool:
    """Lines go on with the sentence above them, where the cells of a table start afresh."""
    continued = sum(
        line.text[0].isalpha() and not line.text[0].isupper() and " " in line.text for line in lines
    )
    has_sentences = any(". " in line.text or line.text.endswith(".") for line in lines)
    return continued * 3 >= len(lines) and has_sentences


def _columns(rows: list[Row], gutter: float) -> list[list[Phrase]]:
    """Band by band, so that a heading between two sets of columns stays between them."""
    bands = in_bands(rows)
    if _is_drawn_across([band for band in bands if _sides(_flat(band), gutter) == 2]):
        bands = [rows]
    is_reversed = is_right_to_left(" ".join(phrase.text for phrase in _flat(rows)))
    ordered = [
        phrase
        for band in bands
        for phrase in sorted(_flat(band), key=lambda p: p.left >= gutter, reverse=is_reversed)
    ]
    return [list(column) for _, column in groupby(ordered, lambda p: p.left < gutter)]
