"""One worksheet's XML to the rows of text that it shows."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right

from msgspec import Struct
from openpyxl.utils.cell import column_index_from_string, range_boundaries
from openpyxl.utils.datetime import from_ISO8601, to_excel
from openpyxl.utils.escape import unescape

from noxa.core.limits import MAX_LINES, MAX_WORKBOOK_CELLS
from noxa.extraction.bounds import RepeatBudget, check_count
from noxa.extraction.documents.layout import Sheet, Span, check_density
from noxa.extraction.documents.parts import Part
from noxa.extraction.documents.sheets.formats import Formatter, general
from noxa.extraction.html.parsing import Element

_DIGITS = "0123456789"
_LAST_COLUMN, _LAST_ROW = 16_384, 1_048_576
_MAX_NUMBER_LENGTH = 32
_LINK_FORMULA = re.compile(r'HYPERLINK\("([^"]+)"\s*[,)]', re.I)


def string_text(item: Element) -> str:
    """A shared or inline string, which may be in styled runs. Phonetic guides are not its text."""
    if len(item) == 1 and item[0].tag.endswith("}t"):  # type: ignore[arg-type,union-attr]
        text = item[0].text or ""
    else:
        text = "".join(t.text or "" for t in [*item.findall("{*}t"), *item.findall("{*}r/{*}t")])
    return unescape(text) if "_x" in text else text


class Totals(Struct):
    """What the sheets of one workbook have held so far."""

    budget: RepeatBudget
    rows: int = 0
    cells: int = 0

    def add_row(self, cells: int) -> None:
        self.rows += 1
        self.cells += cells
        check_count(self.rows, MAX_LINES, "rows")
        check_count(self.cells, MAX_WORKBOOK_CELLS, "cells")


class SheetReader:
    def __init__(
        self, strings: list[str], formatters: dict[str | None, Formatter], totals: Totals
    ) -> None:
        self._totals = totals
        self._strings, self._formatters = strings, formatters
        # Only rows that hold something: their numbers, the numbers of their columns, their values.
        self._numbers: list[int] = []
        self._rows: list[tuple[list[int], list[str]]] = []
        self._number = 0
        self._merged: list[str] = []
        self._hidden: set[int] = set()
        self.has_hidden_values = False
        self.has_unevaluated_formulas = False
        # By cell, an address or the key of a relationship that holds one.
        self.links: dict[tuple[int, int], str] = {}

    def read(self, part: Part) -> None:
        for element in part.elements("row", "col", "mergeCell", "hyperlink"):
            name = str(element.tag).rpartition("}")[2]
            if name == "row":
                self._read_row(element)
            elif name == "mergeCell":
                self._merged.append(element.get("ref", "A1"))
            elif name == "hyperlink":
                top, left, _, _ = _corners(element.get("ref", "A1"))
                keys = (value for key, value in element.items() if str(key).endswith("}id"))
                self.links[top, left] = str(next(keys, ""))
            # A column that is folded into a group is one click away, as is a filtered row.
            elif element.get("hidden") in ("1", "true") and element.get("outlineLevel", "0") == "0":
                last = min(int(element.get("max", 0)), _LAST_COLUMN)
                self._hidden.update(range(int(element.get("min", 1)), last + 1))

    def _read_row(self, row: Element) -> None:
        self._number = int(row.get("r") or self._number + 1)
        columns: list[int] = []
        values: list[str] = []
        column = 0
        for cell in row:
            reference = cell.get("r")
            column = (
                column_index_from_string(reference.rstrip(_DIGITS)) if reference else column + 1
            )
            if len(cell) and (text := self._text(cell, column)) and not text.isspace():
                if column in self._hidden:
                    self.has_hidden_values = True
                else:
                    columns.append(column)
                    values.append(text)
        if values:
            self._totals.add_row(len(values))
            if self._rows and columns == self._rows[-1][0]:
                columns = self._rows[-1][0]
            self._numbers.append(self._number)
            self._rows.append((columns, values))

    def _text(self, cell: Element, column: int) -> str:
        kind, first = cell.get("t"), cell[0]
        if kind == "inlineStr":
            return string_text(cell[-1])
        stored = first.text
        if str(first.tag)[-1] == "f":
            formula, stored = stored, cell.findtext("{*}v")
            if formula and (link := _LINK_FORMULA.match(formula)):
                self.links[self._number, column] = link[1]
            if not stored and formula and kind != "str":
                # The program that wrote the file left the sums to whoever opens it.
                self.has_unevaluated_formulas = True
                return f"={formula}"
        if not stored:
            return ""
        if kind == "s":
            text = self._strings[int(stored)]
            self._totals.budget.spend(len(text))
            return text
        if kind == "b":
            return "TRUE" if stored in ("1", "true") else "FALSE"
        if kind in ("str", "e"):
            return unescape(stored)
        if kind == "d" and cell.get("s") in self._formatters:
            stored = str(to_excel(from_ISO8601(stored)))  # type: ignore[no-untyped-call]
        text = self._formatters.get(cell.get("s"), general)(stored)
        if len(text) > _MAX_NUMBER_LENGTH:
            # A number's format may hold any text.
            self._totals.budget.spend(len(text))
        return text

    def sheet(self, hrefs: dict[tuple[int, int], str]) -> Sheet:
        """The values in a grid, where any stretch of blank rows or columns has shrunk to one."""
        used = sorted({column for columns, _ in self._rows for column in columns})
        row_at, column_at = _Axis(self._numbers), _Axis(used, self._hidden)
        width = column_at.length
        check_density(width * len(self._rows), sum(len(values) for _, values in self._rows))
        rows: list[list[str]] = [[]] * row_at.length
        for number, (columns, values) in zip(self._numbers, self._rows, strict=True):
            if len(values) < width:
                spread = [""] * width
                for column, text in zip(columns, values, strict=True):
                    spread[column_at.index[column]] = text
                values = spread
            rows[row_at.index[number]] = values
        spans = [
            Span(
                row_at.index[top], column_at.index[left], row_at.last(bottom), column_at.last(right)
            )
            for top, left, bottom, right in map(_corners, self._merged)
            if top in row_at.index and left in column_at.index
        ]
        links = {
            (row_at.index[row], column_at.index[column]): href
            for (row, column), href in hrefs.items()
            if row in row_at.index and column in column_at.index
        }
        return Sheet(rows, spans, links, self._totals.budget)


class _Axis:
    """Where the rows or columns with these numbers come to stand."""

    def __init__(self, numbers: list[int], hidden: set[int] | None = None) -> None:
        self._numbers = sorted(numbers)
        skipped = sorted(hidden or ())
        self.index: dict[int, int] = {}
        self.length, previous = 0, None
        for number in self._numbers:
            if previous is not None and number > previous + 1:
                unseen = bisect_left(skipped, number) - bisect_right(skipped, previous)
                self.length += number - previous - 1 > unseen
            self.index[number], previous = self.length, number
            self.length += 1

    def last(self, number: int) -> int:
        """The index of the last one up to this number."""
        return self.index[self._numbers[max(0, bisect_right(self._numbers, number) - 1)]]


def _corners(reference: str) -> tuple[int, int, int, int]:
    left, top, right, bottom = range_boundaries(reference)
    return top or 1, left or 1, bottom or _LAST_ROW, right or _LAST_COLUMN
