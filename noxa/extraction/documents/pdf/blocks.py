"""Passages and grids to the blocks of the document model."""

from __future__ import annotations

from itertools import pairwise

from noxa.core.text import without_controls
from noxa.extraction.documents.lists import ListBuilder
from noxa.extraction.documents.pdf.lines import Phrase
from noxa.extraction.documents.pdf.paragraphs import ITEM_MARKER, Item, Passage, is_bold
from noxa.extraction.documents.pdf.tables import Grid
from noxa.extraction.documents.pdf.wording import Habits, write_lines
from noxa.extraction.documents.spans import without_prefix
from noxa.extraction.nodes import Block, Code, Heading, Inline, PageStart, Paragraph, Table

_MAX_CODE_COLUMN = 200


def write_blocks(items: list[Item], levels: dict[int, int], habits: Habits) -> list[Block]:
    builder = ListBuilder()
    # The indents of the lists that are open.
    indents: list[float] = []
    for item in items:
        if isinstance(item, PageStart):
            builder.add(item)
        elif isinstance(item, Grid):
            builder.add(_table(item, habits))
        elif id(item) in levels:
            builder.add(Heading(levels[id(item)], write_lines(item.lines, habits, is_plain=True)))
        elif item.is_code:
            builder.add(_code(item))
        elif marker := ITEM_MARKER.match(item.lines[0].text):
            indents = [indent for indent in indents if indent < item.indent - item.size / 2]
            line = without_prefix(write_lines(item.lines, habits, item.breaks), len(marker[0]))
            builder.add_item(len(indents), int(marker[1]) if marker[1] else None, [Paragraph(line)])
            indents.append(item.indent)
            continue
        else:
            builder.add(Paragraph(write_lines(item.lines, habits, item.breaks)))
        indents = []
    return builder.blocks


def _table(grid: Grid, habits: Habits) -> Table:
    first, second = ([line for cell in row for line in cell] for row in grid.cells[:2])
    is_set_apart = all(map(is_bold, first)) and not all(map(is_bold, second))
    are_names = not any(line.text.endswith(":") or line.text[-1].isdigit() for line in first)
    has_header = is_set_apart or (are_names and len(grid.cells[0]) > 2)

    def write(cell: list[Phrase], is_header: bool) -> list[Inline]:
        breaks = [index for index, line in enumerate(cell) if id(line) in grid.breaks]
        return write_lines(cell, habits, () if is_header else breaks, is_header)

    rows = [[write(cell, has_header and not n) for cell in row] for n, row in enumerate(grid.cells)]
    return Table(rows, has_header, page_starts=grid.page_starts)


def _code(passage: Passage) -> Code:
    """Spaces and blank lines are seldom drawn, so they come from the positions."""
    longest = max((run for line in passage.lines for run in line.runs), key=lambda r: len(r.text))
    pitch = max((longest.right - longest.left) / len(longest.text), 0.1)
    margin = min(line.left for line in passage.lines)
    lines = [_code_line(passage.lines[0], margin, pitch)]
    for above, line in pairwise(passage.lines):
        lines += [""] * (line.y - above.y > 1.9 * line.size) + [_code_line(line, margin, pitch)]
    return Code(without_controls("\n".join(lines)))


def _code_line(line: Phrase, margin: float, pitch: float) -> str:
    text, end = "", margin
    for run in line.runs:
        text += " " * min(round((run.left - end) / pitch), _MAX_CODE_COLUMN) + run.text
        end = run.right
    return text
