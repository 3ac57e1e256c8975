"""What a paragraph's or a run's style means, with all that it inherits."""

from __future__ import annotations

import re
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from noxa.extraction.documents.word.markup import VALUE, W, child, is_on, number, value
from noxa.extraction.html.parsing import Element

_MAX_INHERITANCE = 20
_HEADING_NAME = re.compile(r"heading ?([1-9])")
_CODE_NAME = re.compile(r"\bcode\b|preformatted|verbatim|source text|macro")
_QUOTE_NAME = re.compile(r"quot(?:e|ation)|block text")
_LIST_NAME = re.compile(r"list (?:bullet|number|continue) ([2-5])")
_MONO_FONT = re.compile(r"mono(?!type)|courier|consol|menlo|monaco", re.I)
_SWITCHES = {
    f"{W}b": "strong",
    f"{W}i": "emphasis",
    f"{W}strike": "strike",
    f"{W}dstrike": "strike",
    f"{W}vanish": "hidden",
}
_BODY_LEVEL = 9
# In half points. A shift of one only evens out a line.
_SHIFT = re.compile(r"-?(?:[2-9]|1\d)")
_MAX_INDEX_SIZE = 20


class Style(Struct):
    role: Literal["body", "title", "code", "quote"] = "body"
    heading_level: int | None = None
    list_id: str | None = None
    list_level: int | None = None
    # Word's "List Bullet 2" is a list of its own that only looks nested.
    list_depth: int = 0
    # The fields of Look that it sets, and "hidden".
    traits: dict[str, bool] = {}

    def overridden(self, properties: Element | None) -> Style:
        """This style under the properties of a paragraph, or of a style based on it."""
        style = self
        if (level := number(properties, "outlineLvl")) is not None:
            style = replace(style, heading_level=level + 1 if level < _BODY_LEVEL else None)
        if (numbering := child(properties, "numPr")) is not None:
            style = replace(style, list_id=value(numbering, "numId") or style.list_id)
            if (level := number(numbering, "ilvl")) is not None:
                style.list_level = level
        return style


def read_traits(properties: Element | None) -> dict[str, bool]:
    traits: dict[str, bool] = {}
    for setting in () if properties is None else properties:
        tag = setting.tag
        if tag in _SWITCHES:
            name = _SWITCHES[str(tag)]
            traits[name] = is_on(setting) or traits.get(name, False)
        elif tag == f"{W}vertAlign":
            traits.update(
                (name, setting.get(VALUE) == name) for name in ("superscript", "subscript")
            )
        elif tag == f"{W}rFonts" and (font := setting.get(f"{W}ascii")):
            traits["code"] = bool(_MONO_FONT.search(font))
    return traits


def shifted_traits(properties: Element | None) -> dict[str, bool]:
    """An index may be made by hand, of small type that is raised or lowered."""
    shift = value(properties, "position") or ""
    if not _SHIFT.fullmatch(shift) or not 0 < (number(properties, "sz") or 0) <= _MAX_INDEX_SIZE:
        return {}
    return {"subscript" if shift.startswith("-") else "superscript": True}


class Styles:
    def __init__(self, root: Element | None) -> None:
        found = () if root is None else root.iterchildren(f"{W}style")
        self._elements = {element.get(f"{W}styleId"): element for element in found}
        self._styles: dict[str | None, Style] = {None: Style()}

    def get(self, style_id: str | None, depth: int = 0) -> Style:
        if style_id not in self._styles:
            element = self._elements.get(style_id)
            base = value(element, "basedOn") if depth < _MAX_INHERITANCE else None
            name = (value(element, "name") or style_id or "").lower()
            self._styles[style_id] = _derived(self.get(base, depth + 1), name, element)
        return self._styles[style_id]


def _derived(base: Style, name: str, element: Element | None) -> Style:
    style = replace(base.overridden(child(element, "pPr")))
    style.traits = base.traits | read_traits(child(element, "rPr"))
    # Built-in styles are stored under their English names in every language.
    if heading := _HEADING_NAME.fullmatch(name):
        style.role, style.heading_level = "body", int(heading[1])
    elif name == "title":
        style.role = "title"
    elif name == "subtitle":
        style.role, style.heading_level = "body", None
    elif _CODE_NAME.search(name):
        style.role, style.traits["code"] = "code", True
    elif _QUOTE_NAME.search(name):
        style.role = "quote"
    elif nested := _LIST_NAME.fullmatch(name):
        style.list_depth = int(nested[1]) - 1
    return style
