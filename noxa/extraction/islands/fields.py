"""Pick the prose out of data whose shape we do not know."""

from __future__ import annotations

import re
from typing import Any

from noxa.extraction.islands.markup import blocks_of, inline_text, is_html, tag
from noxa.extraction.islands.rich_text import rich_text
from noxa.extraction.metadata.loose_json import MAX_DEPTH, read_value
from noxa.extraction.metadata.titles import squeezed

_TITLE_KEYS = ("headline", "title", "heading", "question", "name")
# Keys whose values belong to the application, or to other pages than this one.
_SKIPPED_KEY = re.compile(
    r"i18n|translation|^(?:locales?|intl|messages|dictionary|strings|labels|namespaces)$|config"
    r"|settings|^(?:nav|menu|footer|seo|meta(?!l)|og[_:A-Z]|related|recommend|error|css|style|alt$)"
    r"|navigation|cookie|consent|gdpr|analytics|tracking|experiment|newsletter|compiledSource"
    r"|^(?:query|userAgent|user-agent|className|class|srcSet|sizes|placeholder|keywords|stack)$",
    re.I,
)
_CODE = re.compile(
    r"\bfunction\s*\w*\([\w, ]*\)\s*\{|=>\s*[{(]|\{\s*[\w-]+\s*:[^{}]{1,200};|\{\{|<svg|^Mozilla/\d"
)
_SENTENCE_MARK = re.compile(r"[.!?:;,…।؟](?:\s|$)|[。！？，、]")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_MIN_WORDS = 5
_MIN_UNPUNCTUATED_WORDS = 9
_MAX_TITLE_LENGTH = 200
_MIN_OWN_LENGTH = 1000
_SAMPLE_LENGTH = 400


class ProseReader:
    """Writes each distinct text once, under the title of the object that holds it."""

    def __init__(self, page_title: str = "") -> None:
        self._page_title = squeezed(page_title)
        # The fullest object that bears the page's title, and the length of its HTML.
        self._own: tuple[int, dict[str, Any] | None] = (_MIN_OWN_LENGTH, None)
        self._seen: set[str] = set()
        self._has_title = False

    def own_html(self) -> str:
        """Only what was read about this page itself, if that could be told from the rest."""
        return ProseReader().read(self._own[1])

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
        title_key = next(
            (key for key in _TITLE_KEYS if _is_title(_rendered(fields.get(key)))), None
        )
        had_title = self._has_title
        self._has_title = had_title or title_key is not None
        body = "".join(
            self.read(value, depth + 1)
            for key, value in fields.items()
            if key != title_key and not _SKIPPED_KEY.search(key)
        )
        if title_key is None:
            return body
        if not body:
            self._has_title = had_title
            return ""
        title = _rendered(fields[title_key])
        if len(body) > self._own[0] and self._names_page(title):
            self._own = (len(body), fields)
        if not self._is_new(title) or "<h1" in body[:40]:
            return body
        return tag("h2" if had_title else "h1", inline_text(title)) + body

    def _names_page(self, title: str) -> bool:
        name = squeezed(title)
        return name in self._page_title and 2 * len(name) > len(self._page_title)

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


def _rendered(value: Any) -> Any:
    """WordPress wraps its text fields."""
    return value.get("rendered") if isinstance(value, dict) else value


def _is_title(value: Any) -> bool:
    if not isinstance(value, str) or not 0 < len(value.strip()) <= _MAX_TITLE_LENGTH:
        return False
    is_identifier = " " not in value and (value.islower() or "_" in value or "/" in value)
    return not is_identifier
