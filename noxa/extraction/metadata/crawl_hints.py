"""What a page tells a crawler: its canonical URL, its translations, and whether to index it."""

from __future__ import annotations

from noxa.core.page import Metadata
from noxa.core.robots_tags import ROBOTS_AGENTS, read_robots_tags
from noxa.core.source import CrawlHints
from noxa.core.urls import is_same_page, request_url
from noxa.extraction.html.links import is_inert, logout_links, nofollow_queries
from noxa.extraction.html.parsing import Element
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.metadata.declared import Declared


def find_canonical_url(declared: Declared, resolver: UrlResolver) -> str | None:
    """Several that disagree say nothing."""
    urls = {_target(link, resolver) for link in declared.links("canonical")} - {None}
    return urls.pop() if len(urls) == 1 else None


def read_crawl_hints(
    declared: Declared,
    resolver: UrlResolver,
    metadata: Metadata,
    links: list[str],
    *,
    with_logout_links: bool,
) -> CrawlHints:
    has_queries = "?" in "".join(links)
    tags = declared.meta.elements(*ROBOTS_AGENTS)
    directives = read_robots_tags(tag.get("content", "") for tag in tags if not is_inert(tag))
    return CrawlHints(
        noindex="noindex" in directives,
        nofollow="nofollow" in directives,
        logout_links=logout_links(declared.root, resolver) if with_logout_links else [],
        nofollow_queries=nofollow_queries(declared.root, resolver) if has_queries else [],
        translations=_translations(declared, resolver, metadata),
    )


def _translations(declared: Declared, resolver: UrlResolver, metadata: Metadata) -> list[str]:
    versions = [
        (url, tag)
        for link in declared.links("alternate")
        if (tag := _subtags(link.get(b"hreflang"))) and (url := _target(link, resolver))
    ]
    if not versions:
        return []
    addresses = {request_url(url) for url in (declared.url, metadata.canonical_url) if url}
    here = {url for url, _ in versions if any(a and is_same_page(url, a) for a in addresses)}
    # A theme may give every page the same `lang`, so the page's own entry counts for more.
    own = [tag for url, tag in versions if url in here] or [_subtags(metadata.language)]
    untranslated = {url for url, tag in versions if any(_agree(tag, other) for other in own)}
    return list(dict.fromkeys(url for url, _ in versions if url not in untranslated))


def _subtags(language: str | None) -> list[str]:
    tag = (language or "").strip().lower().replace("_", "-")
    return tag.split("-") if tag not in ("", "x-default") else []


def _agree(tag: list[str], other: list[str]) -> bool:
    """`en` agrees with `en-GB`, which does not with `en-US`. An unknown one agrees with all."""
    return tag[: len(other)] == other[: len(tag)]


def _target(link: Element, resolver: UrlResolver) -> str | None:
    href = link.get(b"href", "").partition("#")[0].strip()
    return resolver.resolve_web(href) if href else None
