"""The title of a page, without the name of its site."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import filterfalse, islice

from noxa.core.patterns import lazy_pattern
from noxa.core.scripts import IDEOGRAPHS
from noxa.core.sites import bare_host
from noxa.core.text import one_line
from noxa.extraction.html.parsing import Element
from noxa.extraction.metadata.declared import Declared

_SEPARATOR = lazy_pattern(r" (?:[-|–—·•»«›>/~]|::|--|//|\|\|) |\| | \||｜")
_WORD = lazy_pattern(rf"[{IDEOGRAPHS}]|[^\W_]+")
_ASCII_WORD = lazy_pattern("[a-z0-9]+")
_NOT_ALPHANUMERIC = lazy_pattern(r"[\W_]+")
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())
_SILENT_TAGS = ("script", "style", "svg", "button", "noscript", "template", "time")
_PERMALINK_MARKS = frozenset("¶#§🔗")
_MAX_HEADINGS = 8
_MAX_TITLE_LENGTH = 300
_MAX_SITE_NAME_LENGTH = 60
_MIN_AGREEMENT = 0.4


def squeezed(name: str) -> str:
    """A name as it would stand in a host name, for comparing it with others."""
    if name.isascii():
        return name.encode().translate(None, _ASCII_MARKS).decode().lower()
    return _NOT_ALPHANUMERIC.sub("", name.lower())


class Site:
    """Recognises the name of the site, which titles and bylines often give instead of their own."""

    def __init__(self, name: str | None, host: str) -> None:
        labels = bare_host(host).split(".")
        self._names = {squeezed(name or ""), squeezed("".join(labels)), *map(squeezed, labels[:-1])}
        self._names.discard("")

    def is_named(self, text: str) -> bool:
        if len(text) > _MAX_SITE_NAME_LENGTH:
            return False
        name = squeezed(text)
        return name in self._names or name.removeprefix("the") in self._names

    def is_mentioned(self, text: str) -> bool:
        name = squeezed(text)
        return any(
            known == name or (len(known) > 3 and known in name and len(name) < len(known) + 20)
            for known in self._names
        )


@lru_cache(maxsize=256)
def site_of(name: str | None, host: str) -> Site:
    return Site(name, host)


def find_title(declared: Declared, site: Site) -> tuple[str | None, Element | None]:
    """The title, and the heading that shows it or else the first that might."""
    meta = declared.meta
    stated = [
        meta.first("citation_title"),
        meta.first("og:title"),
        declared.graph.text("headline"),
        meta.first("twitter:title", "dc.title", "dcterms.title"),
        declared.title,
    ]
    titles = dict.fromkeys([_without_site(title, site) for title in dict.fromkeys(stated) if title])
    own_titles = list(filterfalse(site.is_named, titles))
    vocabularies = list(map(_words, own_titles))
    # A heading that repeats the end of "Chapter - Book" names the whole and not this page.
    *parts, whole = _SEPARATOR.split(declared.title or "")
    headings = list(_headings(declared.elements["h1"], site))
    if parts and len(headings) > 1:
        headings = [heading for heading in headings if heading[0] != whole] or headings
    if parts and parts[0] not in titles and not site.is_named(parts[0]):
        vocabularies.append(_words(parts[0]))
    agreement, text, heading = _closest(headings, vocabularies)
    if heading is not None and (agreement >= _MIN_AGREEMENT or not vocabularies):
        return text, heading
    agreement, text, lower = _closest(_headings(declared.elements["h2"], site), vocabularies)
    if agreement > 0.9:
        return text, lower
    if heading is None:
        # Some blog software gives a post's title a third-level heading.
        agreement, _, lowest = _closest(_headings(declared.root.iter("h3"), site), vocabularies)
        heading = lowest if agreement > 0.9 else None
    return next(iter(own_titles or titles), None), heading


def site_in_title(title: str | None, site: Site) -> str | None:
    parts = _SEPARATOR.split(title or "")
    name = next(filter(site.is_named, (parts[-1], parts[0])), None)
    return name and name.strip()


def _without_site(title: str, site: Site) -> str:
    marks = list(_SEPARATOR.finditer(title))
    if not marks:
        return title
    first, last = marks[0], marks[-1]
    if site.is_mentioned(title[last.end() :]) and not site.is_named(title[: first.start()]):
        title = title[: last.start()]
    elif site.is_named(title[: first.start()]):
        title = title[first.end() :]
    # What follows a bar is a section or a slogan. A dash may be part of the title.
    parts = title.split(" | ")
    return (parts[0] if 2 * len(parts[0]) >= max(map(len, parts)) else max(parts, key=len)).strip()


def _headings(elements: Iterable[Element], site: Site) -> Iterator[tuple[str, Element]]:
    for heading in islice(elements, _MAX_HEADINGS):
        text = shown_text(heading)
        if 0 < len(text) <= _MAX_TITLE_LENGTH and not site.is_named(text):
            yield text, heading


def _closest(
    headings: Iterable[tuple[str, Element]], vocabularies: list[set[str]]
) -> tuple[float, str | None, Element | None]:
    best: tuple[float, str | None, Element | None] = (-1.0, None, None)
    for text, heading in headings:
        words, agreement = _words(text), 0.0
        for other in vocabularies:
            agreement = max(agreement, 2 * len(words & other) / (len(words) + len(other) or 1))
        if agreement > best[0]:
            best = (agreement, text, heading)
        if agreement == 1:
            break
    return best


def _words(text: str) -> set[str]:
    return set((_ASCII_WORD if text.isascii() else _WORD).findall(text.lower()))


def shown_text(element: Element) -> str:
    if not len(element):
        return one_line(element.text or "")
    return one_line(_text_with_breaks(element))


def _text_with_breaks(element: Element) -> str:
    parts = [element.text or ""]
    for child in element:
        if child.tag in ("br", "div", "p"):
            parts.append(f" {_text_with_breaks(child)} ")
        elif child.tag not in _SILENT_TAGS and (child.text or "").strip() not in _PERMALINK_MARKS:
            parts.append(_text_with_breaks(child))
        parts.append(child.tail or "")
    return "".join(parts)
