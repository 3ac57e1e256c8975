"""Raw pieces of text and inline nodes to a line, with whitespace as a browser shows it."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import repeat

from noxa.core.patterns import lazy_pattern
from noxa.core.text import collapsed, one_line
from noxa.extraction.nodes import (
    Block,
    Code,
    Footnote,
    Heading,
    Hyperlink,
    Inline,
    InlineCode,
    InlineMath,
    ItemList,
    LineBreak,
    Math,
    Paragraph,
    Quote,
    Styled,
    Table,
)

BREAK = LineBreak()

_MAX_LINK_LENGTH = 1000
_NEWLINES = lazy_pattern(r"(\n\s*)")


def tidy(pieces: list[Inline]) -> tuple[Inline, list[Inline], Inline]:
    """The line, between the gaps at its two ends. A gap is "", a space or a line break."""
    nodes: list[Inline] = []
    text = ""
    has_breaks = False
    for piece in pieces:
        if type(piece) is str:
            text += piece
            continue
        if text and (text := collapsed(text)):
            nodes.append(text)
            text = ""
        elif nodes and type(piece) is Hyperlink and (whole := _rejoined(nodes[-1], piece)):
            nodes[-1] = whole
            continue
        if piece is BREAK:
            has_breaks = True
        nodes.append(piece)
    if text and (text := collapsed(text)):
        nodes.append(text)
    if has_breaks:
        nodes = _closed_up(nodes)
    before = _take_gap(nodes, 0) if nodes else ""
    after = _take_gap(nodes, -1) if nodes else ""
    return before, nodes, after


def _rejoined(first: Inline, second: Hyperlink) -> Hyperlink | None:
    """The one link that an editor has cut in two, often within a word."""
    match first, second:
        case Hyperlink(href, [str(start)]), Hyperlink(_, [str(end)]) if href == second.href:
            return Hyperlink(href, [start + end]) if len(start) < _MAX_LINK_LENGTH else None
    return None


def _closed_up(nodes: list[Inline]) -> list[Inline]:
    """The nodes with no space beside a line break, and no two breaks in a row."""
    closed: list[Inline] = []
    for node in nodes:
        if node is BREAK:
            if closed:
                _take_gap(closed, -1)
            if not closed or closed[-1] is not BREAK:
                closed.append(node)
        elif type(node) is not str or not closed or closed[-1] is not BREAK:
            closed.append(node)
        elif text := node.lstrip():
            closed.append(text)
    return closed


def _take_gap(nodes: list[Inline], end: int) -> Inline:
    node = nodes[end]
    if type(node) is not str:
        return nodes.pop(end) if node is BREAK else ""
    if node[end] != " ":
        return ""
    if node == " ":
        return nodes.pop(end)
    nodes[end] = node[:-1] if end else node[1:]
    return " "


def split_at_newlines(pieces: list[Inline]) -> list[list[Inline]]:
    """The lines of text whose newlines show: one breaks the line, and two end the paragraph."""
    paragraphs: list[list[Inline]] = [[]]
    for piece in pieces:
        if type(piece) is not str:
            paragraphs[-1].append(piece)
            continue
        for part in _NEWLINES.split(piece):
            if part.count("\n") > 1:
                paragraphs.append([])
            else:
                paragraphs[-1].append(BREAK if "\n" in part else part)
    return [nodes for paragraph in paragraphs if (nodes := tidy(paragraph)[1])]


def flatten(blocks: list[Block], gap: Inline = BREAK) -> list[Inline]:
    """The blocks as one line, for a place such as a table cell that can hold no blocks."""
    if len(blocks) == 1 and type(only := blocks[0]) is Paragraph:
        return only.children
    return joined(map(_as_line, blocks, repeat(gap)), gap) if blocks else []


def joined(lines: Iterable[list[Inline]], gap: Inline) -> list[Inline]:
    nodes: list[Inline] = []
    for line in filter(None, lines):
        nodes += line
        nodes.append(gap)
    return nodes[:-1]


def emboldened(nodes: list[Inline]) -> list[Inline]:
    return [Styled("strong", unbolded(nodes))]


def unbolded(nodes: list[Inline]) -> list[Inline]:
    if len(nodes) == 1 and type(only := nodes[0]) is Styled and only.style == "strong":
        return only.children
    return nodes


def _as_line(block: Block, gap: Inline) -> list[Inline]:
    match block:
        case Paragraph() | Heading():
            return block.children
        case Code():
            lines = filter(None, map(one_line, block.code.split("\n")))
            return joined([[InlineCode(line)] for line in lines], gap)
        case Math():
            return [InlineMath(block.tex)]
        case ItemList():
            first = block.start
            items = enumerate(flatten(item, gap) for item in block.items)
            return joined(
                [["- " if first is None else f"{first + n}. ", *item] for n, item in items], gap
            )
        case Quote():
            return flatten(block.blocks, gap)
        case Footnote():
            return [f"[{block.label}] ", *flatten(block.blocks, gap)]
        case Table():
            return joined([joined(row, " | ") for row in block.rows], gap)
    return []
