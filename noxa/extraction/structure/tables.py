"""Tables: data becomes a rectangular grid, and layout dissolves into its blocks."""

from __future__ import annotations

import re
from collections import Counter

from msgspec import Struct

from noxa.extraction.characters import one_line
from noxa.extraction.nodes import Block, Code, Heading, ItemList, Math, Paragraph, Quote, Table
from noxa.extraction.parsing import Element, text_of
from noxa.extraction.render.text import plain_line, plain_text
from noxa.extraction.structure.grid import Cell, Row, build_grid
from noxa.extraction.structure.line import flatten, joined
from noxa.extraction.structure.walker import MAX_NESTING, Walker
from noxa.extraction.tags import is_for_screen_readers

_SPAN = re.compile(r"\s*(\d{1,6})")
_MAX_COLUMN_SPAN = 1000
_TO_LAST_ROW = 1_000_000
# Without headers, a cell with more than this holds a part of the page and not a value.
_MAX_VALUE_BLOCKS = 4
_MAX_VALUE_LENGTH = 600
_MIN_REGULAR_SHARE = 0.6
_TICK_CLASS = re.compile(r"(?<![a-z])(?:(check(?:mark)?|tick)|times|xmark|cross)(?![a-z])")


class OpenTable(Struct):
    rows: list[Row]

    def add_cell(self, element: Element, blocks: list[Block]) -> None:
        if not self.rows:
            self.rows.append(Row([], "tbody"))
        cell = Cell(blocks, element.tag == "th")
        for name, value in element.items():
            if name == "colspan" and (match := _SPAN.match(value)):
                cell.columns = min(max(int(match[1]), 1), _MAX_COLUMN_SPAN)
            elif name == "rowspan" and (match := _SPAN.match(value)):
                cell.rows = int(match[1]) or _TO_LAST_ROW
            elif name == "role" and value in ("columnheader", "rowheader"):
                cell.is_header = True
        self.rows[-1].cells.append(cell)


def read_table(walker: Walker, element: Element) -> None:
    """What lies outside the cells, such as the caption, comes first, as in a browser."""
    walker.flush()
    outer = walker.open_table
    walker.open_table = table = OpenTable([])
    walker.block(element)
    walker.open_table = outer
    rows = [row for row in table.rows if row.cells]
    rows.sort(key=lambda row: row.section == "tfoot")
    is_layout = element.get("role") in ("presentation", "none") or _is_layout(rows)
    grid = None if is_layout else build_grid(rows)
    if grid is not None:
        walker.blocks += grid
    elif walker.nesting < MAX_NESTING and _is_column_of_entries(rows):
        walker.blocks += rows[0].cells[0].blocks
        walker.blocks.append(ItemList([row.cells[0].blocks for row in rows[1:]]))
    else:
        walker.blocks += _dissolved(rows)


def read_row(walker: Walker, element: Element) -> None:
    if walker.open_table is None:
        return read_table(walker, element)
    parent = element.getparent()
    walker.open_table.rows.append(Row([], "tbody" if parent is None else str(parent.tag), parent))
    return walker.block(element)


def read_aria_row(walker: Walker, element: Element) -> None:
    (Walker.block if walker.open_table is None else read_row)(walker, element)


def read_cell(walker: Walker, element: Element) -> None:
    table = walker.open_table
    if table is None:
        return walker.block(element)
    walker.open_table = None
    blocks = walker.contained(element)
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
    counts = [count for row in rows if (count := sum(1 for cell in row.cells if cell.blocks))]
    if not counts or max(counts) < 2:
        return not _is_headed_column(rows)
    has_headers = any(
        row.section == "thead" or any(cell.is_header and cell.blocks for cell in row.cells)
        for row in rows
    )
    if len(counts) < 2:
        return not has_headers or not all(_is_value(cell.blocks) for r in rows for cell in r.cells)
    cells = [cell.blocks for row in rows for cell in row.cells]
    if has_headers:
        return any(map(_is_page_part, cells))
    if not all(map(_is_value, cells)):
        return True
    widths = Counter(len(row.cells) for row in rows if any(cell.blocks for cell in row.cells))
    has_row_spans = any(cell.rows > 1 for row in rows for cell in row.cells)
    return not has_row_spans and max(widths.values()) < _MIN_REGULAR_SHARE * len(counts)


def _is_headed_column(rows: list[Row]) -> bool:
    cells = [cell for row in rows for cell in row.cells]
    is_simple = all(len(cell.blocks) < 2 and _is_value(cell.blocks) for cell in cells)
    return len(rows) > 1 and cells[0].is_header and bool(cells[0].blocks) and is_simple


def _is_column_of_entries(rows: list[Row]) -> bool:
    """One headed column with a few paragraphs in each cell, which only a list keeps together."""
    if len(rows) < 3 or rows[0].section != "thead" or any(len(row.cells) > 1 for row in rows):
        return False
    cells = [row.cells[0].blocks for row in rows]
    return all(cells) and all(type(b) in (Paragraph, Code) for blocks in cells for b in blocks)


def _is_value(blocks: list[Block]) -> bool:
    if len(blocks) == 1 and type(blocks[0]) is Paragraph:
        return len(plain_line(blocks[0].children)) <= _MAX_VALUE_LENGTH
    if len(blocks) > _MAX_VALUE_BLOCKS or any(
        type(b) in (Table, Heading, Code, Math) for b in blocks
    ):
        return False
    return len(plain_text(blocks)) <= _MAX_VALUE_LENGTH


def _is_page_part(blocks: list[Block]) -> bool:
    """Even under headers, a cell with sections of its own is a column of the page, or a post."""
    is_long = len(blocks) > _MAX_VALUE_BLOCKS
    return is_long and any(type(block) in (Heading, Table, Quote) for block in blocks)


def _dissolved(rows: list[Row]) -> list[Block]:
    blocks: list[Block] = []
    for row in rows:
        cells = [cell.blocks for cell in row.cells if cell.blocks]
        if len(cells) == 2 and type(cells[1][0]) is Code and _is_gutter(cells[0]):
            blocks += cells[1]
        elif len(cells) > 1 and all(map(_is_phrase, cells)):
            blocks.append(Paragraph(joined([flatten(cell) for cell in cells], " ")))
        else:
            blocks += [block for cell in cells for block in cell]
    return blocks


def _is_phrase(blocks: list[Block]) -> bool:
    return len(blocks) == 1 and type(blocks[0]) is Paragraph and _is_value(blocks)


def _is_gutter(blocks: list[Block]) -> bool:
    """Line numbers. One number in plain type is more likely a key, such as a status code."""
    numbers = plain_text(blocks).split()
    return all(map(str.isdecimal, numbers)) and (len(numbers) > 1 or type(blocks[0]) is Code)
