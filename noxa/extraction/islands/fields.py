"""Pick the prose out of data whose shape we do not know."""

from __future__ import annotations

import re
from typing import Any

from noxa.core.scripts import UNSPACED
from noxa.extraction.islands.keys import frame_words, is_technical, singular_words
from noxa.extraction.islands.markup import blocks_of, inline_text, is_html, tag
from noxa.extraction.islands.rich_text import rich_text
from noxa.extraction.metadata.loose_json import MAX_DEPTH, read_value
from noxa.extraction.metadata.titles import squeezed

_TITLE_KEYS = ("headline", "title", "heading", "question", "name")
_CODE = re.compile(
    r"\bfunction\s*\w*\([\w, ]*\)\s*\{|=>\s*[{(]|\{\s*[\w-]+\s*:[^{}]{1,200};|\{\{|<svg|^Mozilla/\d"
)
_SENTENCE_MARK = re.compile(r"[.!?:;,…।؟](?:\s|$)|[。！？，、]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_MIN_WORDS = 5
_MIN_UNPUNCTUATED_WORDS = 9
_MAX_TITLE_LENGTH = 200
_MIN_OWN_LENGTH = 1000
_SAMPLE_LENGTH = 400


class ProseReader:
    """Writes each distinct text once, under the title of the object that holds it."""

    def __init__(self, page_titles: list[str]) -> None:
        self._page_titles = list(map(squeezed, page_titles))
        self._title_words = set(singular_words(" ".join(page_titles)))
        # The fullest object that bears the page's title, and the length of its HTML.
        self._own: tuple[int, dict[str, Any] | None] = (_MIN_OWN_LENGTH, None)
        self._seen: set[str] = set()
        self._has_title = False

    def own_html(self) -> str:
        """Only what was read about this page itself, if that could be told from the rest."""
        self._seen.clear()
        self._has_title = False
        return self.read(self._own[1])

    def read(self, value: Any, depth: int = 0) -> str:
        if depth > MAX_DEPTH:
            return ""
        if isinstance(value, str):
            return self._string(value, depth)
        if (html := rich_text(value)) is not None:
            return html if self._is_new(html) else ""
        if isinstance(value, list):
            return "".join(self.read(item, depth + 1) for item in value)
        return self._object(value, depth) if isinstance(value, dict) else ""

    def _object(self, fields: dict[str, Any], depth: int) -> str:
        title_key = _title_key(fields)
        had_title = self._has_title
        self._has_title = had_title or title_key is not None
        body = "".join(
            self.read(value, depth + 1)
            for key, value in fields.items()
            if key != title_key and self._may_be_content(key, value)
        )
        if title_key is None:
            return body
        if not body:
            self._has_title = had_title
            return ""
        title = _rendered(fields[title_key])
        if len(body) > self._own[0] and self._is_page(fields):
            self._own = (len(body), fields)
        if not self._is_new(title) or "<h1" in body[:40]:
            return body
        return tag("h2" if had_title else "h1", inline_text(title)) + body

    def _may_be_content(self, key: str, value: Any) -> bool:
        if is_technical(key):
            return False
        # On a page that is called "Lunch menu", a menu is the content.
        return frame_words(key) <= self._title_words or self._is_page(value)

    def _is_page(self, value: Any) -> bool:
        """Whether this is an object that bears the page's title."""
        if not isinstance(value, dict) or (key := _title_key(value)) is None:
            return False
        name = squeezed(_rendered(value[key]))
        return any(name in title and 2 * len(name) > len(title) for title in self._page_titles)

    def _string(self, text: str, depth: int) -> str:
        if text.startswith(('{"', '[{"')):
            return self.read(read_value(text), depth + 1)
        return blocks_of(text) if is_prose(text) and self._is_new(text) else ""

    def _is_new(self, text: str) -> bool:
        is_new = text not in self._seen
        self._seen.add(text)
        return is_new


def is_prose(text: str) -> bool:
    """Whether the text is written for a reader, unlike identifiers, addresses, styles and code."""
    if is_html(text):
        return True
    sample = text[:_SAMPLE_LENGTH]
    tokens = sample.split()
    words = sum(token.strip(".,;:!?()\"'“”’*").isalpha() for token in tokens)
    words += len(_UNSPACED.findall(sample)) // 2
    enough = _MIN_WORDS if _SENTENCE_MARK.search(sample) else _MIN_UNPUNCTUATED_WORDS
    if words < enough or 2 * words < len(tokens):
        return False
    return "```" in text or not _CODE.search(sample)


def _title_key(fields: dict[str, Any]) -> str | None:
    return next((key for key in _TITLE_KEYS if _is_title(_rendered(fields.get(key)))), None)


def _rendered(value: Any) -> Any:
    """WordPress wraps its text fields."""
    return value.get("rendered") if isinstance(value, dict) else value


def _is_title(value: Any) -> bool:
    if not isinstance(value, str) or not 0 < len(value.strip()) <= _MAX_TITLE_LENGTH:
        return False
    is_identifier = " " not in value and (value.islower() or "_" in value or "/" in value)
    return not is_identifier
