"""Rows of cells that span rows and columns, to a grid in which each row stands on its own."""

from __future__ import annotations

from itertools import compress, repeat

from msgspec import Struct

from noxa.core.patterns import lazy_pattern
from noxa.extraction.html.parsing import Element
from noxa.extraction.nodes import Block, Inline, Table
from noxa.extraction.render.text import plain_line
from noxa.extraction.structure.line import flatten, joined, unbolded

# Spans and ragged rows may make a grid only so much larger than the table that was written.
_MAX_SLOTS_PER_CELL = 20
_FREE_SLOTS = 5000
_MAX_REPEATED_LENGTH = 200
_NUMBER = lazy_pattern(r"[-+−]?[$€£]?\d[\d.,]*%?")


class Cell(Struct, eq=False, gc=False):
    blocks: list[Block]
    is_header: bool
    columns: int = 1
    rows: int = 1


class Row(Struct, gc=False):
    cells: list[Cell]
    section: str
    # No cell spans from one group of rows into the next.
    group: Element | None = None


_NOTHING = Cell([], False)


def build_grid(rows: list[Row]) -> list[Block] | None:
    """The table, under its title if a row holds one. None if it is too sparse to be a grid."""
    cells = [cell for row in rows for cell in row.cells]
    spanning = {cell for cell in cells if cell.columns > 1 or cell.rows > 1}
    slots = _placed(rows, bool(spanning), _FREE_SLOTS + _MAX_SLOTS_PER_CELL * len(cells))
    if slots is None:
        return None
    title: list[Block] = []
    if len(rows) > 1 and _is_banner(slots[0]) and _opens_with_title(rows, slots):
        title, rows, slots = slots[0][0].blocks, rows[1:], slots[1:]
    header_count = _count_header_rows(rows, slots)
    body = _body(slots[header_count:], spanning)
    header = [_header_cell(column) for column in zip(*slots[:header_count], strict=True)]
    grid = list(filter(any, [header, *body]))
    used = list(map(any, zip(*grid, strict=True)))
    if not all(used):
        grid = [list(compress(row, used)) for row in grid]
    return [*title, Table(grid, any(header))] if grid else title


def _placed(rows: list[Row], has_spans: bool, budget: int) -> list[list[Cell]] | None:
    """For each row, the cell that covers each column."""
    slots = _spread(rows, budget) if has_spans else [row.cells for row in rows]
    if slots is None:
        return None
    width = max(map(len, slots))
    if width * len(slots) > budget:
        return None
    return [row if len(row) == width else row + [_NOTHING] * (width - len(row)) for row in slots]


def _spread(rows: list[Row], budget: int) -> list[list[Cell]] | None:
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
            if (budget := budget - cell.columns) < 0:
                return None
            for spanned in range(column, column + cell.columns):
                covered[spanned] = cell
                if cell.rows > 1:
                    hanging[spanned] = (cell, index + cell.rows - 1)
            column += cell.columns
        if (budget := budget - max(covered)) < 0:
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
    filled = [cell for cell in row.cells if cell.blocks]
    if row.section == "thead":
        return True
    is_row_label = len(filled) == 1 and len(row.cells) > 1 and bool(row.cells[0].blocks)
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
    names = [_text(cell) for cell in slots[0]]
    if len(slots) < 3 or not all(map(_is_name, names)):
        return False
    columns = zip(*slots[1:20], strict=True)
    return any(all(_NUMBER.fullmatch(_text(cell)) for cell in column) for column in columns)


def _has_empty_corner(slots: list[list[Cell]]) -> bool:
    """The one gap where a row of names meets a column of labels."""
    corner, *names = slots[0]
    if corner.blocks or len(names) < 2 or len(slots) < 3:
        return False
    return all(map(_text, names)) and all(row[0].blocks for row in slots[1:])


def _is_name(text: str) -> bool:
    return text[:1].isalpha() and not any(map(str.isdigit, text))


def _is_bold(slots: list[Cell]) -> bool:
    lines = [flatten(cell.blocks) for cell in slots if cell.blocks]
    return len(lines) > 1 and all(unbolded(line) is not line for line in lines)


def _text(cell: Cell) -> str:
    return plain_line(flatten(cell.blocks))


def _header_cell(column: tuple[Cell, ...]) -> list[Inline]:
    """The headers stacked above a column, as one."""
    return joined([unbolded(flatten(cell.blocks, " ")) for cell in dict.fromkeys(column)], " / ")


def _body(slots: list[list[Cell]], spanning: set[Cell]) -> list[list[list[Inline]]]:
    """A value is repeated wherever it spans, unless it is long or a banner across the table."""
    rows: list[list[list[Inline]]] = []
    repeats: dict[Cell, list[Inline]] = {}
    for row in slots:
        if spanning.isdisjoint(row):
            rows.append([flatten(cell.blocks) for cell in row])
            continue
        lines: list[list[Inline]] = []
        for cell in row:
            if cell in repeats:
                lines.append([] if lines and _is_banner(row) else repeats[cell])
                continue
            lines.append(line := flatten(cell.blocks))
            if cell in spanning:
                repeats[cell] = line if _is_short(line) else []
        rows.append(lines)
    return rows


def _is_short(line: list[Inline]) -> bool:
    return len(line) <= _MAX_REPEATED_LENGTH and len(plain_line(line)) <= _MAX_REPEATED_LENGTH
