"""The title, byline, excerpt, site name and time that a document states."""

from __future__ import annotations

import json
import re
import sys
from typing import Any

from msgspec import Struct

from noxa.extraction.html.parsing import Element, document_title, text_of
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.metadata.json_ld import ARTICLE_TYPES, Entity

_PROPERTY = re.compile(
    r"(?:article|dc|dcterm|og|twitter)\s*:\s*"
    r"(?:author|creator|description|published_time|site_name|title)"
)
_SCHEMA_ORG = re.compile(r"https?://schema\.org/?")
_CDATA = re.compile(r"^\s*<!\[CDATA\[|\]\]>\s*$")
_NAMED_REFERENCES = {"amp": "&", "apos": "'", "gt": ">", "lt": "<", "quot": '"'}
_NAMED_REFERENCE = re.compile(f"&({'|'.join(_NAMED_REFERENCES)});")
_NUMERIC_REFERENCE = re.compile(r"&#(?:x([0-9a-f]{1,16})|([0-9]{1,16}));", re.I)

_MARKS = r"|\-–—\\/>»"
_SEPARATOR = re.compile(rf"\s[{_MARKS}]\s")
_PATH_SEPARATOR = re.compile(r"\s[\\/>»]\s")
_UP_TO_FIRST_MARK = re.compile(rf"^[^{_MARKS}]*[{_MARKS}]")
_SPACES = re.compile(r"\s+")
_TOKEN = re.compile(r"\w+", re.ASCII)
_MIN_SIMILARITY = 0.75


class Stated(Struct):
    title: str
    byline: str | None
    excerpt: str | None
    site_name: str | None
    published_time: str | None


def linked_article(root: Element) -> Entity:
    """The first schema.org article in JSON-LD. Firefox reads only valid JSON, and so do we here."""
    for script in root.iter("script"):
        if script.get("type") == "application/ld+json":
            try:
                value = json.loads(_CDATA.sub("", script.text or ""))
            except (ValueError, RecursionError):
                continue
            if article := _article_in(value):
                return article
    return {}


def _article_in(value: Any) -> Entity | None:
    entity = _first_article(value) if isinstance(value, list) else value
    if not isinstance(entity, dict):
        return None
    context = entity.get("@context")
    if not _SCHEMA_ORG.fullmatch(str(context.get("@vocab") if type(context) is dict else context)):
        return None
    graph = entity.get("@graph")
    return _first_article(graph if type(graph) is list and not entity.get("@type") else [entity])


def _first_article(entities: list[Any]) -> Entity | None:
    for entity in entities:
        kind = entity.get("@type") if isinstance(entity, dict) else None
        if isinstance(kind, list):
            return None
        if isinstance(kind, str) and _is_article_type(kind):
            return entity  # type: ignore[no-any-return]
    return None


def _is_article_type(kind: str) -> bool:
    return kind.startswith("Article") or any(name in kind for name in ARTICLE_TYPES - {"Article"})


def read_stated(root: Element, linked: Entity) -> Stated:
    tags = _meta_values(root)

    def first(preferred: Any, names: str) -> str | None:
        values = [_trimmed(preferred), *map(tags.get, names.split())]
        return next((_unescape(value) for value in values if value), None)

    if _is_url(tags.get("article:author", "")):
        del tags["article:author"]
    sources = "dc:{0} dcterm:{0} og:{0} weibo:article:{0} weibo:webpage:{0} {0} twitter:{0}"
    title = first(_linked_title(root, linked), sources.format("title") + " parsely-title")
    return Stated(
        title=title or _unescape(_page_title(root)),
        byline=first(
            _names(linked.get("author")),
            "dc:creator dcterm:creator author parsely-author article:author",
        ),
        excerpt=first(linked.get("description"), sources.format("description")),
        site_name=first(_name(linked.get("publisher")), "og:site_name"),
        published_time=first(
            linked.get("datePublished"), "article:published_time parsely-pub-date"
        ),
    )


def _meta_values(root: Element) -> dict[str, str]:
    """Of tags with the same name, the last wins. A property may list several: the first counts."""
    values = {}
    for meta in root.iter("meta"):
        if content := meta.get("content"):
            if match := _PROPERTY.search(meta.get("property", "").lower()):
                values["".join(match[0].split())] = content.strip()
            elif not (name := "".join(meta.get("name", "").lower().split())).startswith("article"):
                values[name.replace(".", ":")] = content.strip()
    return values


def _trimmed(value: Any) -> str | None:
    return value.strip() if isinstance(value, str) else None


def _name(entity: Any) -> str | None:
    return _trimmed(entity.get("name")) if isinstance(entity, dict) else None


def _names(authors: Any) -> str | None:
    if not isinstance(authors, list):
        return _name(authors)
    names = [_name(author) for author in authors]
    if not names or names[0] is None:
        return None
    return ", ".join(name for name in names if name is not None)


def _is_url(text: str) -> bool:
    return ":" in text and UrlResolver("about:blank").resolve(text) is not None


def _unescape(text: str) -> str:
    """Undo one level of escaping too many, for the references that templates write."""
    text = _NAMED_REFERENCE.sub(lambda match: _NAMED_REFERENCES[match[1]], text)
    return _NUMERIC_REFERENCE.sub(_character, text).encode(errors="replace").decode()


def _character(reference: re.Match[str]) -> str:
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    return chr(code) if 0 < code <= sys.maxunicode and not 0xD800 <= code <= 0xDFFF else "\ufffd"


def _linked_title(root: Element, linked: Entity) -> str | None:
    name, headline = _trimmed(linked.get("name")), _trimmed(linked.get("headline"))
    if name is None or headline is None or name == headline:
        return headline if name is None else name
    # Some sites put their own name in "name".
    title = _page_title(root)
    return headline if says_the_same(headline, title) and not says_the_same(name, title) else name


def says_the_same(known: str, text: str) -> bool:
    """Whether most of the text, by length, is words that `known` has too."""
    vocabulary, words = set(_TOKEN.findall(known.lower())), _TOKEN.findall(text.lower())
    if not vocabulary or not words:
        return False
    new_words = [word for word in words if word not in vocabulary]
    return 1 - len(" ".join(new_words)) / len(" ".join(words)) > _MIN_SIMILARITY


def _page_title(root: Element) -> str:
    """The `<title>` without what looks like the site's name, unless too little would be left."""
    whole = title = re.sub(r"[ \t\r\n]+", " ", document_title(root.iter("title"))).strip()
    if separators := list(_SEPARATOR.finditer(whole)):
        title = whole[: separators[-1].start()]
        if _word_count(title) < 3:
            title = _UP_TO_FIRST_MARK.sub("", whole)
    elif ": " in whole:
        if all(text_of(heading).strip() != whole for heading in root.iter("h1", "h2")):
            title = _after_colon(whole)
    elif not 15 <= len(whole) <= 150 and len(headings := list(root.iter("h1"))) == 1:
        title = text_of(headings[0])
    title = re.sub(r"\s{2,}", " ", title.strip())
    words = _word_count(title)
    is_end_of_path = (
        _PATH_SEPARATOR.search(whole) and words == _word_count(_SEPARATOR.sub("", whole)) - 1
    )
    return title if words > 4 or is_end_of_path else whole


def _after_colon(whole: str) -> str:
    before_first, _, after_first = whole.partition(":")
    after_last = whole.rpartition(":")[2]
    if _word_count(after_last) < 3:
        return after_first
    return whole if _word_count(before_first) > 5 else after_last


def _word_count(text: str) -> int:
    """A space at either end counts as a word: the thresholds above were tuned that way."""
    return len(_SPACES.split(text))
