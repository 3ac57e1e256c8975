"""The rows of a sheet or a CSV file, to the titles, tables and notes that a reader sees there."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from functools import cached_property
from itertools import compress, groupby
from typing import NamedTuple

from noxa.core.source import Unextractable
from noxa.core.text import one_line
from noxa.extraction.bounds import RepeatBudget
from noxa.extraction.nodes import Block, Hyperlink, Inline, Paragraph, PlainRows, Table
from noxa.extraction.structure.grid import without_blank_columns
from noxa.extraction.structure.line import BREAK, joined

# Padding short rows may make a table only so much larger than what was written.
_MAX_SLOTS_PER_VALUE = 50
_FREE_SLOTS = 2_000_000
_MAX_TITLE_ROWS = 8
_MAX_HEADER_ROWS = 4
_MAX_PARTINGS_TRIED = 4
_MAX_REPEATED_LENGTH = 200
_FIGURE = re.compile(r"[-+−(]?[$€£¥]? ?\d[\d.,:/ -]*[%)€]?")
_YEAR = re.compile(r"(?:19|20)\d\d(?:[-/]\d\d){0,2}")


class Span(NamedTuple):
    """Merged cells, by index from zero, with the ends included."""

    top: int
    left: int
    bottom: int
    right: int


class Sheet:
    def __init__(
        self,
        rows: list[list[str]],
        spans: list[Span],
        links: Mapping[tuple[int, int], str],
        budget: RepeatBudget,
    ) -> None:
        self.rows = rows
        self._budget = budget
        self.spans: dict[int, list[Span]] = {}
        for span in spans:
            if span.top < len(rows) and span.left < len(rows[span.top]):
                self.spans.setdefault(span.top, []).append(span)
        self.links: dict[int, dict[int, str]] = {}
        for (row, column), href in links.items():
            self.links.setdefault(row, {})[column] = href
        self._slots = 0

    def blocks(self) -> list[Block]:
        is_filled = list(map(bool, map(str.strip, map("".join, self.rows))))
        indexes = groupby(range(len(self.rows)), is_filled.__getitem__)
        runs = [list(run) for filled, run in indexes if filled]
        if all(_count(self.rows[index]) == 1 for run in runs for index in run):
            return self._single_column([index for run in runs for index in run])
        return [block for section in self._sections(runs) for block in self._section(section)]

    def _single_column(self, indexes: list[int]) -> list[Block]:
        if len(indexes) < 2:
            return self._paragraphs(indexes)
        return [self._table(indexes)]

    def _sections(self, runs: list[list[int]]) -> list[list[int]]:
        """Blank rows end a table only where a new header or a closing note follows."""
        sections: list[list[int]] = []
        header: list[str] = []
        is_apart = False
        for number, run in enumerate(runs):
            first_wide = next((index for index in run if _count(self.rows[index]) > 1), None)
            if first_wide is None:
                later = runs[number + 1] if number + 1 < len(runs) else None
                is_apart = later is None or self._opens_table(later, header)
            if not sections or is_apart or (header and self._opens_table(run, header)):
                sections.append([])
                header = []
            sections[-1] += run
            if not header and first_wide is not None:
                header = self.rows[first_wide]
            is_apart = False
        return sections

    def _opens_table(self, run: list[int], header: list[str]) -> bool:
        wide = [row for index in run[:_MAX_TITLE_ROWS] if _count(row := self.rows[index]) > 1]
        if len(wide) < 2 or not is_header(wide[0]):
            return not wide and len(run) > 0 and not header
        has_figures = any(_FIGURE.fullmatch(value) for value in wide[1])
        return has_figures or _extent(wide[0]) != _extent(header)

    def _section(self, indexes: list[int]) -> list[Block]:
        counts = [_count(self.rows[index]) for index in indexes[: 3 * _MAX_TITLE_ROWS]]
        start = 0
        while start < len(indexes) and self._is_title(indexes, start, max(counts)):
            start += 1
        titles, body = self._paragraphs(indexes[:start]), indexes[start:]
        if not body:
            return titles
        if (column := self._parting_column(body)) is None:
            return [*titles, self._table(body)]
        return [*titles, *self._part(body, 0, column), *self._part(body, column + 1, sys.maxsize)]

    def _parting_column(self, indexes: list[int]) -> int | None:
        """A blank column between two tables. A mere spacer has the same rows on both sides."""
        first = self.rows[indexes[0]]
        start, end = _extent(first)
        blanks = [column for column in range(start + 2, end - 1) if not first[column]]
        for column in blanks[:_MAX_PARTINGS_TRIED]:
            rows = [self.rows[index] for index in indexes]
            if any(row[column : column + 1] not in ([], [""]) for row in rows):
                continue
            left = [n for n, row in enumerate(rows) if any(row[:column])]
            right = [n for n, row in enumerate(rows) if any(row[column:])]
            labels = [rows[n][column + 1] for n in right if len(rows[n]) > column + 1]
            has_labels = all(labels) and not any(map(_FIGURE.fullmatch, labels))
            are_unbroken = left[-1] + 1 == len(left) > 1 and right[-1] + 1 == len(right) > 1
            if has_labels and are_unbroken and abs(len(left) - len(right)) > 1:
                return column
        return None

    def _part(self, indexes: list[int], left: int, right: int) -> list[Block]:
        """The blocks of these rows between two columns, read as a sheet of their own."""
        top, rows = indexes[0], range(indexes[0], indexes[-1] + 1)
        spans = [
            Span(span.top - top, span.left - left, span.bottom - top, span.right - left)
            for index in indexes
            for span in self.spans.get(index, ())
            if left <= span.left < right
        ]
        links = {
            (index - top, column - left): href
            for index in indexes
            for column, href in self.links.get(index, {}).items()
            if left <= column < right
        }
        return Sheet(
            [self.rows[index][left:right] for index in rows], spans, links, self._budget
        ).blocks()

    def _is_title(self, indexes: list[int], position: int, width: int) -> bool:
        row = self.rows[indexes[position]]
        if width == 1 and position < 3 * _MAX_TITLE_ROWS:
            return _count(row) == 1
        below = self.rows[indexes[position + 1]] if position + 1 < len(indexes) else []
        if position >= _MAX_TITLE_ROWS or not below:
            return False
        if _count(row) == 1:
            # A lone value further right heads its column, or a group of columns.
            return _extent(row)[0] <= _extent(below)[0] or indexes[position + 1] > (
                indexes[position] + 1
            )
        if indexes[position] in self.spans or _count(row) * 2 > width:
            return False
        # A label and its value, such as "Exported:" and a date, above the real header.
        later = (self.rows[index] for index in indexes[position + 1 : _MAX_TITLE_ROWS + 1])
        first_full = next((other for other in later if _count(other) * 2 > width), [])
        start, end = _extent(row)
        return end == start + 1 and is_header(first_full)

    def _paragraphs(self, indexes: list[int]) -> list[Block]:
        return [Paragraph(joined(self._cells(index), " ")) for index in indexes]

    def _table(self, indexes: list[int]) -> Table:
        width = max(len(self.rows[index]) for index in indexes)
        self._spend(width * len(indexes))
        rows = [self.rows[index] for index in indexes]
        is_flat = not (self.spans or self.links) and self._header_depth(indexes) == 1
        if is_flat and (texts := _plain_rows(rows, width)) is not None:
            return Table(PlainRows(texts), is_header(rows[0], is_first=True))
        grid = [self._cells(index) for index in indexes]
        for row in grid:
            if len(row) < width:
                row += [[]] * (width - len(row))
        used = [any(row[column] for row in grid) for column in range(width)]
        has_header = is_header(self.rows[indexes[0]], is_first=True)
        if self.spans:
            self._repeat_merged(grid, indexes, used)
        if has_header and (depth := self._header_depth(indexes)) > 1:
            grid[:depth] = [[_stacked(column) for column in zip(*grid[:depth], strict=True)]]
        if not all(used):
            grid = [list(compress(row, used)) for row in grid]
        return Table(grid, has_header)

    def _cells(self, index: int) -> list[list[Inline]]:
        row = self.rows[index]
        line = "|".join(row)
        if line.isprintable() and "  " not in line:
            cells: list[list[Inline]] = [[text] if (text := v.strip()) else [] for v in row]
        else:
            cells = [_lines(value) for value in row]
        for column, href in self.links.get(index, {}).items() if self.links else ():
            if column < len(cells) and cells[column]:
                cells[column] = [Hyperlink(href, cells[column])]
        return cells

    def _repeat_merged(
        self, grid: list[list[list[Inline]]], indexes: list[int], used: list[bool]
    ) -> None:
        """Each row should stand on its own, so a merged value is written wherever it spans."""
        for position, index in enumerate(indexes):
            for span in self.spans.get(index, ()):
                value, right = grid[position][span.left], min(span.right + 1, len(used))
                is_banner = position and not any(used[: span.left]) and not any(used[right:])
                if is_banner or len(self.rows[index][span.left]) > _MAX_REPEATED_LENGTH:
                    continue
                below = position
                while below < len(indexes) and indexes[below] <= span.bottom:
                    self._spend(right - span.left)
                    self._budget.spend((right - span.left) * len(self.rows[index][span.left]))
                    grid[below][span.left : right] = [value] * (right - span.left)
                    below += 1

    def _header_depth(self, indexes: list[int]) -> int:
        """A header that is merged over several columns has their own names in the row below."""
        depth = 1
        if len(indexes) > 2 and indexes[0] not in self.spans:
            # CSV has no merged cells: there, such a header is a row with gaps above a full one.
            top, second, data = (self.rows[index] for index in indexes[:3])
            has_gaps = 0 < _count(top) < _count(second) - 1 or "" in top[1 : _extent(top)[1]]
            has_figures = any(_FIGURE.fullmatch(value) for value in data)
            return 2 if has_gaps and is_header(second) and has_figures else 1
        while depth < min(_MAX_HEADER_ROWS, len(indexes) - 1):
            spans, below = self.spans.get(indexes[depth - 1], ()), self.rows[indexes[depth]]
            is_group = any(_count(below[span.left : span.right + 1]) > 1 for span in spans)
            is_tall = any(span.bottom >= indexes[depth] for span in spans)
            if not (is_group and (is_tall or is_header(below))):
                break
            depth += 1
        return depth

    def _spend(self, slots: int) -> None:
        self._slots += slots
        if self._slots > _FREE_SLOTS:
            check_density(self._slots, self._values)

    @cached_property
    def _values(self) -> int:
        return sum(map(_count, self.rows))


def lay_out(rows: list[list[str]]) -> list[Block]:
    return Sheet(rows, [], {}, RepeatBudget()).blocks()


def check_density(slots: int, values: int) -> None:
    if slots > _FREE_SLOTS + _MAX_SLOTS_PER_VALUE * values:
        cause = f"over {_MAX_SLOTS_PER_VALUE} empty cells for each value"
        raise Unextractable("too_large", f"The values lie so far apart that a table needs {cause}.")


def _plain_rows(rows: list[list[str]], width: int) -> list[list[str]] | None:
    """The rows at one width, in single spaces and without blank columns, if no value has lines."""
    plain = []
    for row in rows:
        line = f"|{'|'.join(row)}|"
        if not line.isprintable() or "  " in line or "| " in line or " |" in line:
            if len(line.splitlines()) > 1:
                return None
            row = list(map(one_line, row))
        plain.append(row if len(row) == width else row + [""] * (width - len(row)))
    return without_blank_columns(plain)


def _count(row: list[str]) -> int:
    return len(row) - row.count("")


def _extent(row: list[str]) -> tuple[int, int]:
    filled = [column for column, value in enumerate(row) if value] or [0]
    return filled[0], filled[-1]


def is_header(row: list[str], is_first: bool = False) -> bool:
    """Names and years head columns. A first row gets the benefit of the doubt."""
    values = [value.strip() for value in row if value]
    figures = [value for value in values if _FIGURE.fullmatch(value)]
    if len(figures) > 1 and all(map(_YEAR.fullmatch, figures)):
        return True
    if is_first and len(figures) > 2 and figures == [str(n + 1) for n in range(len(figures))]:
        return len(figures) < len(values)
    return bool(values) and (len(figures) * 3 < len(values) if is_first else not figures)


def _lines(value: str) -> list[Inline]:
    return joined([[line] for raw in value.splitlines() if (line := one_line(raw))], BREAK)


def _stacked(column: tuple[list[Inline], ...]) -> list[Inline]:
    return joined([cell for cell, _ in groupby(column)], " / ")
