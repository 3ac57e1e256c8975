"""A look at a page that renders no content: where it leads, and whether it is a challenge."""

from __future__ import annotations

from noxa.core.page import Page
from noxa.core.source import Extraction, Source, Unextractable
from noxa.extraction.bounds import refusal_for
from noxa.extraction.documents.detect import detect_kind
from noxa.extraction.html.challenge import detect_challenge
from noxa.extraction.html.links import document_links, refresh_target
from noxa.extraction.html.parsing import parse_for_reading
from noxa.extraction.html.urls import UrlResolver


def survey(source: Source) -> Extraction:
    try:
        return _survey(source)
    except Exception as error:
        outcome, reason = refusal_for(error)
    return Extraction(Page.without_content(source.url, outcome, reason))


def _survey(source: Source) -> Extraction:
    page = Page.without_content(source.url, "ok", None)
    if detect_kind(source) != "html":
        return Extraction(page)
    root = parse_for_reading(source.body, source.content_type, source.url)
    if challenge := detect_challenge(root, word_count=0):
        raise Unextractable("blocked", challenge)
    resolver = UrlResolver.for_document(root, source.url, len(source.body))
    return Extraction(page, document_links(root, resolver), refresh_target(root, resolver))
