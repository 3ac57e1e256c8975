"""One walk that removes what cannot be content and finds the paragraphs to score."""

from __future__ import annotations

from noxa.extraction.html.parsing import Element, text_of
from noxa.extraction.html.tags import HEADING_TAGS
from noxa.extraction.readability import hints
from noxa.extraction.readability.measures import text_cache
from noxa.extraction.readability.metadata import Stated, says_the_same
from noxa.extraction.readability.tree import (
    DISCARDED,
    Emptiness,
    is_blank,
    is_near_inside,
    is_phrasing,
    only_child,
    replace,
    sweep,
    trim_end,
)

_SCORED_TAGS = frozenset("h2 h3 h4 h5 h6 p pre section td".split())
_REMOVED_WHEN_EMPTY = HEADING_TAGS | {"div", "header", "section"}
# A <div> with none of these inside is a paragraph in all but name.
STRUCTURE_TAGS = frozenset("blockquote div dl img ol p pre table ul".split())
_MAX_BYLINE_LENGTH = 99
_MAX_UNWRAPPED_LINK_DENSITY = 0.25


class Pruner:
    """Prunes one tree. A byline that it comes across goes into `stated`, if that has none."""

    def __init__(self, stated: Stated, *, strip_unlikely: bool) -> None:
        self._stated = stated
        self._strip_unlikely = strip_unlikely
        self._title_is_removed = False
        # The walk asks about a subtree before it changes anything in it, so these stay true.
        self._emptiness = Emptiness()
        self._texts = text_cache()

    def prune(self, root: Element, body: Element) -> list[Element]:
        """Return the paragraphs in document order: none if the whole page looks like clutter."""
        if self._is_unwanted(root, "html") or self._is_unwanted(body, "body"):
            return []
        paragraphs = []
        pending = list(reversed(body))
        while pending:
            element = pending.pop()
            tag = str(element.tag)
            if self._is_unwanted(element, tag):
                element.tag = DISCARDED
                continue
            if tag == "div":
                element = self._as_paragraph_or_container(element)
            if element.tag in _SCORED_TAGS:
                paragraphs.append(element)
            if len(element):
                pending += element[::-1]
        sweep(body)
        return paragraphs

    def _is_unwanted(self, element: Element, tag: str) -> bool:
        is_clutter = False
        if items := element.items():
            attributes = dict(items)
            role = attributes.get("role")
            if hints.is_invisible(attributes):
                return True
            if role == "dialog" and attributes.get("aria-modal") == "true":
                return True
            names = f"{attributes.get('class', '')} {attributes.get('id', '')}"
            if not self._stated.byline and self._takes_byline(element, attributes, names):
                return True
            is_clutter = self._strip_unlikely and (
                role in hints.CLUTTER_ROLES
                or (
                    hints.suggests_clutter(names)
                    and tag not in ("a", "body")
                    and not is_near_inside(element, "table", "code")
                )
            )
        if tag not in _REMOVED_WHEN_EMPTY:
            return is_clutter
        return self._repeats_title(element, tag) or is_clutter or self._emptiness.is_empty(element)

    def _takes_byline(self, element: Element, attributes: dict[str, str], names: str) -> bool:
        is_marked = attributes.get("rel") == "author" or "author" in attributes.get("itemprop", "")
        if not (is_marked or hints.suggests_byline(names)):
            return False
        if not 0 < self._texts[element].length <= _MAX_BYLINE_LENGTH:
            return False
        if len(text_of(element).strip()) > _MAX_BYLINE_LENGTH:
            return False
        named = (
            inner for inner in element.iterdescendants() if "name" in inner.get("itemprop", "")
        )
        self._stated.byline = text_of(next(named, element)).strip() or None
        return True

    def _repeats_title(self, element: Element, tag: str) -> bool:
        if self._title_is_removed or tag not in ("h1", "h2"):
            return False
        self._title_is_removed = says_the_same(self._stated.title, text_of(element))
        return self._title_is_removed

    def _as_paragraph_or_container(self, div: Element) -> Element:
        _wrap_loose_text(div)
        paragraph = only_child(div, "p")
        if paragraph is not None and self._has_few_links(paragraph):
            replace(div, paragraph)
            return paragraph
        if not any(inner.tag in STRUCTURE_TAGS for inner in div.iterdescendants()):
            div.tag = "p"
        return div

    def _has_few_links(self, paragraph: Element) -> bool:
        if not len(paragraph):
            return True
        return self._texts[paragraph].link_density < _MAX_UNWRAPPED_LINK_DENSITY


def _wrap_loose_text(div: Element) -> None:
    """Put each run of text and inline elements into a paragraph."""
    block = None
    run: list[Element] = []
    for child in list(div):
        if is_phrasing(child):
            run.append(child)
        else:
            _wrap_run(div, block, run)
            block, run = child, []
    _wrap_run(div, block, run)


def _wrap_run(div: Element, block_before: Element | None, run: list[Element]) -> None:
    text = div.text if block_before is None else block_before.tail
    if not run and text is None:
        return
    if block_before is None:
        div.text = None
    else:
        block_before.tail = None
    start = 0
    while is_blank(text) and start < len(run) and run[start].tag == "br":
        text = run[start].tail
        div.remove(run[start])
        start += 1
    if is_blank(text):
        if start == len(run):
            return
        text = None
    paragraph = div.makeelement("p")
    paragraph.text = text
    if block_before is None:
        div.insert(0, paragraph)
    else:
        block_before.addnext(paragraph)
    paragraph.extend(run[start:])
    trim_end(paragraph)
