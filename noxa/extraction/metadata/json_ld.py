"""A page's JSON-LD, and the things in it that describe the page itself."""

from __future__ import annotations

import re
from collections.abc import Iterable
from html import unescape
from typing import Any, TypeAlias

from noxa.core.patterns import lazy_pattern
from noxa.core.text import one_line
from noxa.extraction.html.parsing import Element
from noxa.extraction.metadata.loose_json import read_values

Entity: TypeAlias = dict[str, Any]

ARTICLE_TYPES = frozenset(
    """Article AdvertiserContentArticle NewsArticle AnalysisNewsArticle AskPublicNewsArticle
    BackgroundNewsArticle OpinionNewsArticle ReportageNewsArticle ReviewNewsArticle Report
    SatiricalArticle ScholarlyArticle MedicalScholarlyArticle SocialMediaPosting BlogPosting
    LiveBlogPosting DiscussionForumPosting TechArticle APIReference""".split()
)
_OTHER_WORK_TYPES = frozenset(
    "Question Recipe HowTo Review CriticReview JobPosting PodcastEpisode CreativeWork Blog".split()
)
_NESTING_KEYS = ("@graph", "mainEntity")
_TAG = lazy_pattern(r"</?(?:a|b|br|div|em|h\d|i|li|p|span|strong|su[bp]|ul)(?:\s[^<>]*)?/?>", re.I)


def read_json_ld(scripts: Iterable[Element]) -> list[Any]:
    """One value for each object. A script that holds an array gives its members."""
    found: list[Any] = []
    for script in scripts:
        if (kind := script.get(b"type")) and "ld+json" in kind.lower():
            for value in read_values(script.text or ""):
                found += [item for item in as_list(value) if item and isinstance(item, dict)]
    return found


def as_list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def types_of(entity: Entity) -> list[str]:
    names = as_list(entity.get("@type"))
    return [name.rpartition("/")[2].rpartition(":")[2] for name in names if isinstance(name, str)]


def text_value(value: Any) -> str | None:
    """A value as one line of text. Sites escape theirs for HTML, some of them twice."""
    if not isinstance(value, str):
        if isinstance(value, list):
            value = value[0] if value else None
        if isinstance(value, dict):
            value = value.get("@value")
        if not isinstance(value, str):
            return None
    if "&" in value:
        value = _unescape(_unescape(value))
    return one_line(_TAG.sub(" ", value) if "<" in value else value) or None


def _unescape(text: str) -> str:
    # Only whole references: "?a=1&copy=2" and "R&D" mean what they say.
    return re.sub(r"&#?\w{1,32};", lambda match: unescape(match[0]), text)


class Graph:
    """The entities at the top of a page's JSON-LD, with their references followed on request."""

    def __init__(self, structured_data: list[Any]) -> None:
        self._typed: list[tuple[str, Entity]] = []
        self._by_id: dict[str, Entity] = {}
        pending = list(structured_data)
        for entity in pending:
            if not isinstance(entity, dict):
                continue
            for kind in types_of(entity):
                self._typed.append((kind, entity))
            if isinstance(name := entity.get("@id"), str) and len(entity) > 2:
                self._by_id.setdefault(name, entity)
            for key in _NESTING_KEYS:
                if key in entity:
                    pending += as_list(entity[key])
        self.types = set(dict(self._typed))
        self.subjects = self._subjects() if self._typed else []

    def _subjects(self) -> list[Entity]:
        """What the page is, most telling first: its article, another work, the page as such."""
        works = _OTHER_WORK_TYPES - {"Question"} if "FAQPage" in self.types else _OTHER_WORK_TYPES
        pages = [entity for name, entity in self._typed if name.endswith("Page")]
        return self.of_type(ARTICLE_TYPES) + self.of_type(works) + pages

    def of_type(self, names: frozenset[str] | set[str]) -> list[Entity]:
        if self.types.isdisjoint(names):
            return []
        return [entity for name, entity in self._typed if name in names]

    def follow(self, value: Any) -> Any:
        """The entity that a reference names, or else the value itself."""
        name = value.get("@id") if isinstance(value, dict) and "name" not in value else value
        return self._by_id.get(name, value) if isinstance(name, str) else value

    def name_of(self, value: Any) -> str | None:
        value = self.follow(value)
        if not isinstance(value, dict):
            return text_value(value)
        parts = (text_value(value.get(key)) for key in ("givenName", "familyName"))
        return text_value(value.get("name")) or " ".join(filter(None, parts)) or None

    def text(self, key: str) -> str | None:
        """What the first subject that has this property says."""
        for subject in self.subjects:
            if key in subject and (text := text_value(subject[key])):
                return text
        return None
