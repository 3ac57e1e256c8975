"""Remove from the chosen content the forms, embeds, link lists and other things that are not it."""

from __future__ import annotations

import re

from msgspec import Struct

from noxa.extraction.html.parsing import Element, text_of
from noxa.extraction.html.tags import HEADING_TAGS
from noxa.extraction.readability import hints
from noxa.extraction.readability.images import load_lazy_images
from noxa.extraction.readability.measures import SubtreeCache, Text
from noxa.extraction.readability.options import Options
from noxa.extraction.readability.pruning import STRUCTURE_TAGS
from noxa.extraction.readability.tables import dissolve_single_cells, holds_data
from noxa.extraction.readability.tree import (
    DISCARDED,
    break_after,
    is_near_inside,
    sweep,
)

_EMBED_TAGS = frozenset({"embed", "iframe", "object"})
_LIST_TAGS = frozenset({"ol", "ul"})
_TEXT_TAGS = STRUCTURE_TAGS | {"li", "span", "td"}
_PRESENTATION = frozenset(
    """align background bgcolor border cellpadding cellspacing frame hspace rules style valign
    vspace""".split()
)
_SIZED_TAGS = frozenset({"hr", "pre", "table", "td", "th"})
_PRESENTATION_AND_SIZE = _PRESENTATION | {"height", "width"}
_FILLER = re.compile(
    r"ad|advertising|advertisement|anuncio|pub|publicité|werb|werbung|реклама|广告"
    r"|(?:loading|cargando|chargement|загрузка|正在加载)(?:…|\.\.\.)?",
    re.I,
)
_MAX_FILLER_LENGTH = 13
_MAX_SHARING_LENGTH = 499
# A block with this many commas is prose, whatever else it holds.
_PROSE_COMMAS = 10


class Makeup(Struct, gc=False):
    """What an element has below it."""

    paragraphs: int = 0
    images: int = 0
    items: int = 0
    inputs: int = 0
    embeds: int = 0
    list_length: int = 0
    heading_length: int = 0
    has_text_element: bool = False

    has_video: bool = False
    has_data_table: bool = False


class Cleaner:
    def __init__(
        self, article: Element, texts: SubtreeCache[Text], options: Options, *, weigh_names: bool
    ) -> None:
        self._article = article
        self._texts = texts
        self._makeups = SubtreeCache(self._measure_makeup)
        self._video = options.video_pattern
        self._leniency = options.link_density_modifier
        self._weigh_names = weigh_names
        self._data_tables = {table for table in article.iter("table") if holds_data(table)}
        self._sheltered: set[Element] = set()

    def clean(self, *, conditionally: bool) -> None:
        article = self._article
        _strip_presentation(article)
        load_lazy_images(article)
        self._shelter_data_tables()
        if conditionally:
            self._remove_suspicious("form", "fieldset")
        self._remove_all("object", "embed", "footer", "link", "aside")
        self._remove_sharing_buttons()
        self._remove_all("iframe", "input", "textarea", "select", "button")
        self._remove([h for h in article.iter("h1", "h2") if self._weight(h) < 0])
        if conditionally:
            self._remove_suspicious("table", "ul", "div")
        # The title is shown apart from the content, as the only first-level heading.
        for heading in article.iter("h1"):
            heading.tag = "h2"
        self._remove([p for p in article.iter("p") if self._is_empty_paragraph(p)])
        self._remove([br for br in article.iter("br") if break_after(br, "p") is not None])
        dissolve_single_cells(article)

    def _shelter_data_tables(self) -> None:
        for table in self._article.iter("table"):
            if table in self._data_tables and table not in self._sheltered:
                self._sheltered.update(table.iter("div", "fieldset", "form", "table", "ul"))

    def _discard(self, element: Element) -> None:
        element.tag = DISCARDED
        self._texts.forget(element)
        self._makeups.forget(element)

    def _remove(self, elements: list[Element]) -> None:
        for element in elements:
            self._discard(element)
        if elements:
            sweep(self._article)

    def _remove_all(self, *tags: str) -> None:
        self._remove([found for found in self._article.iter(*tags) if not self._is_video(found)])

    def _remove_sharing_buttons(self) -> None:
        self._remove(
            [
                element
                for part in self._article
                for element in part.iterdescendants()
                if hints.suggests_sharing(hints.names_of(element))
                and self._texts[element].length <= _MAX_SHARING_LENGTH
                and len(text_of(element)) <= _MAX_SHARING_LENGTH
            ]
        )

    def _remove_suspicious(self, *tags: str) -> None:
        """Inner blocks go first, and the outer ones are judged by what is left."""
        for tag in tags:
            for element in reversed(list(self._article.iterdescendants(tag))):
                if self._is_suspicious(element):
                    self._discard(element)
            sweep(self._article)

    def _is_video(self, element: Element) -> bool:
        return element.tag in _EMBED_TAGS and any(map(self._video.search, element.values()))

    def _weight(self, element: Element) -> int:
        return hints.name_weight(element) if self._weigh_names else 0

    def _is_empty_paragraph(self, paragraph: Element) -> bool:
        if self._texts[paragraph].length:
            return False
        makeup = self._makeups[paragraph]
        return not (makeup.images or makeup.embeds)

    def _is_suspicious(self, element: Element) -> bool:
        if element in self._sheltered:
            return False
        text, weight = self._texts[element], self._weight(element)
        if weight >= 0 and text.commas >= _PROSE_COMMAS:
            return False
        makeup = self._makeups[element]
        if makeup.has_data_table or is_near_inside(element, "code"):
            return False
        if weight < 0:
            return True
        if makeup.has_video:
            return False
        if 0 < text.length <= _MAX_FILLER_LENGTH and _is_filler(element):
            return True
        is_list = element.tag in _LIST_TAGS or (
            text.length > 0 and makeup.list_length / text.length > 0.9
        )
        if not self._has_odd_makeup(element, text, makeup, weight, is_list):
            return False
        return not (is_list and _is_gallery(element, makeup))

    def _has_odd_makeup(
        self, element: Element, text: Text, makeup: Makeup, weight: int, is_list: bool
    ) -> bool:
        paragraphs, images = makeup.paragraphs, makeup.images
        if makeup.inputs > paragraphs // 3 or not (images or makeup.has_text_element):
            return True
        if makeup.embeds > 1 or (makeup.embeds == 1 and text.length < 75):
            return True
        if weight >= 25:
            if text.link_density > 0.5 + self._leniency:
                return True
        elif not is_list and text.link_density > 0.2 + self._leniency:
            return True
        if not is_list and makeup.items - 100 > paragraphs:
            return True
        is_mostly_images = images > 1 and 2 * paragraphs < images
        is_stray_link = (
            not is_list
            and text.length < 25
            and text.link_length > 0
            and makeup.heading_length / text.length < 0.9
            and images not in (1, 2)
        )
        return (is_mostly_images or is_stray_link) and not is_near_inside(element, "figure")

    def _measure_makeup(self, element: Element, cache: SubtreeCache[Makeup]) -> Makeup:
        total = Makeup()
        for child in element:
            if (tag := child.tag) == DISCARDED:
                continue
            inner, length = cache[child], self._texts[child].length
            total.paragraphs += inner.paragraphs + (tag == "p")
            total.images += inner.images + (tag == "img")
            total.items += inner.items + (tag == "li")
            total.inputs += inner.inputs + (tag == "input")
            total.embeds += inner.embeds + (tag in _EMBED_TAGS)
            if length:
                total.list_length += inner.list_length + length * (tag in _LIST_TAGS)
                total.heading_length += inner.heading_length + length * (tag in HEADING_TAGS)
                total.has_text_element |= inner.has_text_element or tag in _TEXT_TAGS
            if inner.has_video or (tag in _EMBED_TAGS and self._is_video(child)):
                total.has_video = True
            if inner.has_data_table or child in self._data_tables:
                total.has_data_table = True
        return total


def _is_filler(element: Element) -> bool:
    return _FILLER.fullmatch(_remaining_text(element).strip()) is not None


def _remaining_text(element: Element) -> str:
    parts = [element.text or ""]
    for child in element:
        parts += ["" if child.tag == DISCARDED else _remaining_text(child), child.tail or ""]
    return "".join(parts)


def _is_gallery(element: Element, makeup: Makeup) -> bool:
    """A list with one image for each item, and nothing beside it."""
    return makeup.images == makeup.items and all(
        sum(inner.tag != DISCARDED for inner in child) <= 1
        for child in element
        if child.tag != DISCARDED
    )


def _strip_presentation(article: Element) -> None:
    pending = [article]
    for element in pending:
        if (tag := element.tag) == "svg":
            continue
        unwanted = _PRESENTATION_AND_SIZE if tag in _SIZED_TAGS else _PRESENTATION
        for name in unwanted.intersection(element.keys()):
            del element.attrib[name]
        pending += element
