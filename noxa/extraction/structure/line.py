"""Raw pieces of text and inline nodes to a line, with whitespace as a browser shows it."""

from __future__ import annotations

from noxa.extraction.characters import one_line
from noxa.extraction.nodes import (
    Block,
    Code,
    Footnote,
    Heading,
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


def tidy(pieces: list[Inline]) -> tuple[Inline, list[Inline], Inline]:
    """The line, between the gaps at its two ends. A gap is "", a space or a line break."""
    nodes: list[Inline] = []
    before: Inline = ""
    gap: Inline = ""
    for piece in pieces:
        if type(piece) is str:
            text = one_line(piece)
            if not gap and piece[:1].isspace():
                gap = " "
            if not text:
                continue
            if not nodes:
                before = gap
                nodes.append(text)
            elif gap is BREAK:
                nodes += (BREAK, text)
            elif type(last := nodes[-1]) is str and len(last) < _MAX_JOINED_LENGTH:
                nodes[-1] = f"{last}{gap}{text}"
            else:
                nodes.append(f" {text}" if gap else text)
            gap = " " if piece[-1].isspace() else ""
        elif piece is BREAK:
            gap = BREAK
        else:
            if not nodes:
                before = gap
            elif gap == " " and type(last := nodes[-1]) is str:
                nodes[-1] = last + " "
            elif gap:
                nodes.append(gap)
            nodes.append(piece)
            gap = ""
    return (before, nodes, gap) if nodes else (gap, nodes, "")


# Joining is copying, so a huge paragraph stays in several strings, which renderers accept.
_MAX_JOINED_LENGTH = 4096


def flatten(blocks: list[Block], gap: Inline = BREAK) -> list[Inline]:
    """The blocks as one line, for a place such as a table cell that can hold no blocks."""
    if len(blocks) == 1 and type(only := blocks[0]) is Paragraph:
        return only.children
    return joined([_as_line(block, gap) for block in blocks], gap)


def joined(lines: list[list[Inline]], gap: Inline) -> list[Inline]:
    nodes: list[Inline] = []
    for line in filter(None, lines):
        if nodes:
            nodes.append(gap)
        nodes += line
    return nodes


def emboldened(nodes: list[Inline]) -> list[Inline]:
    return [Styled("strong", unbolded(nodes))]


def unbolded(nodes: list[Inline]) -> list[Inline]:
    match nodes:
        case [Styled("strong", children)]:
            return children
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
        case Quote() | Footnote():
            return flatten(block.blocks, gap)
        case Table():
            return joined([joined(row, " | ") for row in block.rows], gap)
    return []
