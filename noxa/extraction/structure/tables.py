"""Tables: data becomes a rectangular grid, and layout dissolves into its blocks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec import Struct

from noxa.core.patterns import lazy_pattern
from noxa.core.text import one_line
from noxa.extraction.html.parsing import Element, parse_batch, text_of
from noxa.extraction.html.tags import is_for_screen_readers
from noxa.extraction.nodes import Block, Code, Heading, ItemList, Math, Paragraph, Quote, Table
from noxa.extraction.render.text import plain_line, plain_text
from noxa.extraction.structure.grid import Cell, Row, build_grid, cell_content
from noxa.extraction.structure.line import joined
from noxa.extraction.structure.walker import MAX_NESTING, Walker

_CELL_ATTRIBUTES = frozenset({"colspan", "rowspan", "role"})
_SPAN = lazy_pattern(r"\s*(\d{1,6})")
_MAX_COLUMN_SPAN = 1000
_TO_LAST_ROW = 1_000_000
# Without headers, a cell with more than this holds a part of the page and not a value.
_MAX_VALUE_BLOCKS = 4
_MAX_VALUE_LENGTH = 600
_NOT_VALUES = frozenset({Table, Heading, Code, Math})
_MIN_REGULAR_SHARE = 0.6
_TICK_CLASS = lazy_pattern(r"(?<![a-z])(?:(check(?:mark)?|tick)|times|xmark|cross)(?![a-z])")


class OpenTable(Struct):
    # The first takes any cells that come before a row has opened.
    rows: list[Row]

    def add_cell(self, element: Element, blocks: list[Block]) -> None:
        cell = Cell(cell_content(blocks), is_header=element.tag == "th")
        if not _CELL_ATTRIBUTES.isdisjoint(element.keys()):
            _read_attributes(cell, element)
        self.rows[-1].cells.append(cell)


def _read_attributes(cell: Cell, element: Element) -> None:
    if match := _SPAN.match(element.get("colspan", "")):
        cell.columns = min(max(int(match[1]), 1), _MAX_COLUMN_SPAN)
    if match := _SPAN.match(element.get("rowspan", "")):
        cell.rows = int(match[1]) or _TO_LAST_ROW
    if element.get("role") in ("columnheader", "rowheader"):
        cell.is_header = True


def read_table(walker: Walker, element: Element) -> None:
    """What lies outside the cells, such as the caption, comes first, as in a browser."""
    walker.flush()
    outer = walker.open_table
    walker.open_table = table = OpenTable([Row([], "tbody")])
    walker.block(element)
    walker.open_table = outer
    rows = [row for row in table.rows if row.cells]
    rows.sort(key=lambda row: row.section == "tfoot")
    is_layout = element.get("role") in ("presentation", "none") or _is_layout(rows)
    grid = None if is_layout else build_grid(rows, walker.resolver.budget)
    if grid is not None:
        walker.blocks += grid
    elif walker.nesting < MAX_NESTING and _is_column_of_entries(rows):
        walker.blocks += rows[0].cells[0].blocks
        walker.blocks.append(ItemList([row.cells[0].blocks for row in rows[1:]]))
    else:
        walker.blocks += _dissolved(walker, rows)


def read_row(walker: Walker, element: Element) -> None:
    if walker.open_table is None:
        return read_table(walker, element)
    parent = element.getparent()
    walker.open_table.rows.append(Row([], "tbody" if parent is None else str(parent.tag), parent))
    return walker.block(element)


def read_row_batch(walker: Walker, batch: Element) -> None:
    """Read rows that were set aside as if they stood in the place of their batch."""
    rows = walker.open_table.rows if walker.open_table else []
    start, parent = len(rows), batch.getparent()
    walker.children(parse_batch(batch))
    for row in rows[start:]:
        row.section, row.group = "tbody", parent


def read_aria_row(walker: Walker, element: Element) -> None:
    (Walker.block if walker.open_table is None else read_row)(walker, element)


def read_cell(walker: Walker, element: Element) -> None:
    table = walker.open_table
    if table is None:
        return walker.block(element)
    walker.open_table = None
    blocks: list[Block] = []
    walker.block(element, into=blocks)
    walker.open_table = table
    is_icon = not blocks and len(element) and element not in walker.selection.dropped_opening_runs
    if is_icon and (label := _icon_label(element)):
        blocks = [Paragraph([label])]
    return table.add_cell(element, blocks)


def _icon_label(cell: Element) -> str | None:
    """What a cell says that shows only an icon, such as the tick of a comparison."""
    if cell.find(".//a") is not None or cell.find(".//button") is not None:
        return None
    for element in cell.iterdescendants():
        is_spoken = element.tag == "title" or is_for_screen_readers(element)
        if label := one_line(text_of(element) if is_spoken else element.get("aria-label", "")):
            return label
    for icon in cell.iterdescendants("i", "svg", "span"):
        if match := _TICK_CLASS.search(icon.get("class", "")):
            return "✓" if match[1] else "✗"
    return None


def _is_layout(rows: list[Row]) -> bool:
    def filled() -> Iterator[Cell]:
        return (cell for row in rows for cell in row.cells if cell.content)

    if not any(sum(bool(cell.content) for cell in row.cells) > 1 for row in rows):
        return not _is_headed_column(rows)
    has_headers = any(c.is_header for c in filled()) or any(r.section == "thead" for r in rows)
    widths = [len(row.cells) for row in rows if any(cell.content for cell in row.cells)]
    if len(widths) < 2:
        return not has_headers or not _are_values(filled())
    if has_headers:
        return any(type(cell.content) is list and _is_page_part(cell.blocks) for cell in filled())
    is_ragged = max(Counter(widths).values()) < _MIN_REGULAR_SHARE * len(widths)
    if is_ragged and not any(cell.rows > 1 for row in rows for cell in row.cells):
        return True
    return not _are_values(filled())


def _is_headed_column(rows: list[Row]) -> bool:
    cells = [cell for row in rows for cell in row.cells]
    if len(rows) < 2 or not (cells[0].is_header and cells[0].content):
        return False
    return all(len(cell.blocks) < 2 for cell in cells) and _are_values(cells)


def _is_column_of_entries(rows: list[Row]) -> bool:
    """One headed column with a few paragraphs in each cell, which only a list keeps together."""
    if len(rows) < 3 or rows[0].section != "thead" or any(len(row.cells) > 1 for row in rows):
        return False
    cells = [row.cells[0].blocks for row in rows]
    return all(cells) and all(type(b) in (Paragraph, Code) for blocks in cells for b in blocks)


def _are_values(cells: Iterable[Cell]) -> bool:
    for cell in cells:
        if isinstance(content := cell.content, str):
            text = content
        elif isinstance(content, Paragraph):
            text = plain_line(content.children)
        elif len(content) <= _MAX_VALUE_BLOCKS and _NOT_VALUES.isdisjoint(map(type, content)):
            text = plain_text(content)
        else:
            return False
        if len(text) > _MAX_VALUE_LENGTH:
            return False
    return True


def _is_page_part(blocks: list[Block]) -> bool:
    """Even under headers, a long cell with sections of its own is a column or a post."""
    is_long = len(blocks) > _MAX_VALUE_BLOCKS
    return is_long and any(type(block) in (Heading, Table, Quote) for block in blocks)


def _dissolved(walker: Walker, rows: list[Row]) -> list[Block]:
    blocks: list[Block] = []
    for row in rows:
        cells = [cell for cell in row.cells if cell.content]
        if len(cells) == 2 and type(cells[1].blocks[0]) is Code and _is_gutter(cells[0].blocks):
            walker.discard(cells[0].blocks)
            blocks += cells[1].blocks
        elif len(cells) > 1 and _are_phrases(cells):
            blocks.append(Paragraph(joined(map(Cell.line, cells), " ")))
        else:
            blocks += chain.from_iterable(cell.blocks for cell in cells)
    return blocks


def _are_phrases(cells: list[Cell]) -> bool:
    return all(type(cell.content) is not list for cell in cells) and _are_values(cells)


def _is_gutter(blocks: list[Block]) -> bool:
    """Line numbers. One number in plain type is more likely a key, such as a status code."""
    numbers = plain_text(blocks).split()
    return all(map(str.isdecimal, numbers)) and (len(numbers) > 1 or type(blocks[0]) is Code)
