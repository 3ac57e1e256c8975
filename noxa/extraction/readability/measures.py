"""Statistics of subtrees, each computed once from those of its children."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Generic, TypeVar

from msgspec import Struct

from noxa.extraction.html.parsing import Element
from noxa.extraction.readability.tree import DISCARDED

T = TypeVar("T")

_OTHER_COMMAS = re.compile("[\u060c\u2e32\u2e34\u2e41\ufe10\ufe11\ufe50\uff0c]")
# A link within the page is more often a footnote or a heading's anchor than navigation.
_FRAGMENT_LINK_WEIGHT = 0.3


class SubtreeCache(dict[Element, T], Generic[T]):
    """Maps an element to `measure(element, cache)`, which may look up the element's children."""

    def __init__(self, measure: Callable[[Element, SubtreeCache[T]], T]) -> None:
        self._measure = measure

    def __missing__(self, element: Element) -> T:
        unmeasured = [element]
        for parent in unmeasured:
            unmeasured += [child for child in parent if child not in self]
        for current in reversed(unmeasured):
            self[current] = self._measure(current, self)
        return self[element]

    def forget(self, changed: Element | None) -> None:
        """Drop what is known of the element and, as they include it, of its ancestors."""
        while changed is not None and self.pop(changed, None) is not None:
            changed = changed.getparent()


class Text(Struct, gc=False):
    """An element's text, where a run of whitespace counts as one character and the ends as none."""

    length: int
    starts_with_space: bool
    ends_with_space: bool
    commas: int
    commas_of_other_scripts: int
    link_length: float

    @property
    def link_density(self) -> float:
        return self.link_length / self.length if self.length else 0.0


_NO_TEXT = Text(
    0,
    starts_with_space=False,
    ends_with_space=False,
    commas=0,
    commas_of_other_scripts=0,
    link_length=0.0,
)


def text_cache() -> SubtreeCache[Text]:
    return SubtreeCache(_measure_text)


def _measure_text(element: Element, cache: SubtreeCache[Text]) -> Text:
    if element.tag == DISCARDED:
        return _NO_TEXT
    # Each child's text is shortened to one letter, with its spaces, and the rest is added after.
    parts = [element.text or ""]
    length = commas = other_commas = 0
    link_length = 0.0
    for child in element:
        inner = cache[child]
        if inner.starts_with_space:
            parts.append(" ")
        if inner.length:
            parts.append("x " if inner.ends_with_space else "x")
            length += inner.length - 1
            commas += inner.commas
            other_commas += inner.commas_of_other_scripts
            link_length += inner.link_length
            if child.tag == "a":
                href = child.get("href", "")
                is_fragment = href.startswith("#") and len(href) > 1
                link_length += inner.length * (_FRAGMENT_LINK_WEIGHT if is_fragment else 1)
        parts.append(child.tail or "")
    text = "".join(parts)
    if not text:
        return _NO_TEXT
    if not text.isascii():
        text = text.replace("\ufeff", " ")
        other_commas += len(_OTHER_COMMAS.findall(text))
        # The thresholds are in UTF-16 units, where an emoji is two.
        length += len(text.encode("utf-16-le")) // 2 - len(text)
    length += len(" ".join(text.split()))
    commas += text.count(",")
    return Text(length, text[0].isspace(), text[-1].isspace(), commas, other_commas, link_length)
