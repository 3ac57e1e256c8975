"""Rows of cells that span rows and columns, to a grid in which each row stands on its own."""

from __future__ import annotations

from itertools import chain, compress, repeat
from operator import itemgetter
from typing import Any, TypeVar

from msgspec import Struct

from noxa.core.patterns import lazy_pattern
from noxa.extraction.bounds import RepeatBudget
from noxa.extraction.html.parsing import Element
from noxa.extraction.nodes import Block, Inline, Paragraph, PlainRows, Table, plain_cells
from noxa.extraction.render.text import plain_line
from noxa.extraction.structure.line import flatten, joined, unbolded

# Spans and ragged rows may make a grid only so much larger than the table that was written.
_MAX_SLOTS_PER_CELL = 20
_FREE_SLOTS = 5000
_MAX_REPEATED_LENGTH = 200
_NUMBER = lazy_pattern(r"[-+−]?[$€£]?\d[\d.,]*%?")
_Value = TypeVar("_Value")


class Cell(Struct, eq=False, gc=False):
    # A table may have millions of cells, so a lone paragraph or text is kept without its lists.
    content: str | Paragraph | list[Block]
    is_header: bool = False
    columns: int = 1
    rows: int = 1

    @property
    def blocks(self) -> list[Block]:
        if isinstance(content := self.content, str):
            return [Paragraph([content])] if content else []
        return content if isinstance(content, list) else [content]

    def line(self) -> list[Inline]:
        if isinstance(content := self.content, str):
            return [content] if content else []
        return flatten(content) if isinstance(content, list) else content.children


def cell_content(blocks: list[Block]) -> str | Paragraph | list[Block]:
    if len(blocks) != 1 or type(only := blocks[0]) is not Paragraph:
        return blocks or ""
    return text if len(only.children) == 1 and type(text := only.children[0]) is str else only


class Row(Struct, gc=False):
    cells: list[Cell]
    section: str
    # No cell spans from one group of rows into the next.
    group: Element | None = None


_NOTHING = Cell("")
# What markdown needs to write a cell, besides its text.
_SLOT_LENGTH = 3


def build_grid(rows: list[Row], budget: RepeatBudget) -> list[Block] | None:
    """The table, under its title if a row holds one. None if it is too sparse to be a grid."""
    cell_count = sum(len(row.cells) for row in rows)
    spanning = {cell for row in rows for cell in row.cells if cell.columns > 1 or cell.rows > 1}
    max_slots = _FREE_SLOTS + _MAX_SLOTS_PER_CELL * cell_count
    placed = _spread(rows, max_slots) if spanning else [row.cells for row in rows]
    if placed is None or (width := max(map(len, placed))) * len(placed) > max_slots:
        return None
    budget.spend(_SLOT_LENGTH * (width * len(placed) - cell_count))
    slots = [row if len(row) == width else row + [_NOTHING] * (width - len(row)) for row in placed]
    title: list[Block] = []
    if len(rows) > 1 and _is_banner(slots[0]) and _opens_with_title(rows, slots):
        title, rows, slots = slots[0][0].blocks, rows[1:], slots[1:]
    header_count = _count_header_rows(rows, slots)
    header = []
    for column in zip(*slots[:header_count], strict=True):
        header.append(_header_cell(column))
        if not spanning.isdisjoint(column):
            budget.spend(len(plain_line(header[-1])))
    del slots[:header_count]
    names = plain_cells(header)
    if names is not None and not spanning and (texts := _plain_body(slots)) is not None:
        plain = without_blank_columns(list(filter(any, [names, *texts])))
        return [*title, Table(PlainRows(plain), any(header))] if plain else title
    grid = without_blank_columns(list(filter(any, [header, *_body(slots, spanning, budget)])))
    return [*title, Table(grid, any(header))] if grid else title


def _plain_body(slots: list[list[Cell]]) -> list[list[str]] | None:
    texts: list[Any] = [[cell.content for cell in row] for row in slots]
    return texts if {str}.issuperset(map(type, chain.from_iterable(texts))) else None


def without_blank_columns(rows: list[list[_Value]]) -> list[list[_Value]]:
    width = len(rows[0]) if rows else 0
    used = [any(map(itemgetter(column), rows)) for column in range(width)]
    return rows if all(used) else [list(compress(row, used)) for row in rows]


def _spread(rows: list[Row], slots_left: int) -> list[list[Cell]] | None:
    """For each row, the cell that covers each column."""
    slots: list[list[Cell]] = []
    # By column: a cell from a row above, and the last row that it covers.
    hanging: dict[int, tuple[Cell, int]] = {}
    starts: set[int] = set()
    for index, row in enumerate(rows):
        same_group = index and row.group is rows[index - 1].group
        hanging = {c: held for c, held in hanging.items() if same_group and held[1] >= index}
        covered = {column: cell for column, (cell, _) in hanging.items()}
        column = 0
        for cell in row.cells:
            while column in covered:
                column += 1
            starts.add(column)
            if (slots_left := slots_left - cell.columns) < 0:
                return None
            for spanned in range(column, column + cell.columns):
                covered[spanned] = cell
                if cell.rows > 1:
                    hanging[spanned] = (cell, index + cell.rows - 1)
            column += cell.columns
        if (slots_left := slots_left - max(covered)) < 0:
            return None
        slots.append(list(map(covered.get, range(max(covered) + 1), repeat(_NOTHING))))
    # A column in which no cell starts only repeats the one before it.
    is_start = [column in starts for column in range(max(starts, default=0) + 1)]
    return [list(compress(row, is_start)) for row in slots]


def _is_banner(slots: list[Cell]) -> bool:
    return len(slots) > 1 and slots[0] is slots[-1]


def _opens_with_title(rows: list[Row], slots: list[list[Cell]]) -> bool:
    """Whether the first row's banner names the table, and not just the first of its groups."""
    if any(map(_is_header, rows[:2])):
        return True
    return _is_bold(slots[0]) and not any(map(_is_banner, slots[1:]))


def _is_header(row: Row) -> bool:
    """All headers, though the corner above a column of row headers may be an empty cell."""
    filled = [cell for cell in row.cells if cell.content]
    if row.section == "thead":
        return True
    is_row_label = len(filled) == 1 and len(row.cells) > 1 and bool(row.cells[0].content)
    return bool(filled) and not is_row_label and all(cell.is_header for cell in filled)


def _count_header_rows(rows: list[Row], slots: list[list[Cell]]) -> int:
    count = 0
    while count < len(rows) and _is_header(rows[count]):
        if count and (_is_banner(slots[count]) or rows[count].section != rows[0].section):
            break
        count += 1
    if count == len(rows):
        return 1
    return count or int(_looks_like_header(slots))


def _looks_like_header(slots: list[list[Cell]]) -> bool:
    """A first row of plain cells: all bold, with an empty corner, or words above numbers."""
    if len(slots) < 2 or _is_banner(slots[0]):
        return False
    if _is_bold(slots[0]):
        return not _is_bold(slots[1])
    if _has_empty_corner(slots):
        return True
    if len(slots) < 3 or not all(_is_name(_text(cell)) for cell in dict.fromkeys(slots[0])):
        return False
    columns = zip(*slots[1:20], strict=True)
    return any(all(_NUMBER.fullmatch(_text(cell)) for cell in column) for column in columns)


def _has_empty_corner(slots: list[list[Cell]]) -> bool:
    """The one gap where a row of names meets a column of labels."""
    corner, *names = slots[0]
    if corner.content or len(names) < 2 or len(slots) < 3:
        return False
    return all(map(_text, names)) and all(row[0].content for row in slots[1:])


def _is_name(text: str) -> bool:
    return text[:1].isalpha() and not any(map(str.isdigit, text))


def _is_bold(slots: list[Cell]) -> bool:
    filled = [cell for cell in slots if cell.content]
    lines = map(Cell.line, dict.fromkeys(filled))
    return len(filled) > 1 and all(unbolded(line) is not line for line in lines)


def _text(cell: Cell) -> str:
    return plain_line(cell.line())


def _header_cell(column: tuple[Cell, ...]) -> list[Inline]:
    """The headers stacked above a column, as one."""
    return joined([unbolded(flatten(cell.blocks, " ")) for cell in dict.fromkeys(column)], " / ")


def _body(
    slots: list[list[Cell]], spanning: set[Cell], budget: RepeatBudget
) -> list[list[list[Inline]]]:
    """A value is repeated wherever it spans, unless it is long or a banner across the table."""
    rows: list[list[list[Inline]]] = []
    repeats: dict[Cell, list[Inline]] = {}
    for row in slots:
        if spanning.isdisjoint(row):
            rows.append([cell.line() for cell in row])
            continue
        lines: list[list[Inline]] = []
        for cell in row:
            if cell in repeats:
                lines.append(line := [] if lines and _is_banner(row) else repeats[cell])
                budget.spend(len(plain_line(line)) + len(line))
                continue
            lines.append(line := cell.line())
            if cell in spanning:
                repeats[cell] = line if _is_short(line) else []
        rows.append(lines)
    return rows


def _is_short(line: list[Inline]) -> bool:
    return len(line) <= _MAX_REPEATED_LENGTH and len(plain_line(line)) <= _MAX_REPEATED_LENGTH
