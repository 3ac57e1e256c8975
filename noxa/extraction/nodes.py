"""The document model: every reader (HTML, PDF, Word, sheets) builds it, every renderer reads it.

Text in these nodes is plain and unescaped, with whitespace already collapsed outside code.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from msgspec import Struct


class Styled(Struct, gc=False):
    style: Literal["emphasis", "strong", "strike", "superscript", "subscript"]
    children: list[Inline]


class Hyperlink(Struct, gc=False):
    href: str
    children: list[Inline]


class Picture(Struct, gc=False):
    src: str
    alt: str


class InlineCode(Struct, gc=False):
    code: str


class InlineMath(Struct, gc=False):
    tex: str


class FootnoteReference(Struct, gc=False):
    label: str


class Checkbox(Struct, gc=False):
    """The box that opens an item of a task list."""

    is_checked: bool


class LineBreak(Struct, gc=False):
    pass


Inline: TypeAlias = (
    str
    | Styled
    | Hyperlink
    | Picture
    | InlineCode
    | InlineMath
    | FootnoteReference
    | Checkbox
    | LineBreak
)


class Heading(Struct, gc=False):
    level: int
    children: list[Inline]
    # The fragment that leads to this heading in the source page.
    anchor: str | None = None
    # The paragraph before it is a short label, such as a category, that belongs to it.
    has_label: bool = False


class Paragraph(Struct, gc=False):
    children: list[Inline]


class Code(Struct, gc=False):
    code: str
    language: str | None = None


class Math(Struct, gc=False):
    tex: str


class ItemList(Struct, gc=False):
    items: list[list[Block]]
    # The first number of a numbered list; None for bullets.
    start: int | None = None


class Quote(Struct, gc=False):
    blocks: list[Block]
    # The kind of admonition, such as "note" or "warning"; None for a quotation.
    callout: str | None = None


class PlainRows(Sequence[list[list[Inline]]]):
    """Rows whose every cell is one line of text, from which a large sheet renders faster."""

    def __init__(self, texts: list[list[str]]) -> None:
        self.texts = texts

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return PlainRows(self.texts[index])
        return [[text] if text else [] for text in self.texts[index]]


def plain_cells(row: list[list[Inline]]) -> list[str] | None:
    """The texts of a row whose every cell is text alone."""
    texts: list[str] = []
    for cell in row:
        if len(cell) == 1 and type(text := cell[0]) is str:
            texts.append(text)
        elif cell:
            return None
        else:
            texts.append("")
    return texts


class Table(Struct, gc=False):
    """A rectangular grid: every row has the same number of cells."""

    rows: Sequence[list[list[Inline]]]
    has_header: bool = True
    # Of a table that runs over several pages of a PDF: by row, the page that starts with it.
    page_starts: dict[int, int] = {}


class Footnote(Struct, gc=False):
    label: str
    blocks: list[Block]


class Rule(Struct, gc=False):
    pass


class PageStart(Struct, gc=False):
    """Where a numbered page of a PDF begins, kept so that text can be cited."""

    number: int


class Verbatim(Struct, gc=False):
    """A stretch of a markdown, text or JSON file, which passes through with its layout."""

    source: str
    plain_text: str
    # Set when the stretch is one markdown heading, so that such files have sections too.
    heading: Heading | None = None
    # What the stretch means, where it is markdown: the source of its links, code and HTML.
    blocks: list[Block] = []


Block: TypeAlias = (
    Heading
    | Paragraph
    | Code
    | Math
    | ItemList
    | Quote
    | Table
    | Footnote
    | Rule
    | PageStart
    | Verbatim
)
