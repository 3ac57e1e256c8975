"""A Word table, whose merged cells are marked in each row that they cover."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from noxa.extraction.bounds import RepeatBudget
from noxa.extraction.documents.layout import is_header
from noxa.extraction.documents.word.markup import VALUE, W, child, contents, is_on, number
from noxa.extraction.html.parsing import Element
from noxa.extraction.nodes import Block
from noxa.extraction.render.text import plain_text
from noxa.extraction.structure.grid import Cell, Row, build_grid, cell_content
from noxa.extraction.structure.line import unbolded

_MAX_SPAN = 1000


def read_table(
    table: Iterable[Element], read_cell: Callable[[Element], list[Block]], budget: RepeatBudget
) -> list[Block]:
    rows = _rows(table, read_cell)
    cells = [cell for row in rows for cell in row.cells]
    # A table of one cell is a box around text.
    if len(cells) > 1 and any(cell.content for cell in cells):
        _mark_header(rows)
        if (grid := build_grid(rows, budget)) is not None:
            return grid
    return [block for cell in cells for block in cell.blocks]


def _rows(table: Iterable[Element], read_cell: Callable[[Element], list[Block]]) -> list[Row]:
    rows: list[Row] = []
    above: dict[int, Cell] = {}
    for element in contents(table):
        properties = child(element, "trPr")
        if element.tag != f"{W}tr" or child(properties, "del") is not None:
            continue
        column = min(number(properties, "gridBefore") or 0, _MAX_SPAN)
        cells = [Cell("", columns=column)] if column else []
        current: dict[int, Cell] = {}
        for source in (item for item in contents(element) if item.tag == f"{W}tc"):
            settings = child(source, "tcPr")
            span = min(number(settings, "gridSpan") or 1, _MAX_SPAN)
            if _goes_on(settings, "vMerge") and column in above:
                cell = above[column]
                cell.rows += 1
                blocks = cell.blocks
                blocks += read_cell(source)
                cell.content = cell_content(blocks)
            elif _goes_on(settings, "hMerge") and cells:
                cell = cells[-1]
                cell.columns += span
            else:
                cells.append(cell := Cell(cell_content(read_cell(source)), columns=span))
            current[column] = cell
            column += span
        if current:
            rows.append(Row(cells, "thead" if is_on(child(properties, "tblHeader")) else "tbody"))
            above = current
    return rows


def _goes_on(settings: Element | None, direction: str) -> bool:
    merge = child(settings, direction)
    return merge is not None and merge.get(VALUE) != "restart"


def _mark_header(rows: list[Row]) -> None:
    """Few authors mark their header row, so a first row of names is taken for one."""
    if len(rows) < 2 or rows[0].section == "thead":
        return
    has_title = len(rows) > 2 and len(rows[0].cells) == 1 and rows[0].cells[0].columns > 1
    first, *later = rows[has_title:]
    texts = [plain_text(cell.blocks) for cell in first.cells]
    bold = [unbolded(line := cell.line()) is not line for cell in first.cells]
    is_labelled_value = len(texts) == 2 and (texts[0].endswith(":") or bold == [True, False])
    if all(bold) or (is_header(texts, is_first=True) and not is_labelled_value):
        depth = max((cell.rows for cell in first.cells), default=1)
        has_groups = any(cell.columns > 1 for cell in first.cells) and depth <= len(later)
        for row in [first, *later[: depth - 1 if has_groups else 0]]:
            row.section = "thead"
