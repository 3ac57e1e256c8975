"""Choose each field of a page's Metadata from the sources that offer it."""

from __future__ import annotations

import re
from typing import Any

from noxa.core.page import Metadata
from noxa.extraction.html.parsing import Element
from noxa.extraction.html.urls import UrlResolver, is_safe
from noxa.extraction.metadata.authors import find_author
from noxa.extraction.metadata.crawl_hints import find_canonical_url
from noxa.extraction.metadata.declared import Declared
from noxa.extraction.metadata.json_ld import as_list, text_value
from noxa.extraction.metadata.published import find_published_date
from noxa.extraction.metadata.surroundings import Surroundings
from noxa.extraction.metadata.titles import find_title, site_in_title, site_of

_LANGUAGE = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?(?![a-z])")


def read_metadata(
    root: Element, resolver: UrlResolver, url: str | None
) -> tuple[Metadata, list[Any]]:
    """The page's metadata, all but its word count, and its JSON-LD."""
    declared = Declared(root, url)
    return choose_metadata(declared, resolver), declared.structured_data


def choose_metadata(declared: Declared, resolver: UrlResolver) -> Metadata:
    meta, graph = declared.meta, declared.graph
    site_name = _site_name(declared)
    site = site_of(site_name, declared.host)
    language = find_language(declared)
    title, heading = find_title(declared, site)
    surroundings = Surroundings(declared.root, heading)
    date = find_published_date(declared, surroundings, language)
    return Metadata(
        title=title,
        description=meta.first("description", "og:description", "twitter:description")
        or graph.text("description")
        or meta.first("dc.description", "dcterms.description", "dcterms.abstract"),
        author=find_author(declared, surroundings, site, is_dated=date is not None),
        published_date=date,
        language=language,
        url=declared.url,
        site_name=site_name or site_in_title(declared.title, site),
        image=_address(_image(declared), resolver),
        favicon=_address(_favicon(declared), resolver),
        canonical_url=find_canonical_url(declared, resolver),
    )


def _site_name(declared: Declared) -> str | None:
    if name := declared.meta.first("og:site_name"):
        return name
    graph = declared.graph
    owners = graph.of_type({"WebSite"})
    for subject in graph.subjects:
        owners += as_list(subject.get("publisher"))
    names = filter(None, map(graph.name_of, owners))
    return next(names, None) or declared.meta.first("application-name")


def find_language(declared: Declared) -> str | None:
    """A language tag in its usual spelling: en_us becomes en-US."""
    root, meta = declared.root, declared.meta
    tag = (
        root.get("lang")
        or root.get("xml:lang")
        or meta.first("content-language", "og:locale", "dc.language", "language", "inlanguage")
        or declared.graph.text("inLanguage")
    )
    if not tag or not (match := _LANGUAGE.match(tag.strip().lower())):
        return None
    language, script, region = match.groups("")
    return "-".join(filter(None, (language, script.title(), region.upper())))


def _image(declared: Declared) -> str | None:
    names = (
        "og:image",
        "og:image:secure_url",
        "og:image:url",
        "twitter:image",
        "twitter:image:src",
    )
    if image := declared.meta.first(*names):
        return image
    graph = declared.graph
    for entity in [*graph.subjects, *graph.of_type({"Product"})]:
        for value in map(graph.follow, as_list(entity.get("image") or entity.get("thumbnailUrl"))):
            address = value.get("url") or value.get("contentUrl") if type(value) is dict else value
            if image := text_value(address):
                return image
    return None


def _favicon(declared: Declared) -> str | None:
    touch_icon = None
    for relation, link in declared.link_relations:
        if "icon" in relation and (href := link.get("href")):
            if "icon" in relation.split():
                return href
            touch_icon = touch_icon or href
    return touch_icon


def _address(href: str | None, resolver: UrlResolver) -> str | None:
    url = resolver.resolve(href) if href else None
    return url if url and is_safe(url) else None
