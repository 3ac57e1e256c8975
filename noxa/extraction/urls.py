"""Resolve a document's links as a browser does (the WHATWG URL standard)."""

from __future__ import annotations

import re

from ada_url import join_url, normalize_url

from noxa.extraction.characters import one_line
from noxa.extraction.parsing import Element

_SAFE_SCHEMES = frozenset(
    "ftp ftps geo http https irc ircs magnet mailto news sms tel xmpp".split()
)
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*):")
_IGNORED_IN_SCHEME = re.compile(r"[\x00-\x20]+")


class UrlResolver:
    """Makes the links of one document absolute, and remembers them: most repeat."""

    def __init__(self, base: str | None) -> None:
        self.base = base
        self._resolved: dict[str, str | None] = {}

    @classmethod
    def for_document(cls, root: Element, url: str | None) -> UrlResolver:
        """Resolve against the document's `<base href>` where it has one."""
        for base in root.iter("base"):
            if (href := base.get("href")) is not None:
                declared = cls(url).resolve(href)
                usable = declared and declared.startswith(("http://", "https://"))
                return cls(declared if usable else url)
        return cls(url)

    def resolve(self, href: str) -> str | None:
        """The absolute URL, or None if it is malformed. With no base, relative links stay so."""
        if href in self._resolved:
            return self._resolved[href]
        try:
            url: str | None = join_url(self.base, href) if self.base else normalize_url(href)
        except ValueError:
            url = None if self.base else one_line(href)
        self._resolved[href] = url
        return url


def is_safe(url: str) -> bool:
    """Whether following the URL only fetches or addresses something, and runs nothing."""
    if url.startswith(("https://", "http://")):
        return True
    # Browsers skip whitespace and control characters when they read a scheme.
    scheme = _SCHEME.match(_IGNORED_IN_SCHEME.sub("", url))
    return scheme is None or scheme[1].lower() in _SAFE_SCHEMES
