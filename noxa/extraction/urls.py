"""Resolve a document's links as a browser does (the WHATWG URL standard)."""

from __future__ import annotations

from ada_url import join_url, normalize_url

from noxa.extraction.parsing import Element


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
            url = None if self.base else href.strip()
        self._resolved[href] = url
        return url
