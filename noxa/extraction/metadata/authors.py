"""Who wrote a page."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from lxml import etree

from noxa.core.patterns import lazy_pattern
from noxa.extraction.html.parsing import Element
from noxa.extraction.metadata.dates import find_date
from noxa.extraction.metadata.declared import Declared
from noxa.extraction.metadata.json_ld import as_list
from noxa.extraction.metadata.surroundings import Surroundings, short_texts
from noxa.extraction.metadata.titles import Site

_AUTHOR_TAGS = """citation_author author article:author parsely-author sailthru.author dc.creator
dcterms.creator og:article:author og:author byl authors""".split()
_BY = (
    r"(?:(?:written|posted|published|words|story|text|article|created|authored|reported"
    r"|started) )?by"
    r"|(?:(?:geschrieben|verfasst|veröffentlicht|erstellt|eingestellt|gepostet"
    r"|ein (?:artikel|beitrag|kommentar)) )?von"
    r"|(?:(?:écrit|publié|rédigé) )?par|(?:(?:escrito|publicado) )?por|scritto da|geschreven door"
)
_ROLE = r"(?:about the |the )?authors?|autor(?:in|en|a)?|auteure?|autore|автор|作者|著者"
_LEAD_IN = lazy_pattern(
    rf"[\W_]*(?:(?:{_BY})(?:\s*:\s*|\s+|$)|(?:{_ROLE}|text)\s*(?:[:：]\s*|$))", re.I
)
_BYLINE = lazy_pattern(rf"(?:^|[\d|·•–—,-] )(?:(?:{_BY})(?::? |:?$)|(?:{_ROLE}) ?[:：] ?)", re.I)
# Every byline has one of these. Looking for them spares most pages the pattern.
_BYLINE_WORDS = ("by", "von", "par", "por", "scritto", "door")
_BYLINE_HINTS = (
    *(f" {word} " for word in _BYLINE_WORDS),
    "author",
    "autor",
    "auteur",
    "автор",
    "者",
)
_AFTER_NAME = lazy_pattern(
    r"\s*[|•·(]|\s@|\s[-–—/»]\s|,?\s(?:on|in|am|le|el|at|for|updated|published|posted"
    r"|last updated)(?:\s|:|$)"
)
_NOT_A_NAME = lazy_pattern(
    r"https?:|www\.|[{}<>?!=]|\S@\S|^\W*$|^[\d\W]+$|^(?:unknown|null|none|undefined|user|super user"
    r"|name|by|and|und|follow|share|home|profile|guide"
    r"|(?:topic |post |no )?author|vom|default|contributors?|published|updated|posted|on|in)\W*$"
    r"|\b(?:min(?:ute)?s? read|comments?|ago|view|read more|all posts|log ?in|sign|reviewed"
    r"|subscribe|registrieren|anmelden|(?:f|ph)otos?|by$)\b|\d:\d\d",
    re.I,
)
_ACCOUNT = lazy_pattern(r"admin(?:istrator)?|webmaster|root", re.I)
_PROFILE_PATH = lazy_pattern(r"/(?:authors?|autor(?:en|in)?|auteurs?|writers?|contributors?)/[^/]")
_MEMBER_PATH = lazy_pattern(r"/(?:u|users?|members?|profiles?)/[^/]|member(?:list)?\.php\?\w")
_JOINER = lazy_pattern(r",|and|und|et|y|&|, and")
_AUTHOR_LINKS = etree.XPath("descendant::a/@rel[.='author']/..")
_MAX_NAME_LENGTH = 100
_MAX_NAME_WORDS = 6


def find_author(
    declared: Declared, surroundings: Surroundings, site: Site, *, is_dated: bool
) -> str | None:
    """Several authors are joined by commas. The site's own name counts only if no other does."""
    house = None
    for group in _candidates(declared, surroundings, is_dated):
        names = list(dict.fromkeys(filter(None, map(_name_in, group))))
        if people := [n for n in names if not site.is_named(n) and not _ACCOUNT.fullmatch(n)]:
            return ", ".join(people)
        house = house or ", ".join(names)
    return house or None


def _candidates(
    declared: Declared, surroundings: Surroundings, is_dated: bool
) -> Iterator[Iterable[str | None]]:
    graph, meta = declared.graph, declared.meta
    for subject in graph.subjects:
        yield map(graph.name_of, as_list(subject.get("author") or subject.get("creator")))
    for tag in meta.present(_AUTHOR_TAGS):
        yield map(_given_name_first, meta.all(tag)) if tag == "citation_author" else meta.all(tag)
    if (meta.first("twitter:label1") or "").lower() in ("written by", "verfasst von", "écrit par"):
        yield meta.all("twitter:data1")
    for element, marks in surroundings.marked:
        if marks.is_author or (marks.is_link and _links_to_author(element)):
            yield _names_shown(short_texts(_narrowed(element)))
    yield from _bylines(surroundings)
    # On a page that is no post, such links lead to reviewers or to the reader's own account.
    if not is_dated:
        return
    for element, marks in surroundings.marked:
        if marks.is_link and _MEMBER_PATH.search(element.get("href", "")):
            yield _names_shown(short_texts(element))
    for link in _AUTHOR_LINKS(declared.root)[:1]:
        yield _names_shown(short_texts(link))


def _bylines(surroundings: Surroundings) -> Iterator[list[str]]:
    """The names after words such as "by"."""
    words = surroundings.text.lower().replace(":", " ")
    lines = surroundings.lines
    hinted = {
        position
        for hint in filter(words.__contains__, _BYLINE_HINTS)
        for position, line in enumerate(words.split("\0"))
        if hint in line
    }
    for position in sorted(hinted):
        if lead_in := _BYLINE.search(line := lines[position]):
            texts = list(filter(None, [line[lead_in.end() :], *lines[position + 1 : position + 6]]))
            if texts and _reads_as_byline(texts[0], surroundings.owner(position)):
                yield _names_shown(texts)


def _links_to_author(link: Element) -> bool:
    return "author" in link.get(b"rel", "") or bool(_PROFILE_PATH.search(link.get(b"href", "")))


def _narrowed(byline: Element) -> Element:
    """The part of a byline that is marked as the name, if there is just one."""
    if not len(byline):
        return byline
    named = [
        inner
        for inner in islice(byline.iterdescendants(), 30)
        if inner.get("itemprop") == "name" or "name" in inner.get("class", "").lower()
    ]
    return named[0] if len(named) == 1 else byline


def _names_shown(texts: list[str]) -> list[str]:
    """The first of the texts that could be a name, and those that an "and" joins to it."""
    for position, text in enumerate(texts[:4]):
        if name := _shown_name(text):
            names = [name]
            rest = texts[position + 1 :]
            for joiner, following in zip(rest[::2], rest[1::2], strict=False):
                if not _JOINER.fullmatch(joiner) or not (name := _shown_name(following)):
                    break
                names.append(name)
            return names
    return []


def _shown_name(text: str) -> str | None:
    name = _name_in(text)
    # Two capitals are the initials in an avatar.
    if not name or len(name) < 2 or (len(name) == 2 and name.isupper()) or name.endswith(":"):
        return None
    words = name.split()
    lower_case = sum(word.islower() for word in words)
    is_sentence = len(words) > 2 and 2 * lower_case > len(words)
    return None if is_sentence or len(words) > _MAX_NAME_WORDS + 3 * name.count(",") else name


def _reads_as_byline(after_lead_in: str, element: Element) -> bool:
    """Phrases such as "by default" and "By Industry" start like a byline."""
    name = _shown_name(after_lead_in)
    if not name or element.tag in ("h2", "h3", "button", "label", "figcaption"):
        return False
    is_separate = after_lead_in not in (element.text or "") + (element.tail or "")
    if name[0].islower() or " " not in name:
        return is_separate and " " not in name and element.tag not in ("p", "code", "li")
    return not name.endswith(".") or is_separate


def _given_name_first(name: str) -> str:
    family, _, given = name.partition(", ")
    return f"{given} {family}".strip()


def _name_in(text: str | None) -> str | None:
    if not text or len(text) > 3 * _MAX_NAME_LENGTH:
        return None
    if lead_in := _LEAD_IN.match(text):
        text = text[lead_in.end() :]
    if dated := find_date(text):
        text = text[: dated[1]]
    name = _AFTER_NAME.split(text, maxsplit=1)[0].strip(" ,;|/–—-")
    return name if len(name) <= _MAX_NAME_LENGTH and not _NOT_A_NAME.search(name) else None
