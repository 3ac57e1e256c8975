"""Walk the styled page, and count where each colour and font is used."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

import tinycss2

from noxa.extraction.brand.cascade import Declaration, Styled
from noxa.extraction.brand.stylesheets import address_in
from noxa.extraction.brand.values import colours_in, first_font
from noxa.extraction.html.parsing import Element
from noxa.extraction.html.urls import UrlResolver

Place = Literal["logo", "button", "banner", "heading", "link", "surface", "text", "line"]

_BUTTON = re.compile(r"btn|button|\bcta")
_BANNER = re.compile(r"header|masthead|navbar|\bnav\b|hero|top-?bar")
# These wear the colours of other companies, or of a state.
_FOREIGN = re.compile(
    r"facebook|twitter|linkedin|pinterest|whatsapp|youtube|instagram|reddit|shariff|\bshare"
    r"|social-|payment|cookie|consent|onetrust|cmplz|trustpilot|\bflags?\b|hljs|\btoken\b"
    r"|alert-|error|danger|warning|success|rating|\bstars?\b"
)
_INHERITED = ("", "inherit", "unset", "currentcolor")
_HIDDEN_WEIGHT = 0.1
_HEADINGS = frozenset(("h1", "h2", "h3"))


class _Context(NamedTuple):
    colour: str | None = None
    background: str | None = None
    font: str | None = None
    place: Place = "text"
    weight: float = 1


class StyleCounts:
    def __init__(self, page: Iterable[Styled], logo: Element | None) -> None:
        self._logo = logo
        # For each colour, how many elements show it, by the kind of place.
        self.uses: dict[str, dict[Place, float]] = defaultdict(lambda: defaultdict(float))
        self.counts: Counter[str] = Counter()
        # How many characters have each colour, lie on each colour, and are in each font.
        self.text_colours: dict[str | None, float] = defaultdict(float)
        self.backgrounds: dict[str | None, float] = defaultdict(float)
        self.fonts: dict[str | None, float] = defaultdict(float)
        self.page_background: str | None = None
        self.variables: Mapping[str, str] = {}
        self.pictures: dict[Element, str] = {}
        contexts: dict[Element | None, _Context] = {None: _Context()}
        for styled in page:
            contexts[styled.element] = self._visit(styled, contexts[styled.parent])

    def _visit(self, styled: Styled, outer: _Context) -> _Context:
        element, declared = styled.element, styled.declared
        names = f"{element.get('class', '')} {element.get('id', '')}".lower()
        is_page = element.tag in ("html", "body")
        context = outer if is_page else self._placed(element, names, declared, outer)
        values = {name: declaration.value for name, declaration in declared.items()}
        if values.get("color", "").lower() not in _INHERITED:
            context = context._replace(colour=next(iter(colours_in(values["color"])), None))
        if (font := declared.get("font-family")) and font.value.lower() not in _INHERITED:
            context = context._replace(font=first_font(font.value, font.is_font_shorthand))
        fills = colours_in(f"{values.get('background', '')} {values.get('background-image', '')}")
        if fills:
            context = context._replace(background=fills[0])
        if is_page:
            self.page_background, self.variables = context.background, styled.variables
        self._note_paint(values, fills, context)
        self._note_text(element, context)
        for name in ("background", "background-image") if "logo" in names else ():
            self._note_picture(element, declared.get(name))
        return context

    def _placed(
        self, element: Element, names: str, declared: dict[str, Declaration], outer: _Context
    ) -> _Context:
        tag, place, weight = element.tag, outer.place, outer.weight
        display = declared.get("display")
        if (display and display.value == "none") or element.get("hidden") is not None:
            weight = min(weight, _HIDDEN_WEIGHT)
        if tag in ("pre", "code") or (_FOREIGN.search(names) and tag not in ("main", "article")):
            weight = min(weight, _HIDDEN_WEIGHT**2)
        if element is self._logo or place == "logo":
            place = "logo"
        elif tag == "button" or element.get("type") == "submit" or _BUTTON.search(names):
            place = "button"
        elif tag in _HEADINGS:
            place = "heading"
        elif tag == "a" and place != "button":
            place = "link"
        elif place == "text" and (tag in ("header", "nav", "footer") or _BANNER.search(names)):
            place = "banner"
        return outer._replace(place=place, weight=weight)

    def _note_paint(
        self, values: dict[str, str], fills: tuple[str, ...], context: _Context
    ) -> None:
        place = context.place
        filled: Place = "button" if place == "link" else "surface" if place == "text" else place
        for colour in fills:
            self._use(colour, filled, context.weight / len(fills))
        for name in ("fill", "stroke", "border"):
            for colour in colours_in(values.get(name, "")):
                self._use(colour, "logo" if place == "logo" else "line", context.weight)

    def _note_text(self, element: Element, context: _Context) -> None:
        pieces = [element.text, *(child.tail for child in element)]
        if length := sum(len(piece.strip()) for piece in pieces if piece):
            amount = length * context.weight
            self.fonts[context.font] += amount * (4 if context.place == "heading" else 1)
            self.backgrounds[context.background] += amount
            if context.place == "text":
                self.text_colours[context.colour] += amount
            if context.colour:
                place: Place = "link" if context.place in ("button", "banner") else context.place
                self._use(context.colour, place, context.weight)

    def _use(self, colour: str, place: Place, weight: float) -> None:
        self.uses[colour][place] += weight
        self.counts[colour] += 1

    def _note_picture(self, element: Element, declaration: Declaration | None) -> None:
        for token in tinycss2.parse_component_value_list(declaration.value) if declaration else ():
            if declaration and (address := address_in(token)):
                self.pictures[element] = UrlResolver(declaration.url).resolve(address) or ""
