"""The day on which a page was first published."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from datetime import date

from noxa.core.patterns import lazy_pattern
from noxa.extraction.html.parsing import Element
from noxa.extraction.metadata.dates import DATE_HINT, find_date, machine_date, path_date
from noxa.extraction.metadata.declared import Declared
from noxa.extraction.metadata.json_ld import text_value
from noxa.extraction.metadata.surroundings import Surroundings, short_texts

_PUBLISHED_TAGS = """datepublished og:article:published_time
og:published_time citation_publication_date citation_date parsely-pub-date sailthru.date
dc.date.issued dcterms.issued article:published article.published published_time pubdate
publishdate publish-date publish_date published-date published_date published_at publication_date
og:pubdate og:publish_date cxenseparse:recs:publishtime originalpublicationdate""".split()
_VAGUE_TAGS = (
    "date dc.date dcterms.date dcterms.created dc.date.created datecreated created".split()
)
_REVISED_TAGS = ("article:modified_time", "datemodified", "og:updated_time", "dcterms.modified")
_IN_SCRIPT = lazy_pattern(
    r"""ublish(?:ed)?_?(?:[dD]ate|[aA]t|[tT]ime)?\\?["']\s?:\s?\\?["'](\d{4}-\d\d-\d\d)"""
)
_REVISED = lazy_pattern(r"updat|modif|edited|aktualis|geändert|mis à jour|actualiz|aggiorn", re.I)
_ABOUT_SOMETHING_ELSE = lazy_pattern(
    r"joined|member since|regist(?:ered|riert)|dabei seit|expires|deadline|until", re.I
)
_ORIGINAL = lazy_pattern(r"publish|posted|veröffentlicht|publié|publicad|pubblicat", re.I)
# A date with more text than this around it is part of a sentence.
_MAX_CONTEXT = 45


def find_published_date(
    declared: Declared, surroundings: Surroundings, language: str | None
) -> str | None:
    """A page that tells only when it was revised gets that day."""
    stated, in_path = _stated_date(declared, language), path_date(declared.path)
    if stated and in_path:
        # Timestamps are often in UTC, while the address has the publisher's own day.
        gap = date.fromisoformat(stated) - date.fromisoformat(in_path)
        return in_path if abs(gap.days) == 1 else stated
    if stated or in_path:
        return stated or in_path
    revised = None
    for day, is_revision in _shown_dates(declared, surroundings, language):
        if not is_revision:
            return day
        revised = revised or day
    return (
        _first_date(declared.meta.all(*_VAGUE_TAGS), language)
        or revised
        or _scripted_date(declared.elements["script"])
        or _first_date(
            [*declared.meta.all(*_REVISED_TAGS), declared.graph.text("dateModified")], language
        )
    )


def _first_date(values: Iterable[str | None], language: str | None) -> str | None:
    for value in values:
        if value and (day := machine_date(value, language)):
            return day
    return None


def _stated_date(declared: Declared, language: str | None) -> str | None:
    meta, graph = declared.meta, declared.graph
    linked = (text_value(subject.get("datePublished")) for subject in graph.subjects)
    return (
        _first_date(meta.all("article:published_time"), language)
        or _first_date(linked, language)
        or _first_date([*meta.all(*_PUBLISHED_TAGS), graph.text("dateCreated")], language)
    )


def _scripted_date(scripts: list[Element]) -> str | None:
    """Analytics and application data name the day too. Several days belong to a list of pages."""
    days = set()
    for script in scripts:
        if "ublish" in (text := script.text or ""):
            days.update(_IN_SCRIPT.findall(text))
    return machine_date(days.pop()) if len(days) == 1 else None


def _shown_dates(
    declared: Declared, surroundings: Surroundings, language: str | None
) -> Iterator[tuple[str, bool]]:
    """Dates from the most to the least plainly marked, each with whether it is a revision's."""
    for element, marks in surroundings.marked:
        if marks.is_date:
            yield from _marked_date(element, language)
    previous = ""
    for line in surroundings.lines if DATE_HINT.search(surroundings.text) else ():
        if (found := find_date(line, language)) and len(line) - found[2] + found[1] <= _MAX_CONTEXT:
            label = line[: found[1]] or previous[-_MAX_CONTEXT:]
            if not _ABOUT_SOMETHING_ELSE.search(label):
                yield found[0], _is_revision(label)
        previous = "" if found else line
    # Far from the heading, one of many times is more likely that of another page.
    times = declared.elements["time"]
    for element in times[:20] + declared.elements["abbr"][:20]:
        is_alone = element.tag == "time" and len(times) <= 2
        if is_alone or "published" in _names(element) or "pubdate" in element.attrib:
            yield from _marked_date(element, language)


def _names(element: Element) -> str:
    return f"{element.get('class', '')} {element.get('itemprop', '')}".lower()


def _marked_date(element: Element, language: str | None) -> Iterator[tuple[str, bool]]:
    stated = element.get("datetime") or element.get("content")
    if stated and (day := machine_date(stated.strip(), language)):
        lead = element.text or ""
    else:
        text = " ".join(short_texts(element))[:200]
        found = find_date(text, language)
        day = found[0] if found else machine_date(element.get("title", ""), language)
        lead = text[: found[1]] if found else ""
    if day:
        label = f"{_names(element)} {_text_before(element)} {lead}"
        if not _ABOUT_SOMETHING_ELSE.search(label):
            yield day, _is_revision(label)


def _text_before(element: Element) -> str:
    previous, parent = element.getprevious(), element.getparent()
    if previous is not None:
        text = (previous.tail or "").strip() or previous.text
    else:
        text = parent.text if parent is not None else None
    return (text or "").strip()[-_MAX_CONTEXT:]


def _is_revision(label: str) -> bool:
    return bool(_REVISED.search(label)) and not _ORIGINAL.search(label)
