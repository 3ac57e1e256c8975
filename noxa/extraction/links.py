"""Where a document leads: the links of all of it, menus too, and its meta refresh."""

from __future__ import annotations

import re

from lxml import etree

from noxa.extraction.parsing import Element
from noxa.extraction.urls import UrlResolver

WEB_SCHEMES = ("http://", "https://")

# A longer wait is a page that reloads or times out, not one that has moved.
_MAX_REFRESH_SECONDS = 10
_REFRESH = re.compile(r"""\s*(\d+)[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?(["']?)(.+)""", re.I | re.S)
_TARGETS = [
    etree.XPath(f"descendant::{path}", smart_strings=False)
    for path in ("a/@href", "area/@href", "frame/@src")
]


def document_links(root: Element, resolver: UrlResolver) -> list[str]:
    """The distinct http(s) links in document order, without their fragments."""
    hrefs = [href.partition("#")[0] for find in _TARGETS for href in find(root)]
    urls = dict.fromkeys(map(resolver.resolve, dict.fromkeys(hrefs)))
    return [url for url in urls if url and url.startswith(WEB_SCHEMES)]


def refresh_target(root: Element, resolver: UrlResolver) -> str | None:
    """Where a meta refresh sends the reader, if it does so promptly."""
    for meta in root.iter("meta"):
        if meta.get("http-equiv", "").lower() != "refresh":
            continue
        # Inside <noscript> it leads away from a working page to "please enable JavaScript".
        if next(meta.iterancestors("noscript"), None) is not None:
            continue
        match = _REFRESH.match(meta.get("content", ""))
        if match and float(match[1]) <= _MAX_REFRESH_SECONDS:
            quote, target = match[2], match[3]
            url = resolver.resolve(target.partition(quote)[0] if quote else target)
            return url if url and url.startswith(WEB_SCHEMES) else None
    return None
