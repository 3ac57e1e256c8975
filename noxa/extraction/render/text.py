"""Blocks as plain text, and the links, images and code that they hold."""

from __future__ import annotations

from noxa.core.page import CodeBlock, Image, Link
from noxa.core.patterns import lazy_pattern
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
    Picture,
    PlainRows,
    Quote,
    Styled,
    Table,
    Verbatim,
    plain_cells,
)

_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_EXPONENT = lazy_pattern(r"[-+−]?[0-9]+")


class TextWriter:
    """Writes plain text, and keeps the links, images and code blocks that it passes."""

    def __init__(self) -> None:
        self.links: list[Link] = []
        self.images: list[Image] = []
        self.code_blocks: list[CodeBlock] = []

    def blocks(self, blocks: list[Block], gap: str = "\n\n") -> str:
        texts: list[str] = []
        for block in blocks:
            if type(block) is Paragraph or type(block) is Heading:
                text = self.line(block.children)
            else:
                text = self._block(block)
            if text:
                texts.append(text)
        return gap.join(texts)

    def _block(self, block: Block) -> str:
        match block:
            case ItemList():
                return "\n".join(filter(None, [self.blocks(item, "\n") for item in block.items]))
            case Code():
                self.code_blocks.append(CodeBlock(block.language, block.code))
                return block.code
            case Table(PlainRows() as rows):
                return "\n".join(map("\t".join, rows.texts))
            case Table():
                return "\n".join(map(self._row, block.rows))
            case Quote() | Footnote():
                return self.blocks(block.blocks)
            case Math():
                return block.tex
            case Verbatim():
                self.blocks(block.blocks)
                return block.plain_text
        return ""

    def line(self, nodes: list[Inline]) -> str:
        if len(nodes) == 1 and type(text := nodes[0]) is str:
            return text
        # A picture or a footnote's mark leaves the spaces on both sides of it behind.
        return self._inline(nodes).replace("  ", " ").strip()

    def _row(self, cells: list[list[Inline]]) -> str:
        return "\t".join(plain_cells(cells) or map(self.line, cells)).replace("\n", " ")

    def _inline(self, nodes: list[Inline]) -> str:
        line = ""
        for node in nodes:
            if type(node) is str:
                line += node
            elif type(node) is InlineCode:
                line += node.code
            elif type(node) is Hyperlink:
                line += (text := self._inline(node.children))
                self.links.append(Link(text.replace("\n", " ").strip(), node.href))
            elif type(node) is Styled:
                text = self._inline(node.children)
                # Without this, ten to the sixth would read as 106.
                is_exponent = node.style == "superscript" and _EXPONENT.fullmatch(text)
                line += text.translate(_RAISED) if is_exponent else text
            elif type(node) is Picture:
                self.images.append(Image(node.alt, node.src))
            elif type(node) is LineBreak:
                line += "\n"
            elif type(node) is InlineMath:
                line += node.tex
        return line


def plain_text(blocks: list[Block]) -> str:
    return TextWriter().blocks(blocks)


def plain_line(nodes: list[Inline]) -> str:
    if len(nodes) == 1 and type(text := nodes[0]) is str:
        return text
    return TextWriter().line(nodes).replace("\n", " ")
