"""Where a document leads: the links of all of it, menus too, and its meta refresh."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from lxml import etree

from noxa.core.patterns import lazy_pattern
from noxa.core.urls import WEB_SCHEMES
from noxa.extraction.html.logout import is_logout_link
from noxa.extraction.html.parsing import Element, is_row_batch, parse_batch
from noxa.extraction.html.urls import UrlResolver

_LINKING_TAGS = ("a", "area", "frame", "iframe", "link", "script", "template")
# Cloudflare's own addresses on a site: hidden e-mail addresses, and mazes for crawlers.
_CLOUDFLARE_PATH = "/cdn-cgi/"
_NOFOLLOW_QUERIES: Any = etree.XPath(
    "//a/@rel[contains(., 'nofollow')]/../@href[contains(., '?')]", smart_strings=False
)
# A longer wait is a page that reloads or times out, not one that has moved.
_MAX_REFRESH_SECONDS = 10
_REFRESH = lazy_pattern(r"""\s*(\d+)[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?(["']?)(.+)""", re.I | re.S)


def document_links(root: Element, resolver: UrlResolver) -> list[str]:
    """The distinct http(s) links in document order, without their fragments."""
    return _web_urls(_hrefs(root), resolver)


def logout_links(root: Element, resolver: UrlResolver) -> list[str]:
    """Those of the document's links that say that they end a login."""
    links = (link for link in root.iter("a", "area") if is_logout_link(link))
    hrefs = (link.get("href", "").partition("#")[0] for link in links if not _is_in_template(link))
    # With no address of its own, a link logs out through a script.
    return _web_urls(filter(str.strip, hrefs), resolver)


def nofollow_queries(root: Element, resolver: UrlResolver) -> list[str]:
    """The links with a query that the page asks crawlers not to follow."""
    return _web_urls((href.partition("#")[0] for href in _NOFOLLOW_QUERIES(root)), resolver)


def is_inert(element: Element) -> bool:
    """Whether a browser that runs scripts takes no notice of it."""
    return next(element.iterancestors("template", "noscript"), None) is not None


def _is_in_template(element: Element) -> bool:
    return next(element.iterancestors("template"), None) is not None


def _web_urls(hrefs: Iterable[str], resolver: UrlResolver) -> list[str]:
    return [
        url
        for url in dict.fromkeys(map(resolver.resolve, hrefs))
        if url
        and url.startswith(WEB_SCHEMES)
        and not (_CLOUDFLARE_PATH in url and url.startswith(_CLOUDFLARE_PATH, url.find("/", 8)))
    ]


def _hrefs(root: Element) -> dict[str, None]:
    hrefs: dict[str, None] = {}
    in_templates: set[Element] = set()
    for element in root.iter(_LINKING_TAGS):
        if in_templates and element in in_templates:
            continue
        href = None
        if (tag := element.tag) == "a" or tag == "area":
            href = element.get(b"href")
        elif tag == "link":
            if "next" in element.get(b"rel", "").lower().split():
                href = element.get(b"href")
        elif tag == "script":
            if is_row_batch(element):
                hrefs |= _hrefs(parse_batch(element))
        elif tag == "template":
            in_templates.update(element.iter(_LINKING_TAGS))
        else:
            href = element.get(b"src") or None
        if href is not None:
            hrefs[href.partition("#")[0]] = None
    return hrefs


def refresh_target(root: Element, resolver: UrlResolver) -> str | None:
    """Where a meta refresh sends the reader, if it does so promptly."""
    for meta in root.iter("meta"):
        if meta.get("http-equiv", "").lower() != "refresh":
            continue
        # Inside <noscript> it leads away from a working page to "please enable JavaScript".
        if is_inert(meta):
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
