"""The day on which a page was first published."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from noxa.extraction.metadata.dates import find_date, machine_date, path_date, written_date
from noxa.extraction.metadata.declared import Declared
from noxa.extraction.metadata.json_ld import text_value
from noxa.extraction.metadata.surroundings import Surroundings, short_texts
from noxa.extraction.parsing import Element

_PUBLISHED_TAGS = """article:published_time datepublished og:article:published_time
og:published_time citation_publication_date citation_date parsely-pub-date sailthru.date
dc.date.issued dcterms.issued article:published article.published published_time pubdate
publishdate publish-date publish_date published-date published_date published_at publication_date
og:pubdate og:publish_date cxenseparse:recs:publishtime originalpublicationdate""".split()
_VAGUE_TAGS = (
    "date dc.date dcterms.date dcterms.created dc.date.created datecreated created".split()
)
_DATE_NAME = re.compile(
    r"(?<!up)(?<!vali)(?<!candi)date|datum|publish|posted|byline|timestamp|meta"
)
_REVISED = re.compile(r"updat|modif|edited|aktualis|geändert|mis à jour|actualiz|aggiorn", re.I)
_ABOUT_SOMETHING_ELSE = re.compile(r"joined|member since|registered|expires|deadline|until", re.I)
_ORIGINAL = re.compile(r"publish|posted|veröffentlicht|publié|publicad|pubblicat", re.I)
# A date with more text than this around it is part of a sentence.
_MAX_CONTEXT = 45


def find_published_date(
    declared: Declared, surroundings: Surroundings, path: str, language: str | None
) -> str | None:
    meta, graph = declared.meta, declared.graph
    stated = (
        *(text_value(subject.get("datePublished")) for subject in graph.subjects),
        *meta.all(*_PUBLISHED_TAGS),
        graph.text("dateCreated"),
    )
    for value in stated:
        if value and (day := machine_date(value, language)):
            return day
    if day := path_date(path):
        return day
    revised = None
    for day, is_revision in _shown_dates(declared.elements["time"], surroundings, language):
        if not is_revision:
            return day
        revised = revised or day
    vague = (machine_date(value, language) for value in meta.all(*_VAGUE_TAGS))
    return next(filter(None, vague), revised)


def _shown_dates(
    times: list[Element], surroundings: Surroundings, language: str | None
) -> Iterator[tuple[str, bool]]:
    """Dates from the most to the least plainly marked, each with whether it is a revision's."""
    for element, names in surroundings.elements:
        if element.tag in ("time", "relative-time") or _names_a_date(names):
            yield from _marked_date(element, names, language)
    previous = ""
    for line, _ in surroundings.lines:
        if (found := find_date(line, language)) and len(line) - found[2] + found[1] <= _MAX_CONTEXT:
            label = line[: found[1]] or previous[-_MAX_CONTEXT:]
            if not _ABOUT_SOMETHING_ELSE.search(label):
                yield found[0], _is_revision(label)
        previous = line
    # Far from the heading, one of many times is more likely that of another page.
    for element in times[:20]:
        names = f"{element.get('class', '')} {element.get('itemprop', '')}".lower()
        if len(times) <= 2 or "published" in names or "pubdate" in element.attrib:
            yield from _marked_date(element, names, language)


@lru_cache(maxsize=4096)
def _names_a_date(names: str) -> bool:
    return _DATE_NAME.search(names) is not None


def _marked_date(element: Element, names: str, language: str | None) -> Iterator[tuple[str, bool]]:
    stated = element.get("datetime") or element.get("content")
    if stated and (day := machine_date(stated.strip(), language)):
        label = f"{names} {_text_before(element)} {element.text or ''}"
    else:
        text = " ".join(short_texts(element))[:200]
        found = find_date(text, language)
        day = found[0] if found else written_date(element.get("title", ""), language)
        label = f"{names} {_text_before(element)} {text[: found[1]] if found else ''}"
    if day and not _ABOUT_SOMETHING_ELSE.search(label):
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
