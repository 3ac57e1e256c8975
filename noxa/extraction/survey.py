"""A look at a page that renders no content: its links, its raw text, and if it is a challenge."""

from __future__ import annotations

from lxml import etree

from noxa.core.page import Page
from noxa.core.source import Extraction, Source, Unextractable
from noxa.extraction.bounds import refusal_for
from noxa.extraction.documents.detect import detect_kind
from noxa.extraction.fingerprint import survey_digests
from noxa.extraction.html.challenge import detect_challenge
from noxa.extraction.html.links import document_links, refresh_target
from noxa.extraction.html.parsing import parse_for_reading
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.metadata.crawl_hints import find_canonical_url, read_crawl_hints
from noxa.extraction.metadata.declared import Declared
from noxa.extraction.metadata.read import find_language


def survey(source: Source, *, with_logout_links: bool = True) -> Extraction:
    try:
        return _survey(source, with_logout_links=with_logout_links)
    except Exception as error:
        outcome, reason = refusal_for(error)
    return Extraction(Page.without_content(source.url, outcome, reason))


def _survey(source: Source, *, with_logout_links: bool) -> Extraction:
    page = Page.without_content(source.url, "ok", None)
    if detect_kind(source) != "html":
        return Extraction(page)
    root = parse_for_reading(source.body, source.content_type, source.url)
    if challenge := detect_challenge(root, word_count=0):
        raise Unextractable("blocked", challenge)
    resolver = UrlResolver.for_source(root, source)
    declared = Declared(root, source.url)
    page.metadata.language = find_language(declared)
    page.metadata.canonical_url = find_canonical_url(declared, resolver)
    links, refresh = document_links(root, resolver), refresh_target(root, resolver)
    hints = read_crawl_hints(
        declared, resolver, page.metadata, links, with_logout_links=with_logout_links
    )
    etree.strip_elements(root, "script", "style", "template", with_tail=False)
    page.content.plain_text = "\n".join(filter(None, map(str.strip, root.itertext())))
    return Extraction(page, links, refresh, hints, survey_digests(page, links))
