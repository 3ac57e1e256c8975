"""The title of a page, without the name of its site."""

from __future__ import annotations

import re
from itertools import islice

from noxa.extraction.characters import one_line
from noxa.extraction.metadata.declared import Declared
from noxa.extraction.parsing import Element

_SEPARATOR = re.compile(r" (?:[-|–—·•»«›>/~]|::|--|//|\|\|) |\| | \||｜")
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_]+")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_SILENT_TAGS = ("script", "style", "svg", "button", "noscript", "template", "time")
_PERMALINK_MARKS = frozenset("¶#§🔗")
_MAX_HEADINGS = 8
_MAX_TITLE_LENGTH = 300
_MAX_SITE_NAME_LENGTH = 60
_MIN_AGREEMENT = 0.4


def squeezed(name: str) -> str:
    """A name as it would stand in a host name, for comparing it with others."""
    return _NOT_ALPHANUMERIC.sub("", name.lower())


class Site:
    """Recognises the name of the site, which titles and bylines often give instead of their own."""

    def __init__(self, name: str | None, host: str) -> None:
        labels = host.removeprefix("www.").split(".")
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
    titles = [_without_site(title, site) for title in dict.fromkeys(stated) if title]
    titles.sort(key=site.is_named)
    vocabularies = [_words(title) for title in dict.fromkeys(titles) if not site.is_named(title)]
    # A heading that repeats the end of "Chapter - Book" names the whole and not this page.
    *parts, whole = _SEPARATOR.split(declared.title or "")
    headings = _headings(declared.elements["h1"], site)
    if parts and len(headings) > 1:
        headings = [heading for heading in headings if heading[0] != whole] or headings
    if parts and not site.is_named(parts[0]):
        vocabularies.append(_words(parts[0]))
    agreement, text, heading = _closest(headings, vocabularies)
    if heading is not None and (agreement >= _MIN_AGREEMENT or not vocabularies):
        return text, heading
    agreement, text, lower = _closest(_headings(declared.elements["h2"], site), vocabularies)
    if agreement > 0.9:
        return text, lower
    if heading is None:
        # Some blog software gives a post's title a third-level heading.
        minor = _headings(list(islice(declared.root.iter("h3"), _MAX_HEADINGS)), site)
        agreement, _, lowest = _closest(minor, vocabularies)
        heading = lowest if agreement > 0.9 else None
    return titles[0] if titles else None, heading


def site_in_title(title: str | None, site: Site) -> str | None:
    parts = _SEPARATOR.split(title or "")
    return next((p.strip() for p in (parts[-1], parts[0]) if site.is_named(p)), None)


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


def _headings(elements: list[Element], site: Site) -> list[tuple[str, Element]]:
    found = [(shown_text(heading), heading) for heading in elements[:_MAX_HEADINGS]]
    return [
        (text, heading)
        for text, heading in found
        if 0 < len(text) <= _MAX_TITLE_LENGTH and not site.is_named(text)
    ]


def _closest(
    headings: list[tuple[str, Element]], vocabularies: list[set[str]]
) -> tuple[float, str | None, Element | None]:
    best: tuple[float, str | None, Element | None] = (-1.0, None, None)
    for text, heading in headings:
        words = _words(text)
        shares = (2 * len(words & other) / (len(words) + len(other) or 1) for other in vocabularies)
        if (agreement := max(shares, default=0.0)) > best[0]:
            best = (agreement, text, heading)
    return best


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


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
