"""What stands inside one paragraph: text, links, fields, notes, pictures and equations."""

from __future__ import annotations

import re
from collections.abc import Callable

from msgspec import Struct

from noxa.core.text import one_line
from noxa.extraction.documents.package import R, Relationship
from noxa.extraction.documents.spans import Look, Span
from noxa.extraction.documents.word.equations import equation_tex
from noxa.extraction.documents.word.markup import M, W, child, contents, is_on, value
from noxa.extraction.documents.word.styles import Styles, read_traits, shifted_traits
from noxa.extraction.documents.word.symbols import symbol_character
from noxa.extraction.html.parsing import Element
from noxa.extraction.html.urls import UrlResolver, is_safe
from noxa.extraction.nodes import FootnoteReference, Inline, InlineMath, Picture
from noxa.extraction.structure.line import BREAK

_RUN, _TEXT, _RUN_PROPERTIES = f"{W}r", f"{W}t", f"{W}rPr"
_CHARACTERS: dict[object, Inline] = {
    f"{W}tab": "\t",
    f"{W}ptab": "\t",
    f"{W}br": BREAK,
    f"{W}cr": BREAK,
    f"{W}noBreakHyphen": "-",
}
_NOTES: dict[object, str] = {f"{W}footnoteReference": "footnote", f"{W}endnoteReference": "endnote"}
_GRAPHICS = frozenset((f"{W}drawing", f"{W}pict", f"{W}object"))
_LINK_FIELD = re.compile(
    r'\s*HYPERLINK\s+"?([^"\s\\][^"]*?)"?(?:\s+\\l\s+"([^"]*)")?(?:\s+\\.*|\s*)', re.S
)
_WINGDINGS = {0xFC: "✓", 0xFB: "✗", 0xFE: "☑", 0xFD: "☒", 0xA8: "☐", 0x6F: "☐", 0xE0: "→"}
_MAX_NESTED_FIELDS = 20
_MAX_INDEX_LENGTH = 4
_PLAIN = Look()


class _Field(Struct):
    instruction: str = ""
    # Past the instruction, and in the text that Word last made of it.
    is_showing: bool = False
    href: str | None = None


class RunReader:
    """Reads the paragraphs of one part in order, since a field may span several."""

    def __init__(
        self,
        styles: Styles,
        relationships: dict[str, Relationship],
        resolver: UrlResolver,
        label_note: Callable[[str, str], str | None],
    ) -> None:
        self._styles = styles
        self._relationships = relationships
        self._resolver = resolver
        self._label_note = label_note
        self._fields: list[_Field] = []
        self._inherited: dict[str, bool] = {}
        # The text boxes that were anchored in what has been read.
        self.text_boxes: list[Element] = []

    def paragraph(self, element: Element) -> list[Span]:
        """Of its style only hiding counts: bold or italic throughout is no emphasis."""
        style = self._styles.get(value(child(element, "pPr"), "pStyle"))
        self._inherited = {"hidden": True} if style.traits.get("hidden") else {}
        return self._spans(element)

    def _spans(self, parent: Element, href: str | None = None) -> list[Span]:
        spans: list[Span] = []
        for element in contents(parent):
            tag = element.tag
            if tag == _RUN:
                spans += self._run(element, href)
            elif tag == f"{W}hyperlink":
                link = self._relationships.get(element.get(f"{R}id", ""))
                spans += self._spans(
                    element, link and self._href(link.target, element.get(f"{W}anchor"))
                )
            elif tag == f"{W}fldSimple":
                spans += self._spans(
                    element, self._field_href(element.get(f"{W}instr", "")) or href
                )
            elif tag in (f"{M}oMath", f"{M}oMathPara"):
                formulas = filter(None, map(equation_tex, element.iter(f"{M}oMath")))
                spans += [(InlineMath(tex), _PLAIN) for tex in formulas]
        return spans

    def _run(self, run: Element, href: str | None) -> list[Span]:
        traits = dict(self._inherited)
        pieces: list[Inline] = []
        for element in contents(run):
            tag = element.tag
            if tag == _TEXT:
                pieces.append(element.text or "")
            elif tag == _RUN_PROPERTIES:
                traits |= self._styles.get(value(element, "rStyle")).traits | read_traits(element)
                if len(run.findtext(_TEXT) or "") <= _MAX_INDEX_LENGTH:
                    traits |= shifted_traits(element)
            elif not traits.get("hidden") or tag in (f"{W}fldChar", f"{W}instrText"):
                pieces += self._special(element)
        if self._fields:
            if not all(field.is_showing for field in self._fields[-_MAX_NESTED_FIELDS:]):
                return [(piece, _PLAIN) for piece in pieces if piece in ("☐", "☒")]
            href = href or self._fields[-1].href
        if traits.pop("hidden", False):
            return []
        look = Look(href, **traits) if traits or href else _PLAIN
        return [(piece, _PLAIN if type(piece) is FootnoteReference else look) for piece in pieces]

    def _special(self, element: Element) -> list[Inline]:
        tag = element.tag
        if tag in _CHARACTERS:
            return [_CHARACTERS[tag]]
        if tag in _NOTES:
            label = self._label_note(_NOTES[tag], element.get(f"{W}id", ""))
            return [FootnoteReference(label)] if label else []
        if tag in _GRAPHICS:
            return self._graphic(element)
        if tag == f"{W}fldChar":
            return self._field_mark(element)
        if tag == f"{W}instrText" and self._fields:
            self._fields[-1].instruction += element.text or ""
        elif tag == f"{W}sym":
            return [_symbol(element)]
        elif tag == f"{W}ruby" and (base := child(element, "rubyBase")) is not None:
            return [content for content, _ in self._spans(base)]
        return []

    def _field_mark(self, mark: Element) -> list[Inline]:
        kind = mark.get(f"{W}fldCharType")
        if kind == "begin":
            self._fields.append(_Field())
            if (box := child(child(mark, "ffData"), "checkBox")) is not None:
                state = child(box, "checked")
                return ["☒" if is_on(child(box, "default") if state is None else state) else "☐"]
        elif self._fields and kind == "separate":
            field = self._fields[-1]
            field.is_showing, field.href = True, self._field_href(field.instruction)
        elif self._fields:
            self._fields.pop()
        return []

    def _field_href(self, instruction: str) -> str | None:
        link = _LINK_FIELD.fullmatch(instruction[:4096])
        return self._href(link[1], link[2]) if link else None

    def _href(self, address: str, anchor: str | None = None) -> str | None:
        href = self._resolver.resolve(f"{address}#{anchor}" if anchor else address)
        return href if href and is_safe(href) else None

    def _graphic(self, graphic: Element) -> list[Inline]:
        """A picture inside the file has no address, so it is kept only for its description."""
        boxes = list(graphic.iter(f"{W}txbxContent"))
        if boxes:
            outer = next(graphic.iterancestors(f"{W}txbxContent"), None)
            self.text_boxes += [
                box for box in boxes if next(box.iterancestors(f"{W}txbxContent"), None) is outer
            ]
            return []
        properties, image = graphic.find(".//{*}docPr"), graphic.find(".//{*}blip")
        alt = "" if properties is None else properties.get("descr") or properties.get("title", "")
        key = "" if image is None else image.get(f"{R}embed") or image.get(f"{R}link", "")
        target = self._relationships[key].target if key in self._relationships else ""
        if target.startswith(("http://", "https://")) or (target and alt and is_safe(target)):
            return [Picture(target, one_line(alt))]
        return [alt]


def _symbol(element: Element) -> str:
    code, font = int(element.get(f"{W}char", "20"), 16), element.get(f"{W}font", "")
    if font == "Symbol":
        return symbol_character(code & 0xFF)
    if font.startswith(("Wingdings", "Webdings")):
        return _WINGDINGS.get(code & 0xFF, "•")
    return chr(code)
