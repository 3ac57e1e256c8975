"""A DOCX file to a Document, as it reads with all tracked changes accepted."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import groupby

from noxa.core.limits import MAX_STREAMED_ELEMENTS
from noxa.core.source import Source
from noxa.core.text import without_controls
from noxa.extraction.bounds import check_count
from noxa.extraction.documents.document import Document
from noxa.extraction.documents.lists import ListBuilder
from noxa.extraction.documents.package import Package
from noxa.extraction.documents.parts import GrowingTree
from noxa.extraction.documents.spans import Span, first_heading, styled_line
from noxa.extraction.documents.word.markup import M, W, child, contents, value
from noxa.extraction.documents.word.numbering import Marker, Numbering
from noxa.extraction.documents.word.runs import RunReader
from noxa.extraction.documents.word.styles import Style, Styles
from noxa.extraction.documents.word.tables import read_table
from noxa.extraction.html.parsing import Element
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.nodes import (
    Block,
    Code,
    Footnote,
    Heading,
    Inline,
    InlineMath,
    Math,
    Paragraph,
    Quote,
)
from noxa.extraction.structure.line import BREAK

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

# Things whose text lies in other parts, in other formats.
_UNREAD = {"altChunk": "embedded documents", "relIds": "SmartArt", "chart": "charts"}


def read_docx(source: Source) -> Document:
    assert isinstance(source.body, bytes)
    package = Package(source.body)
    main = package.main_part
    # No element takes fewer than four bytes.
    if package.size_of(main) > 4 * MAX_STREAMED_ELEMENTS:
        check_count(package.open(main).count_elements(), MAX_STREAMED_ELEMENTS, "elements")
    tree = GrowingTree(package.open(main), [f"{W}body", *(f"{{*}}{name}" for name in _UNREAD)])
    file = _File(package, UrlResolver(source.url, len(source.body)))
    body = tree.find("body")
    blocks = [] if body is None else file.story(main).body(body, tree)
    blocks += file.notes()
    metadata = package.metadata()
    metadata.title = metadata.title or first_heading(blocks)
    unread = [what for name, what in _UNREAD.items() if tree.find(name) is not None]
    warning = f"The text of its {' and '.join(unread)} is not read." if unread else None
    return Document(blocks, metadata, MEDIA_TYPE, warning)


class _File:
    """What all parts of the file share."""

    def __init__(self, package: Package, resolver: UrlResolver) -> None:
        self._package, self._resolver = package, resolver
        self.budget = resolver.budget
        main = package.main_part
        self.styles = Styles(package.related_xml(main, "styles"))
        self.numbering = Numbering(package.related_xml(main, "numbering"))
        # Under a title, the headings move down a level.
        self.has_title = False
        self._stories: dict[str, _Story] = {}
        self._notes: dict[tuple[str, str | None], tuple[str, Element]] = {}
        self._cited: list[tuple[str, Element]] = []
        self._labels: dict[tuple[str, str], str] = {}
        for kind in ("footnote", "endnote"):
            if (part := package.related(main, f"{kind}s")) and package.has(part):
                self._notes |= {(kind, n.get(f"{W}id")): (part, n) for n in package.xml(part)}

    def story(self, part: str) -> _Story:
        if part not in self._stories:
            links = self._package.relationships(part)
            runs = RunReader(self.styles, links, self._resolver, self._label_note)
            self._stories[part] = _Story(self, runs)
        return self._stories[part]

    def notes(self) -> list[Block]:
        return [
            Footnote(str(number), self.story(part).blocks(note))
            for number, (part, note) in enumerate(self._cited, 1)
        ]

    def _label_note(self, kind: str, note_id: str) -> str | None:
        key = kind, note_id
        if key in self._notes and key not in self._labels:
            self._cited.append(self._notes[key])
            self._labels[key] = str(len(self._cited))
        return self._labels.get(key)


class _Story:
    """The text of one part: the body, or the notes."""

    def __init__(self, file: _File, runs: RunReader) -> None:
        self._file, self._runs = file, runs

    def body(self, body: Element, tree: GrowingTree) -> list[Block]:
        """Holds one paragraph or row at a time, since a tree takes ten times its markup."""

        def rows_of(table: Element) -> Iterable[Element]:
            return tree.children(table) if table.getparent() is body else table

        return self.blocks(tree.children(body, unfinished_tag=f"{W}tbl"), rows_of)

    def blocks(
        self, container: Iterable[Element], rows_of: Callable[[Element], Iterable[Element]] = iter
    ) -> list[Block]:
        builder = ListBuilder()
        spans: list[Span] = []
        for element in contents(container):
            if element.tag == f"{W}p":
                spans += self._runs.paragraph(element)
                properties = child(element, "pPr")
                mark = child(properties, "rPr")
                # Deleting the mark that ends a paragraph joins it to the next.
                if child(mark, "del") is None and child(mark, "moveFrom") is None:
                    self._add_paragraph(builder, element, properties, spans)
                    spans = []
                self._add_text_boxes(builder)
            elif element.tag == f"{W}tbl":
                for block in read_table(rows_of(element), self.blocks, self._file.budget):
                    builder.add(block)
        if line := styled_line(spans):
            builder.add(Paragraph(line))
        return _with_neighbours_joined(builder.blocks)

    def _add_text_boxes(self, builder: ListBuilder) -> None:
        boxes, self._runs.text_boxes = self._runs.text_boxes, []
        for block in (block for box in boxes for block in self.blocks(box)):
            builder.add(block)

    def _add_paragraph(
        self, builder: ListBuilder, element: Element, properties: Element | None, spans: list[Span]
    ) -> None:
        style = self._file.styles.get(value(properties, "pStyle")).overridden(properties)
        marker = self._file.numbering.next_marker(style)
        if style.role == "code" and not marker and (code := _code(spans)) is not None:
            builder.add(code)
        elif style.role == "title" or style.heading_level:
            if heading := self._heading(style, marker, spans):
                builder.add(heading)
        elif not (line := styled_line(spans)):
            return
        elif marker:
            number = marker.number if marker.is_simple else None
            labelled = line if marker.is_simple else [f"{marker.label} ", *line]
            builder.add_item(marker.level, number, [Paragraph(labelled)])
        elif child(properties, "numPr") is not None and style.list_id != "0" and builder.is_in_list:
            builder.add_to_item(style.list_level or 0, [Paragraph(line)])
        elif all(type(n) is InlineMath for n in line) and element.find(f"{M}oMathPara") is not None:
            for formula in line:
                builder.add(Math(formula.tex))  # type: ignore[union-attr]
        else:
            builder.add(Quote([Paragraph(line)]) if style.role == "quote" else Paragraph(line))

    def _heading(self, style: Style, marker: Marker | None, spans: list[Span]) -> Heading | None:
        line: list[Inline] = styled_line(
            [(text, look._replace(strong=False)) for text, look in spans]
        )
        if not line:
            return None
        if style.role == "title":
            self._file.has_title = True
            return Heading(1, line)
        level = min((style.heading_level or 1) + self._file.has_title, 6)
        return Heading(level, [f"{marker.label} ", *line] if marker and marker.label else line)


def _code(spans: list[Span]) -> Code | None:
    pieces = ["\n" if content is BREAK else content for content, _ in spans]
    texts = [piece for piece in pieces if isinstance(piece, str)]
    return Code(without_controls("".join(texts))) if len(texts) == len(pieces) else None


def _with_neighbours_joined(blocks: list[Block]) -> list[Block]:
    """Word has a paragraph for each line of a listing, and for each of a quotation's."""
    joined: list[Block] = []
    for kind, group in groupby(blocks, type):
        neighbours = list(group)
        if kind is Code:
            code = "\n".join(block.code for block in neighbours if isinstance(block, Code))
            joined += [Code(code.strip("\n"))] if code.strip() else []
        elif kind is Quote:
            joined.append(Quote([b for q in neighbours if isinstance(q, Quote) for b in q.blocks]))
        else:
            joined += neighbours
    return joined
