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
# Most links have nothing to escape or to normalise, and need no parser: no dot segments, no
# port, no IP address, no punycode.
_PLAIN = re.compile(
    r"""(?: (https?://(?!.*xn--)(?:[a-z0-9-]++\.)++[a-z]++/) | (/) | (?=[\w~-]) )
    (?:[\w~-][\w.~-]*+/?)*+ (?:\?[\w.~=&+%/-]*+)? (?:\#[\w.~-]*+)?""",
    re.X | re.A,
)


class UrlResolver:
    """Makes the links of one document absolute, and remembers them: most repeat."""

    def __init__(self, base: str | None) -> None:
        self.base = base
        self._resolved: dict[str, str | None] = {}
        self._folder = self._root = ""
        if (folder := self._parsed(".")) and folder.startswith(("http://", "https://")):
            self._folder, self._root = folder, folder[: folder.index("/", 8)]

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
        url: str | None
        if self._folder and (plain := _PLAIN.fullmatch(href)):
            url = href if plain[1] else (self._root if plain[2] else self._folder) + href
        else:
            url = self._parsed(href)
        self._resolved[href] = url
        return url

    def _parsed(self, href: str) -> str | None:
        try:
            url: str = join_url(self.base, href) if self.base else normalize_url(href)
        except ValueError:
            return None if self.base else one_line(href)
        return url


def is_safe(url: str) -> bool:
    """Whether following the URL only fetches or addresses something, and runs nothing."""
    if url.startswith(("https://", "http://")):
        return True
    # Browsers skip whitespace and control characters when they read a scheme.
    scheme = _SCHEME.match(_IGNORED_IN_SCHEME.sub("", url))
    return scheme is None or scheme[1].lower() in _SAFE_SCHEMES
