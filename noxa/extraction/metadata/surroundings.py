"""The elements around a page's main heading, where it shows its author and date."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import chain, islice
from operator import attrgetter
from typing import Any, NamedTuple

from lxml import etree

from noxa.core.patterns import lazy_pattern
from noxa.core.text import one_line
from noxa.extraction.html.parsing import Element

_ELEMENTS_AFTER = 100
_ELEMENTS_BEFORE = 15
_MAX_LINE_LENGTH = 160
_MAX_LINE_ELEMENTS = 24
_SKIPPED_TAGS = frozenset("nav noscript script select style svg template".split())
# The dates and names in a listing are examples.
_CODE_TAGS = frozenset({"code", "pre"})
_TIME_TAGS = frozenset({"time", "relative-time"})

_ABOUT_OTHER_PAGES = lazy_pattern(
    r"related|recommend|comment(?<![a-z]comment)(?:s|-?list)(?![\w-])"
)
_DATE_NAME = lazy_pattern(
    r"date(?<!update)(?<!validate)(?<!candidate)|datum|publish|posted|byline|timestamp|meta"
)
_AUTHOR_NAME = lazy_pattern(
    r"author(?!i[tz])|byline|by-line|(?<![a-z])autor|auteur|writer|user-?name"
)
_NOT_THE_NAME = lazy_pattern(r"comment|avatar|image|photo|bio|desc|date|role|job|label|social")
# Most names match none of the above, which one search for plain words shows.
_ANY_MARK = lazy_pattern("aut|by|comme|dat[eu]|meta|posted|publish|related|timest|user|writer")


class Marks(NamedTuple):
    """What an element's tag, class and itemprop say that it is."""

    is_date: bool = False
    is_author: bool = False
    is_link: bool = False


_FOREIGN, _CODE, _LINK = Marks(), Marks(), Marks(is_link=True)


class Surroundings:
    """Nothing is read until it is asked for: many pages declare all that we need."""

    def __init__(self, root: Element, heading: Element | None) -> None:
        self._root = root
        self._heading = heading

    @cached_property
    def _walk(self) -> _Walk:
        """What follows the heading, then what precedes it; or else the start of the content."""
        walk, start = _Walk(), self._heading
        if start is None:
            frames = chain(self._root.iter("article", "main"), self._root.iterchildren("body"))
            walk.visit(islice(frames, 1), 3 * _ELEMENTS_AFTER)
            return walk
        lineage = [start, *start.iterancestors()][:-2]
        walk.visit(chain.from_iterable(e.itersiblings() for e in lineage), _ELEMENTS_AFTER)
        before = chain.from_iterable(e.itersiblings(preceding=True) for e in lineage[:3])
        walk.visit(before, _ELEMENTS_BEFORE)
        return walk

    @property
    def marked(self) -> list[tuple[Element, Marks]]:
        return self._walk.marked

    @cached_property
    def lines(self) -> list[str]:
        return _lines(self._walk.elements)

    @cached_property
    def text(self) -> str:
        """All the lines, each between spaces and parted by NUL, for searching them at once."""
        return " " + " \0 ".join(self.lines) + " "

    def owner(self, position: int) -> Element:
        """The element that the line at this position starts or follows."""
        owners = (element for element in self._walk.elements for _ in _lines([element]))
        return next(islice(owners, position, None))


class _Walk:
    def __init__(self) -> None:
        self.elements: list[Element] = []
        self.marked: list[tuple[Element, Marks]] = []

    def visit(self, siblings: Iterable[Element], budget: int) -> int:
        """Take in these elements and those inside them, and return what is left of the budget."""
        element: Any
        for element in siblings:
            marks = _marks(element.tag, element.get(b"class"), element.get(b"itemprop"))
            if marks is _FOREIGN:
                continue
            budget -= 1
            if marks is not _CODE:
                self.elements.append(element)
                if marks:
                    self.marked.append((element, marks))
                if budget and len(element):
                    budget = self.visit(element, budget)
            if not budget:
                break
        return budget


@lru_cache(maxsize=8192)
def _marks(tag: str, classes: str | None, itemprop: str | None) -> Marks | None:
    if tag in _SKIPPED_TAGS:
        return _FOREIGN
    if tag in _CODE_TAGS:
        return _CODE
    names = f"{classes or ''} {itemprop or ''}".lower()
    if tag not in _TIME_TAGS and not _ANY_MARK.search(names):
        return _LINK if tag == "a" else None
    if _ABOUT_OTHER_PAGES.search(names):
        return _FOREIGN
    authors = filter(_AUTHOR_NAME.search, names.split()[:6])
    return Marks(
        is_date=tag in _TIME_TAGS or bool(_DATE_NAME.search(names)),
        is_author=not all(map(_NOT_THE_NAME.search, authors)),
        is_link=tag == "a",
    )


def _lines(elements: list[Element]) -> list[str]:
    texts = filter(None, chain.from_iterable(map(attrgetter("text", "tail"), elements)))
    return [line for line in filter(None, map(str.strip, texts)) if len(line) <= _MAX_LINE_LENGTH]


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
