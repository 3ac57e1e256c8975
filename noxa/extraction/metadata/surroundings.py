"""The elements around a page's main heading, where it shows its author and date."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import chain, islice

from lxml import etree

from noxa.extraction.characters import one_line
from noxa.extraction.parsing import Element

_ELEMENTS_AFTER = 100
_ELEMENTS_BEFORE = 15
_MAX_LINE_LENGTH = 160
_MAX_LINE_ELEMENTS = 24
_SKIPPED_TAGS = frozenset("nav noscript script select style svg template".split())
_ABOUT_OTHER_PAGES = re.compile(r"related|recommend|comment(?<![a-z]comment)(?:s|-?list)(?![\w-])")


class Surroundings:
    """Nothing is read until it is asked for: most pages declare what we need."""

    def __init__(self, root: Element, heading: Element | None) -> None:
        self._root = root
        self._heading = heading

    @cached_property
    def elements(self) -> list[tuple[Element, str]]:
        """Each element with its class and itemprop: those after the heading, then before it."""
        start = self._heading
        if start is None:
            frames = chain(self._root.iter("article", "main"), self._root.iterchildren("body"))
            return list(islice(_named(islice(frames, 1)), 3 * _ELEMENTS_AFTER))
        lineage = [start, *start.iterancestors()][:-2]
        after = chain.from_iterable(e.itersiblings() for e in lineage)
        before = chain.from_iterable(e.itersiblings(preceding=True) for e in lineage[:3])
        return [
            *islice(_named(after), _ELEMENTS_AFTER),
            *islice(_named(before), _ELEMENTS_BEFORE),
        ]

    @cached_property
    def lines(self) -> list[tuple[str, Element]]:
        """The short texts, each with the element that it starts or follows."""
        return [
            (line, element)
            for element, _ in self.elements
            for text in (element.text, element.tail)
            if text and 0 < len(line := text.strip()) <= _MAX_LINE_LENGTH
        ]

    @cached_property
    def text(self) -> str:
        """All the lines, for ruling them out with one search."""
        return "\n".join([line for line, _ in self.lines])


def _named(subtrees: Iterator[Element]) -> Iterator[tuple[Element, str]]:
    pending = [subtrees]
    while pending:
        for element in pending[-1]:
            names = _names(element.get(b"class"), element.get(b"itemprop"))
            if names is not None and element.tag not in _SKIPPED_TAGS:
                yield element, names
                if len(element):
                    pending.append(iter(element))
                    break
        else:
            pending.pop()


@lru_cache(maxsize=4096)
def _names(classes: str | None, itemprop: str | None) -> str | None:
    names = f"{classes or ''} {itemprop or ''}".lower()
    return None if _ABOUT_OTHER_PAGES.search(names) else names


def short_texts(element: Element) -> list[str]:
    """The separate texts that the element starts with."""
    texts = []
    for event, inner in islice(etree.iterwalk(element, ("start", "end")), 2 * _MAX_LINE_ELEMENTS):
        if event == "start":
            text = None if inner.tag in _SKIPPED_TAGS or inner.tag == "title" else inner.text
        else:
            text = None if inner is element else inner.tail
        if text and (line := one_line(text[: 10 * _MAX_LINE_LENGTH])):
            texts.append(line)
    return texts
