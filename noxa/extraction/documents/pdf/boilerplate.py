"""Take away running headers, footers and page numbers."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from noxa.extraction.documents.pdf.lines import Phrase, Row, in_rows

_EDGE_ROWS = 3
_MARGIN_SHARE = 0.16
_NUMBER = re.compile(r"\d{1,9}")
_PAGE_NUMBER = re.compile(
    r"[-–—\[( ]*(?:(?:page|seite|página|pagina|p\.) ?)?(\d{1,4}|[ivx]{1,6})"
    r"(?: ?(?:/|of|von|de|sur|di) ?\d{1,4})?[-–—\]) ]*",
    re.I,
)


class Sheet(NamedTuple):
    phrases: list[Phrase]
    top: float
    bottom: float
    middle: float


def drop_boilerplate(sheets: list[Sheet], body_size: float) -> None:
    """Boilerplate stands apart in a margin, and comes again in the same place on other pages."""
    edges = [(page, row) for page, s in enumerate(sheets) for row in _edge_rows(s)]
    sightings: dict[tuple[str, int], list[tuple[int, Phrase]]] = defaultdict(list)
    for page, row in edges:
        for phrase in row:
            sightings[_NUMBER.sub("#", phrase.text), round(phrase.size)].append((page, phrase))
    running: set[int] = set()
    for seen in sightings.values():
        running.update(map(id, _running(seen, len(sheets), body_size)))
    places = {(round(p.y), round(p.size)) for _, row in edges for p in row if id(p) in running}
    dropped: set[int] = set()
    for page, row in edges:
        # A header's line also holds what changes, such as the name of the section.
        in_place = len(sheets) > 3 and (round(row[0].y), round(row[0].size)) in places
        numbered = any(_is_page_number(phrase, row, page, sheets[page]) for phrase in row)
        if all(id(p) in running for p in row) or (numbered and (in_place or len(row) == 1)):
            dropped.update(map(id, row))
        elif len(row) <= 3:
            dropped.update(id(p) for p in row if id(p) in running)
    kept = [[p for p in sheet.phrases if id(p) not in dropped] for sheet in sheets]
    # Where most pages have nothing else, these lines frame no content: they are the content.
    if sum(map(bool, kept)) * 2 >= sum(bool(sheet.phrases) for sheet in sheets):
        for sheet, phrases in zip(sheets, kept, strict=True):
            sheet.phrases[:] = phrases


def _edge_rows(sheet: Sheet) -> Iterator[Row]:
    rows = in_rows(sheet.phrases)
    margin = _MARGIN_SHARE * (sheet.bottom - sheet.top)
    pitch = median([below[0].y - above[0].y for above, below in pairwise(rows)] or [0])
    for inwards, edge in ((rows, sheet.top), (rows[::-1], sheet.bottom)):
        count = 0
        for index, (row, inner) in enumerate(pairwise(inwards[: _EDGE_ROWS + 1])):
            if abs(row[0].y - edge) > margin:
                break
            # The first and last rows of a long table may repeat too, but they are content.
            if len(row) == len(inner) > 2:
                break
            size = min(row[0].size, inner[0].size)
            is_apart = abs(inner[0].y - row[0].y) > min(max(1.7 * size, 1.25 * pitch), 4 * size)
            is_outermost = index == 0 and abs(row[0].y - edge) < margin / 2
            if is_apart or (is_outermost and len(inner) == 1):
                count = index + 1
        yield from inwards[:count]


def _running(seen: list[tuple[int, Phrase]], page_count: int, body_size: float) -> Iterator[Phrase]:
    """Those of the like phrases that come again, unchanged but for the page's number."""
    if seen[0][1].size > 1.3 * body_size:
        return
    matched: list[tuple[int, Phrase]] = []
    for index, (page, phrase) in enumerate(seen):
        # Left and right pages may differ, so a twin can be two pages away.
        near = seen[max(0, index - 3) : index + 4]
        if any(0 < abs(p - page) <= 2 and _repeats(phrase, other, p - page) for p, other in near):
            matched.append((page, phrase))
    if len(matched) >= min(3, max(2, page_count - 1)) or page_count == len(matched):
        is_counted_title = seen[0][1].size > 1.1 * body_size and seen[0][1].text != seen[-1][1].text
        yield from () if is_counted_title else (phrase for _, phrase in matched)


def _repeats(phrase: Phrase, other: Phrase, pages_on: int) -> bool:
    numbers = zip(_NUMBER.findall(phrase.text), _NUMBER.findall(other.text), strict=False)
    steps = [int(after) - int(before) for before, after in numbers if before != after]
    return abs(phrase.y - other.y) < phrase.size / 2 and steps in ([], [pages_on])


def _is_page_number(phrase: Phrase, row: Row, page: int, sheet: Sheet) -> bool:
    match = _PAGE_NUMBER.fullmatch(phrase.text)
    if match is None:
        return False
    is_centred = abs((phrase.left + phrase.right) / 2 - sheet.middle) < phrase.size
    is_plausible = is_centred and len(match[1]) < 4
    return match[1].islower() or len(row) > 1 or match[1] == str(page + 1) or is_plausible
