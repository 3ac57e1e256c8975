"""Resolve a document's links as a browser does (the WHATWG URL standard)."""

from __future__ import annotations

import re
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from ada_url import join_url, normalize_url
from w3lib.encoding import html_encoding

from noxa.core.patterns import lazy_pattern
from noxa.core.text import one_line
from noxa.core.urls import WEB_SCHEMES, split_user_info
from noxa.extraction.bounds import RepeatBudget
from noxa.extraction.html.query_encoding import with_encoded_query

if TYPE_CHECKING:
    from noxa.core.source import Source
    from noxa.extraction.html.parsing import Element


_SAFE_SCHEMES = frozenset(
    "ftp ftps geo http https irc ircs magnet mailto news sms tel xmpp".split()
)
_SCHEME = lazy_pattern(r"([A-Za-z][A-Za-z0-9+.-]*):")
_IGNORED_IN_SCHEME = lazy_pattern(r"[\x00-\x20]+")
# Most links have nothing to escape or to normalise, and need no parser: no dot segments, no
# port, no IP address.
_PLAIN = re.compile(
    r"""(?: (https?://(?:[a-z0-9-]++\.)++[a-z]++/) | (/) | (?=[a-zA-Z0-9_~-]) )
    (?:[a-zA-Z0-9_~-][a-zA-Z0-9_.~-]*+/?)*+
    (?:\?[a-zA-Z0-9_.~=&+%/-]*+)? (?:\#[a-zA-Z0-9_.~-]*+)?""",
    re.VERBOSE,
)
_PLAIN_FRAGMENT = lazy_pattern(r"#[a-zA-Z0-9_.~-]*")
_FROM_ROOT = ("/", *WEB_SCHEMES)
# A longer link is not remembered, and counts as repeated text.
_MAX_USUAL_LENGTH = 300
_MAX_REMEMBERED_LINKS = 4096


class UrlResolver:
    """Makes the links of one document absolute."""

    def __init__(self, base: str | None, source_size: int = 0) -> None:
        self.base = base
        # Each link repeats the base, which the document may have made as long as it likes.
        self.budget = RepeatBudget(source_size)
        self._source: Source | None = None
        self._folder = self._root = ""
        if (folder := _parsed(base, ".")) and folder.startswith(WEB_SCHEMES):
            self._folder, self._root = folder, folder[: folder.index("/", 8)]
        self._site_links = _links_of_site(self._root)

    @classmethod
    def for_document(cls, root: Element, url: str | None, source_size: int = 0) -> UrlResolver:
        """Resolve against the document's `<base href>` where it has one."""
        for base in root.iter("base"):
            if (href := base.get("href")) is not None:
                declared = cls(url).resolve(href)
                usable = declared and declared.startswith(WEB_SCHEMES)
                return cls(declared if usable else url, source_size)
        return cls(url, source_size)

    @classmethod
    def for_source(cls, root: Element, source: Source) -> UrlResolver:
        """Like `for_document`, and with queries in the encoding of the source."""
        resolver = cls.for_document(root, source.url, len(source.body))
        resolver._source = source
        return resolver

    def resolve(self, href: str) -> str | None:
        """The absolute URL, or None if it is malformed. With no base, relative links stay so."""
        if not href.isascii() and "?" in href:
            href = with_encoded_query(href, self._encoding)
        if url := self._site_links.get(href):
            return url
        if self._root and href.startswith(_FROM_ROOT):
            return self._remembered(href, self._joined(href))
        if self._root and (href[:1].isalnum() or href[:1] == ".") and ":" not in href:
            key = self._folder + href
            return self._site_links.get(key) or self._remembered(key, self._joined(href))
        is_fragment = self._root and _PLAIN_FRAGMENT.fullmatch(href)
        url = self._page + href if is_fragment else self._joined(href)
        if url and len(url) > _MAX_USUAL_LENGTH:
            self.budget.spend(len(url))
        return url

    def resolve_web(self, href: str) -> str | None:
        """The absolute URL without any login, or None unless it is an http(s) one."""
        url = self.resolve(href)
        return split_user_info(url)[0] if url and url.startswith(WEB_SCHEMES) else None

    @cached_property
    def _encoding(self) -> str:
        source = self._source
        if source is None or isinstance(source.body, str):
            return "utf-8"
        return html_encoding(source.content_type, source.body, url=source.url)

    @cached_property
    def _page(self) -> str:
        return (_parsed(self.base, "#") or "").removesuffix("#")

    def _joined(self, href: str) -> str | None:
        plain = _PLAIN.fullmatch(href) if self._root else None
        if not plain or "xn--" in href:
            return _parsed(self.base, href)
        return href if plain[1] else (self._root if plain[2] else self._folder) + href

    def _remembered(self, key: str, url: str | None) -> str | None:
        if url and len(url) > _MAX_USUAL_LENGTH:
            self.budget.spend(len(url))
        elif url and len(key) <= _MAX_USUAL_LENGTH:
            if len(self._site_links) >= _MAX_REMEMBERED_LINKS:
                self._site_links.clear()
            self._site_links[key] = url
        return url


@lru_cache(maxsize=8)
def _links_of_site(root: str) -> dict[str, str]:
    """The resolved links that mean the same on each page of the site. Most of them repeat."""
    return {}


def _parsed(base: str | None, href: str) -> str | None:
    try:
        url: str = join_url(base, href) if base else normalize_url(href)
    except ValueError:
        return None if base else one_line(href)
    return url


def is_safe(url: str) -> bool:
    """Whether following the URL only fetches or addresses something, and runs nothing."""
    if url.startswith(WEB_SCHEMES):
        return True
    # Browsers skip whitespace and control characters when they read a scheme.
    scheme = _SCHEME.match(_IGNORED_IN_SCHEME.sub("", url))
    return scheme is None or scheme[1].lower() in _SAFE_SCHEMES
