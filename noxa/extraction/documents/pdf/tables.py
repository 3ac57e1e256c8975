"""Find the tables among a region's rows, from the gaps that line up."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby, pairwise

from msgspec import Struct

from noxa.extraction.documents.pdf.columns import in_bands
from noxa.extraction.documents.pdf.lines import Phrase, Row, first_word_width, in_rows
from noxa.extraction.documents.pdf.rules import Frame

# Distances between baselines, in units of the font's size.
MAX_ROW_DISTANCE = 3.6
MAX_WRAP_DISTANCE = 1.4
_MAX_CELL_LINES = 12
_MAX_COLUMNS = 60
_MAX_FRAMES = 40
_CLAUSE_NUMBER = re.compile(r"\(?[a-z]\)|\d*(?:\.\d{1,2})+\.?|\d+[.)]|\[\w+\]")
_FIGURE = re.compile(r"[\W\d]+|\S*\d\S*")
_OPEN_END = re.compile(r"\w[-/]$")
_FORMULA = re.compile(r"[∑∏∫]|^[()\[\]{} ]+$")


# By column, the lines of each cell of one row.
Record = list[list[Phrase]]


class Grid(Struct):
    cells: list[Record]
    # The `id` of each line before which the author broke the line.
    breaks: set[int]
    # By the index of a row, the number of the later page that starts with it.
    page_starts: dict[int, int] = {}


class Framed(Phrase):
    """A table with borders, which takes its place on the page as if it were one line."""

    grid: Grid


def with_framed_tables(phrases: list[Phrase], frames: list[Frame]) -> list[Phrase]:
    """The phrases, with one Framed in place of all those inside each table."""
    for frame in frames[:_MAX_FRAMES]:
        held = [phrase for phrase in phrases if frame.holds(phrase.left, phrase.y)]
        if not any(type(p) is Framed for p in held) and (grid := _framed_grid(held, frame)):
            first = min(held, key=lambda phrase: phrase.order)
            place = frame.xs[0], frame.xs[-1], first.y, first.size, first.order
            phrases = [phrase for phrase in phrases if not frame.holds(phrase.left, phrase.y)]
            phrases.append(Framed(first.runs, first.text, *place, grid))
    return phrases


def _framed_grid(phrases: list[Phrase], frame: Frame) -> Grid | None:
    """None for what only has lines like a table's: a chart, or a border around a page's columns."""
    used = sorted({bisect_right(frame.xs, phrase.left + 1) - 1 for phrase in phrases})
    edges = [frame.xs[column] for column in used[1:]]
    by_band = groupby(sorted(phrases, key=lambda p: p.y), lambda p: bisect_right(frame.ys, p.y - 1))
    bands = [in_rows(band) for _, band in by_band]
    if len(bands) < 2 or not 0 < len(edges) < _MAX_COLUMNS:
        return None
    lines = [row for band in bands for row in band]
    shared = sum(len({bisect_right(edges, p.left + 1) for p in row}) < len(row) for row in lines)
    if shared * 5 > len(lines):
        # There are more columns than borders, so the gaps tell more.
        return None
    # Where borders part every row they say all; a body without them must be cut by its text.
    is_body_open = len(bands) < 4
    breaks = {key for band in bands for key in _breaks(band, edges)}
    records = [
        record
        for band in bands
        for record in (_cut_at_breaks(band, edges, breaks) if is_body_open else [band])
    ]
    cells = [_cells(record, edges) for record in records]
    filled = sum(bool(cell) for row in cells for cell in row)
    is_page = is_body_open and max(map(len, records)) > 2 * _MAX_CELL_LINES
    return None if is_page or filled * 3 < len(cells) * len(used) else Grid(cells, breaks)


def _cells(record: list[Row], edges: list[float]) -> Record:
    columns: Record = [[] for _ in range(len(edges) + 1)]
    for phrase in (phrase for row in record for phrase in row):
        columns[bisect_right(edges, phrase.left + 1)].append(phrase)
    return columns


def with_tables(rows: list[Row]) -> Iterator[Grid | Phrase]:
    """The rows as tables where they are such, and else each as one line."""
    for has_frame, stretch in groupby(rows, lambda row: any(type(p) is Framed for p in row)):
        if has_frame:
            yield from (p.grid if isinstance(p, Framed) else p for row in stretch for p in row)
        else:
            yield from _with_open_tables(list(stretch))


def _with_open_tables(rows: list[Row]) -> Iterator[Grid | Phrase]:
    start = 0
    while start < len(rows):
        end = _table_end(rows, start) if len(rows[start]) > 1 else start + 1
        if end - start > 1 and (grid := _grid(rows[start:end])):
            yield grid
        else:
            yield from map(Phrase.joining, rows[start:end])
        start = end


def _table_end(rows: list[Row], start: int) -> int:
    end, last_wide, latest = start + 1, rows[start], max(p.order for p in rows[start])
    for index in range(start + 1, len(rows)):
        row, above = rows[index], rows[index - 1]
        distance = (row[0].y - above[0].y) / max(row[0].size, above[0].size)
        if distance > MAX_ROW_DISTANCE or index - end > _MAX_CELL_LINES:
            break
        if len(row) > 1:
            if _clashes(row, last_wide) and (distance > 2 or index > start + 1):
                break
            end, last_wide = index + 1, row
            latest = max(latest, *(phrase.order for phrase in row))
        elif row[0].size > 1.15 * last_wide[0].size or _is_set_apart(rows, start, index):
            break
        elif _clashes(row, last_wide):
            # A remark may run across a table that has several columns and goes on below it.
            if len(last_wide) < 4 or distance > 2 or index > end:
                break
            end += row[0].left > last_wide[0].right
        elif row[0].order < latest or (
            end == index and distance < MAX_WRAP_DISTANCE and row[0].left > last_wide[0].right
        ):
            end = index + 1
        elif row[0].left < last_wide[0].right and distance > 2.2:
            break
    return end


def _is_set_apart(rows: list[Row], start: int, index: int) -> bool:
    """Whether more space is above this row than between any of the several before it."""
    ys = [row[0].y for row in rows[max(start, index - 6) : index + 1]]
    *earlier, last = (below - above for above, below in pairwise(ys))
    return len(earlier) > 2 and last > 1.5 * max(earlier)


def _clashes(row: Row, other: Row) -> bool:
    """Whether a phrase of either row stands over two phrases of the other."""
    return any(
        phrase.left < a.right and b.left < phrase.right
        for one, two in ((row, other), (other, row))
        for a, b in pairwise(two[:_MAX_COLUMNS])
        for phrase in one[:_MAX_COLUMNS]
    )


def _grid(rows: list[Row]) -> Grid | None:
    wide = [row for row in rows if len(row) > 1]
    # The first row may hold headers that span columns.
    edges = _column_edges(wide[1:] if len(wide) > 2 and _clashes(wide[0], wide[1]) else wide)
    if len(wide) < 2 or not 0 < len(edges) < _MAX_COLUMNS or _is_no_table(wide):
        return None
    breaks = _breaks(rows, edges)
    cells = [_cells(record, edges) for record in _records(rows, edges, breaks)]
    return Grid(cells, breaks) if len(cells) > 1 else None


def _column_edges(rows: list[Row]) -> list[float]:
    """Where each column but the first begins."""
    spans = sorted((phrase.left, phrase.right) for row in rows for phrase in row)
    edges: list[float] = []
    reach = spans[0][1] if spans else 0
    for left, right in spans:
        if left > reach + 1:
            edges.append(left)
        reach = max(reach, right)
    return _without_split_columns(edges, rows)


def _without_split_columns(edges: list[float], rows: list[Row]) -> list[float]:
    """A header at the left of a column whose numbers stand at its right makes no second column."""
    used: list[set[int]] = [set() for _ in range(len(edges) + 1)]
    for number, row in enumerate(rows):
        for phrase in row:
            used[bisect_right(edges, phrase.left)].add(number)
    kept: list[float] = []
    current = used[0]
    for edge, column in zip(edges, used[1:], strict=True):
        if {0} in (current, column) and not current & column:
            current = current | column
        else:
            kept.append(edge)
            current = column
    return kept


def _is_no_table(rows: list[Row]) -> bool:
    """Numbered clauses, and the parts of a formula, line up as well."""
    if len(rows) < 6 and any(_FORMULA.search(phrase.text) for row in rows for phrase in row):
        return True
    if all(row[0].text.startswith("• ") for row in rows) or _is_justified(rows):
        return True
    return all(
        len(row) == 2 and _CLAUSE_NUMBER.fullmatch(row[0].text) and row[1].text[0].isalpha()
        for row in rows
    )


def _is_justified(rows: list[Row]) -> bool:
    """A few loose lines of prose end together, and their gaps line up only by chance."""
    ends = [row[-1].right for row in rows]
    if (
        len(rows) > 3
        or max(ends) - min(ends) > 1
        or any(row[-1].text[-1].isdigit() for row in rows)
    ):
        return False
    starts = [{round(phrase.left) for phrase in row[1:]} for row in rows]
    gaps = [(b.left - a.right) / a.size for row in rows for a, b in pairwise(row)]
    return not starts[-1] & starts[-2] and sum(gaps) / len(gaps) < 3


def _breaks(rows: list[Row], edges: list[float]) -> set[int]:
    """The lines that cannot have wrapped from the line above, which had room for more."""
    phrases = [phrase for row in rows for phrase in row]
    limits = [min(p.left for p in phrases), *edges, max(p.right + p.size for p in phrases)]
    above: dict[int, Phrase] = {}
    breaks = set()
    for phrase in phrases:
        column = bisect_right(edges, phrase.left + 1)
        if (last := above.get(column)) and not _OPEN_END.search(last.text):
            room = limits[column + 1] - limits[column] - (last.right - last.left) - 1.5 * last.size
            is_number = last.text.count(" ") < 2 and not any(map(str.isalpha, phrase.text))
            are_figures = is_number or all(_FIGURE.fullmatch(p.text) for p in (last, phrase))
            if are_figures or (room > first_word_width(phrase) and not phrase.text[0].islower()):
                breaks.add(id(phrase))
        above[column] = phrase
    return breaks


def _cut_at_breaks(band: list[Row], edges: list[float], breaks: set[int]) -> list[list[Row]]:
    """Lines that start afresh in several cells at once are a row of their own."""
    parts: list[list[Row]] = [[]]
    filled: set[int] = set()
    for row in band:
        columns = {bisect_right(edges, phrase.left + 1) for phrase in row}
        fresh = sum(id(phrase) in breaks for phrase in row)
        runs_on = any(phrase.text[0].islower() and id(phrase) not in breaks for phrase in row)
        is_row = len(columns & filled) > 1 and (fresh > 2 or fresh * 2 >= len(row) + runs_on)
        if parts[-1] and (is_row or _is_remark(row, edges) or _is_remark(parts[-1][-1], edges)):
            parts.append([])
            filled = set()
        parts[-1].append(row)
        filled |= columns
    return parts


def _is_remark(row: Row, edges: list[float]) -> bool:
    """A lone line that runs across columns."""
    return len(row) == 1 and bisect_right(edges, row[0].right) > bisect_right(
        edges, row[0].left + 1
    )


def _records(rows: list[Row], edges: list[float], breaks: set[int]) -> list[list[Row]]:
    """The lines of each of the table's rows. Cells are drawn whole, one after the other."""
    bands = in_bands(rows)
    if len(bands) < 2 or any(sum(len(row) > len(edges) for row in band) > 6 for band in bands):
        bands = [[row] for row in rows]
    records: list[list[Row]] = []
    distances = [(below[0][0].y - above[-1][0].y) for above, below in pairwise(bands)]
    widest = max(distances, default=0)
    for band, distance in zip(bands, [0, *distances], strict=True):
        first = band[0]
        is_close = distance < MAX_WRAP_DISTANCE * first[0].size
        is_closer = distance < 0.9 * widest
        is_tail = first[0].left + 1 >= edges[0] and (is_closer or len(first) == 1)
        parts = _cut_at_breaks(band, edges, breaks)
        is_fresh = len(first) > 1 and all(id(phrase) in breaks for phrase in first)
        is_fresh = is_fresh or _is_remark(first, edges)
        if records and is_close and not is_fresh and (is_tail or (is_closer and len(first) == 1)):
            records[-1] += parts.pop(0)
        records += parts
    return records
