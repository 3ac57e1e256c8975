"""Looks at a page that render no content: its links, and why its blocks are kept or dropped."""

from __future__ import annotations

from typing import TYPE_CHECKING

from noxa.core.page import Page
from noxa.core.source import Extraction, Source, Unextractable
from noxa.extraction.documents.detect import detect_kind
from noxa.extraction.html.challenge import detect_challenge
from noxa.extraction.html.links import document_links, refresh_target
from noxa.extraction.html.parsing import decode, parse_html
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.metadata.read import read_metadata

if TYPE_CHECKING:
    from noxa.extraction.selection.explain import Verdict


def survey(source: Source) -> Extraction:
    page = Page.without_content(source.url, "ok", None)
    try:
        if detect_kind(source) != "html":
            return Extraction(page)
    except Unextractable as refusal:
        return Extraction(Page.without_content(source.url, refusal.outcome, str(refusal)))
    root = parse_html(decode(source.body, source.content_type, source.url))
    if challenge := detect_challenge(root, word_count=0):
        return Extraction(Page.without_content(source.url, "blocked", challenge))
    resolver = UrlResolver.for_document(root, source.url)
    return Extraction(page, document_links(root, resolver), refresh_target(root, resolver))


def explain_page(source: Source) -> list[Verdict]:
    from noxa.extraction.selection.explain import explain

    if detect_kind(source) != "html":
        raise Unextractable(
            "unsupported", "Only HTML has blocks to choose; a document is kept whole."
        )
    root = parse_html(decode(source.body, source.content_type, source.url))
    metadata, _ = read_metadata(root, UrlResolver.for_document(root, source.url), source.url)
    return explain(root, metadata.title, source.url)
