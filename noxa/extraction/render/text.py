"""Blocks as plain text, and the links, images and code that they hold."""

from __future__ import annotations

import re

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
)
from noxa.page import CodeBlock, Image, Link

_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_EXPONENT = re.compile(r"[-+−]?[0-9]+")
_IDEOGRAPHS = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]+")
_UNSPACED_LETTERS = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]+")
# In UTF-8 those scripts start with one of these bytes, which are far quicker to look for.
_LEAD_BYTES = b"\xe0\xe1\xe3\xe4\xe5\xe6\xe7\xe8\xe9"
_UNSPACED_PUNCTUATION = re.compile(r"[\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f]")
_LETTERS_PER_UNSPACED_WORD = 5


class TextWriter:
    """Writes plain text, and keeps the links, images and code blocks that it passes."""

    def __init__(self) -> None:
        self.links: list[Link] = []
        self.images: list[Image] = []
        self.code_blocks: list[CodeBlock] = []

    def blocks(self, blocks: list[Block], gap: str = "\n\n") -> str:
        return gap.join([text for block in blocks if (text := self.block(block))])

    def block(self, block: Block) -> str:
        if type(block) is Paragraph or type(block) is Heading:
            return self.line(block.children)
        match block:
            case ItemList():
                return "\n".join(filter(None, [self.blocks(item, "\n") for item in block.items]))
            case Code():
                self.code_blocks.append(CodeBlock(block.language, block.code))
                return block.code
            case Table(PlainRows() as rows):
                return "\n".join(map("\t".join, rows.texts))
            case Table():
                return "\n".join(["\t".join(map(self._cell, row)) for row in block.rows])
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

    def _cell(self, nodes: list[Inline]) -> str:
        return self.line(nodes).replace("\n", " ") if nodes else ""

    def _inline(self, nodes: list[Inline]) -> str:
        parts: list[str] = []
        for node in nodes:
            if type(node) is str:
                parts.append(node)
            elif type(node) is InlineCode:
                parts.append(node.code)
            elif type(node) is Hyperlink:
                parts.append(text := self._inline(node.children))
                self.links.append(Link(text.replace("\n", " ").strip(), node.href))
            elif type(node) is Styled:
                text = self._inline(node.children)
                # Without this, ten to the sixth would read as 106.
                is_exponent = node.style == "superscript" and _EXPONENT.fullmatch(text)
                parts.append(text.translate(_RAISED) if is_exponent else text)
            elif type(node) is Picture:
                self.images.append(Image(node.alt, node.src))
            elif type(node) is LineBreak:
                parts.append("\n")
            elif type(node) is InlineMath:
                parts.append(node.tex)
        return "".join(parts)


def plain_text(blocks: list[Block]) -> str:
    return TextWriter().blocks(blocks)


def plain_line(nodes: list[Inline]) -> str:
    return TextWriter().line(nodes).replace("\n", " ")


def count_words(text: str) -> int:
    """Words between spaces. Each Chinese or Japanese character counts, as in word processors."""
    if text.isascii() or not any(map(text.encode("utf-8", "replace").__contains__, _LEAD_BYTES)):
        return len(text.split())
    ideographs = sum(map(len, _IDEOGRAPHS.findall(text)))
    runs = _UNSPACED_LETTERS.findall(text)
    unspaced_words = sum(-(-len(run) // _LETTERS_PER_UNSPACED_WORD) for run in runs)
    for pattern in (_IDEOGRAPHS, _UNSPACED_LETTERS, _UNSPACED_PUNCTUATION):
        text = pattern.sub(" ", text)
    return ideographs + unspaced_words + len(text.split())
