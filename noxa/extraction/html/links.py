"""Where a document leads: the links of all of it, menus too, and its meta refresh."""

from __future__ import annotations

import re

from noxa.core.patterns import lazy_pattern
from noxa.core.urls import WEB_SCHEMES
from noxa.extraction.html.parsing import Element, is_row_batch, parse_batch
from noxa.extraction.html.urls import UrlResolver

# A longer wait is a page that reloads or times out, not one that has moved.
_MAX_REFRESH_SECONDS = 10
_REFRESH = lazy_pattern(r"""\s*(\d+)[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?(["']?)(.+)""", re.I | re.S)


def document_links(root: Element, resolver: UrlResolver) -> list[str]:
    """The distinct http(s) links in document order, without their fragments."""
    urls = dict.fromkeys(map(resolver.resolve, _hrefs(root)))
    return [url for url in urls if url and url.startswith(WEB_SCHEMES)]


def _hrefs(root: Element) -> dict[str, None]:
    hrefs: dict[str, None] = {}
    for element in root.iter("a", "area", "frame", "script"):
        if (href := element.get(b"href")) is not None and element.tag != "script":
            hrefs[href.partition("#")[0]] = None
        elif (tag := element.tag) == "frame" and (source := element.get("src")) is not None:
            hrefs[source.partition("#")[0]] = None
        elif tag == "script" and is_row_batch(element):
            hrefs |= _hrefs(parse_batch(element))
    return hrefs


def refresh_target(root: Element, resolver: UrlResolver) -> str | None:
    """Where a meta refresh sends the reader, if it does so promptly."""
    for meta in root.iter("meta"):
        if meta.get("http-equiv", "").lower() != "refresh":
            continue
        # Inside <noscript> it leads away from a working page to "please enable JavaScript".
        if next(meta.iterancestors("noscript"), None) is not None:
            continue
        if url := refresh_url(meta.get("content", ""), resolver):
            return url
    return None


def refresh_url(content: str, resolver: UrlResolver) -> str | None:
    """The web address in a prompt refresh, which a `<meta>` and a header write alike."""
    match = _REFRESH.match(content)
    if not match or float(match[1]) > _MAX_REFRESH_SECONDS:
        return None
    quote, target = match[2], match[3]
    url = resolver.resolve(target.partition(quote)[0] if quote else target)
    return url if url and url.startswith(WEB_SCHEMES) else None
