"""The `llm` format: the page's facts in as few tokens as keep them clear."""

from __future__ import annotations

import re
from itertools import groupby

from noxa.core.page import Metadata
from noxa.extraction.nodes import (
    Block,
    Footnote,
    Heading,
    Hyperlink,
    Inline,
    ItemList,
    LineBreak,
    Paragraph,
    Picture,
    PlainRows,
    Quote,
    Rule,
    Styled,
    Table,
)
from noxa.extraction.render.escaping import write_url
from noxa.extraction.render.inline import write_inline
from noxa.extraction.render.markdown import write_markdown, write_paragraph
from noxa.extraction.render.text import plain_line

_HEADER_FIELDS = {
    "url": "URL",
    "title": "Title",
    "description": "Description",
    "author": "Author",
    "published_date": "Published",
    "language": "Language",
    "site_name": "Site",
    "word_count": "Word count",
}
# A statistic as landing pages show it: "10M+", "99.9%", "$4.2 billion", "24/7".
_FIGURE = re.compile(
    r"[<>~≈+#-]?[$€£¥]?\d[\d.,/: ]{0,14}"
    r"(?:%|[kKmMbBxX×]|ms|s|bn|[KMGT]B|million|billion|thousand)?\+?"
)
_MAX_LABEL_LENGTH = 60
# A short text, such as a price or "Returns None.", means something each time it occurs. These are
# the lengths from which one is a repeat: straight after itself, in its section, and anywhere.
_REPEAT_IN_A_ROW = 12
_REPEAT_IN_SECTION = 30
_REPEAT_IN_PAGE = 160
_SPACES = re.compile(r"  +")


def write_llm(blocks: list[Block], metadata: Metadata) -> str:
    condenser = _Condenser(metadata.url)
    body = write_markdown(condenser.blocks(blocks))
    links = [_link_line(label, href) for href, label in condenser.links.items() if label]
    sections = [_header(metadata), body, "\n".join(["## Links", *links]) if links else ""]
    return "\n\n".join(filter(None, sections))


def _header(metadata: Metadata) -> str:
    values = {label: getattr(metadata, field) for field, label in _HEADER_FIELDS.items()}
    return "\n".join(
        f"> {label}: {write_url(value) if label == 'URL' else write_inline([str(value)])}"
        for label, value in values.items()
        if value
    )


def _link_line(label: str, href: str) -> str:
    if label.rstrip("/") == href.rstrip("/"):
        return f"- {write_url(href)}"
    return f"- {write_paragraph([f'{label}:'])} {write_url(href)}"


class _Condenser:
    """Rebuilds blocks without images, emphasis and repeats, and takes the links out of them."""

    def __init__(self, url: str | None) -> None:
        self.links: dict[str, str] = {}
        self._own_url = (url or "").partition("#")[0]
        self._seen_in_section: set[str] = set()
        self._seen_in_page: set[str] = set()

    def blocks(self, blocks: list[Block], in_item: bool = False) -> list[Block]:
        kept: list[Block] = []
        for original in blocks:
            if _opens_section(original):
                self._seen_in_section.clear()
            block = self._block(original)
            if block is None or (not in_item and self._is_repeat(block, kept)):
                continue
            if kept and (merged := _figure_with_label(kept[-1], block)):
                kept[-1] = merged
            else:
                kept.append(block)
        return kept

    def _block(self, block: Block) -> Block | None:
        match block:
            case Paragraph():
                return Paragraph(line) if (line := self._line(block.children)) else None
            case Heading():
                return Heading(block.level, line) if (line := self._line(block.children)) else None
            case ItemList():
                items = [self.blocks(item, in_item=True) for item in block.items]
                # An empty item of a numbered list keeps the numbers of the others right.
                items = [item for item in items if item or block.start is not None]
                return ItemList(items, block.start) if any(items) else None
            case Quote():
                return Quote(self.blocks(block.blocks, in_item=True), block.callout)
            case Footnote():
                return Footnote(block.label, self.blocks(block.blocks, in_item=True))
            case Table(PlainRows()):
                return block
            case Table():
                rows = [[self._cell(cell) for cell in row] for row in block.rows]
                return Table(rows, block.has_header)
            case Rule():
                return None
        return block

    def _is_repeat(self, block: Block, kept: list[Block]) -> bool:
        if not isinstance(block, Paragraph | Heading):
            return False
        text = plain_line(block.children)
        if isinstance(block, Heading) or len(text) < _REPEAT_IN_SECTION:
            return len(text) >= _REPEAT_IN_A_ROW and kept[-1:] == [block]
        seen = self._seen_in_page if len(text) >= _REPEAT_IN_PAGE else self._seen_in_section
        is_repeat = text in seen
        seen.add(text)
        return is_repeat

    def _cell(self, nodes: list[Inline]) -> list[Inline]:
        """A cell that is only a picture, such as a tick, keeps its meaning through the alt text."""
        return self._line(nodes) or [node.alt for node in nodes if type(node) is Picture]

    def _line(self, nodes: list[Inline]) -> list[Inline]:
        bare = self._bare(nodes)
        if len(bare) == 1 and type(text := bare[0]) is str:
            return [] if text.isspace() else bare
        line: list[Inline] = []
        for kind, group in groupby(bare, type):
            like = list(group)
            line += [_SPACES.sub(" ", "".join(map(str, like)))] if kind is str else like
        is_blank = all(type(n) is LineBreak or (type(n) is str and n.isspace()) for n in line)
        return [] if is_blank else line

    def _bare(self, nodes: list[Inline]) -> list[Inline]:
        bare: list[Inline] = []
        for node in nodes:
            if type(node) is str:
                bare.append(node)
            elif type(node) is Hyperlink:
                self._keep_link(node)
                bare += self._bare(node.children)
            elif type(node) is Styled and node.style in ("emphasis", "strong"):
                bare += self._bare(node.children)
            elif type(node) is Styled:
                # Struck-out and raised text would change its meaning without the mark.
                bare += [Styled(node.style, line)] if (line := self._line(node.children)) else []
            elif type(node) is not Picture:
                bare.append(node)
        return bare

    def _keep_link(self, link: Hyperlink) -> None:
        leaves_page = link.href.partition("#")[0] not in ("", self._own_url)
        if leaves_page and not self.links.get(link.href):
            self.links[link.href] = plain_line(link.children)


def _opens_section(block: Block) -> bool:
    """A heading, or a bold line such as a defined term."""
    match block:
        case Heading() | Paragraph([Styled("strong")]):
            return True
    return False


def _figure_with_label(first: Block, second: Block) -> Paragraph | None:
    """A figure and its label ("10M+", "downloads") that only the design sets in two blocks."""
    match first, second:
        case (Paragraph([str(figure)]) | Heading(_, [str(figure)]), Paragraph([str(label)])):
            is_label = len(label) <= _MAX_LABEL_LENGTH and label[:1].isalpha() and label[-1] != "."
            # A heading that is a bare number is a year, a version or a step.
            is_bare = type(first) is Heading and figure.strip(".").replace(".", "").isdigit()
            if is_label and not is_bare and _FIGURE.fullmatch(figure):
                return Paragraph([f"{figure} {label}"])
    return None
