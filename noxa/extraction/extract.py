"""The one entry to extraction: a Source in, a Page and its links out."""

from __future__ import annotations

import gc
from copy import deepcopy

from msgspec import Struct, field

from noxa.core.decoding import decode
from noxa.core.media import media_type
from noxa.core.options import ContentOptions, Mode
from noxa.core.page import DomainData, Metadata, Page
from noxa.core.source import Extraction, Source, Unextractable
from noxa.core.text import json_without_controls, one_line
from noxa.core.urls import WEB_SCHEMES
from noxa.extraction.bounds import refusal_for
from noxa.extraction.documents.detect import Kind, detect_kind
from noxa.extraction.html.challenge import detect_challenge
from noxa.extraction.html.links import document_links, refresh_target
from noxa.extraction.html.narrowing import has_selectors, narrow
from noxa.extraction.html.parsing import Element, parse_for_reading, parse_html
from noxa.extraction.html.region import Selection
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.html.visible import has_prose
from noxa.extraction.metadata.crawl_hints import read_crawl_hints
from noxa.extraction.metadata.declared import Declared
from noxa.extraction.metadata.domain_type import kind_of_page
from noxa.extraction.metadata.read import choose_metadata
from noxa.extraction.nodes import Block, Heading
from noxa.extraction.render.content import write_content
from noxa.extraction.render.text import plain_text
from noxa.extraction.selection.choice import Choice, Method
from noxa.extraction.selection.sparse import (
    SPARSE_WORDS,
    choose_from_small_page,
    complete_sparse_page,
)
from noxa.extraction.structure.reader import read_blocks
from noxa.extraction.structure.recording import Recording

_NO_SELECTORS = "CSS selectors match nothing outside HTML, so this is the whole document."


class Trace(Struct):
    """What an extraction did with an HTML page, which it records only when asked."""

    choice: Choice | None = None
    islands: Element | None = None
    recording: Recording = field(default_factory=Recording)


def extract(
    source: Source,
    options: ContentOptions,
    *,
    with_links: bool = False,
    with_logout_links: bool = True,
    trace: Trace | None = None,
) -> Extraction:
    """Content that cannot be extracted gives a Page whose outcome says why, not an exception.

    `with_links` adds what a crawl needs: links and hints. To find the links that log out takes a
    look at every label, which a crawl with no login can do without.
    """
    was_collecting = gc.isenabled()
    # A large table is millions of small lists, which the collector would walk again and again.
    gc.disable()
    try:
        kind = detect_kind(source)
        if kind == "html":
            return _extract_html(
                source, options, trace, with_links=with_links, with_logout_links=with_logout_links
            )
        return _extract_document(source, kind, options, with_links=with_links)
    except Exception as error:
        outcome, reason = refusal_for(error)
    finally:
        if was_collecting:
            gc.enable()
    # Only here has the exception let go of the frames that hold the memory.
    page = Page.without_content(source.url, outcome, reason)
    page.content_type = media_type(source.content_type)
    return Extraction(page)


def _extract_document(
    source: Source, kind: Kind, options: ContentOptions, *, with_links: bool
) -> Extraction:
    from noxa.extraction.documents.read import read_document

    document = read_document(source, kind)
    page = _new_page(source.url, document.media_type, document.metadata)
    page.content = write_content(document.blocks, page.metadata, options, len(source.body))
    if not page.content.markdown.strip():
        page.outcome, page.error = "empty", "The document has no text."
    else:
        idle = _NO_SELECTORS if options.include or options.exclude else None
        page.error = " ".join(filter(None, [document.warning, idle])) or None
    urls = (link.href.partition("#")[0] for link in page.content.links) if with_links else ()
    return Extraction(page, [url for url in dict.fromkeys(urls) if url.startswith(WEB_SCHEMES)])


def _extract_html(
    source: Source,
    options: ContentOptions,
    trace: Trace | None,
    *,
    with_links: bool,
    with_logout_links: bool,
) -> Extraction:
    if options.mode == "article" or has_selectors(options):
        root = parse_html(decode(source.body, source.content_type, source.url))
    else:
        root = parse_for_reading(source.body, source.content_type, source.url)
    resolver = UrlResolver.for_source(root, source)
    declared = Declared(root, source.url)
    page = _new_page(source.url, "text/html", choose_metadata(declared, resolver))
    page.structured_data = json_without_controls(declared.structured_data)
    page.domain_data = DomainData(kind_of_page(declared))
    extraction = Extraction(page, refresh=refresh_target(root, resolver))
    if with_links:
        extraction.links = document_links(root, resolver)
        extraction.hints = read_crawl_hints(
            declared, resolver, page.metadata, extraction.links, with_logout_links=with_logout_links
        )
    try:
        _fill_content(page, declared, resolver, options, trace)
    except Unextractable as refusal:
        page.outcome, page.error = refusal.outcome, str(refusal)
        page.metadata.word_count = 0
    return extraction


def _new_page(url: str | None, content_type: str, metadata: Metadata) -> Page:
    page = Page.without_content(url, "ok", None, content_type=content_type)
    for name in Metadata.__struct_fields__:
        if isinstance(value := getattr(metadata, name), str):
            setattr(page.metadata, name, one_line(value) or None)
    page.metadata.url = url or page.metadata.url
    return page


def _fill_content(
    page: Page,
    declared: Declared,
    resolver: UrlResolver,
    options: ContentOptions,
    trace: Trace | None,
) -> None:
    root = declared.root
    body = next(root.iterchildren("body"))
    is_small = not has_prose(body, SPARSE_WORDS)
    # A challenge is known by the whole page, and most cheaply once its words are counted.
    if tree_may_change := is_small or has_selectors(options):
        _refuse_challenge(root, word_count=0)
    if is_small and not options.include:
        is_small, islands = complete_sparse_page(body, resolver, page.structured_data)
        if trace is not None:
            trace.islands = islands
    included, page.error = narrow(root, options) if has_selectors(options) else (None, None)
    if included is None:
        title = page.metadata.title
        blocks = _read_main_content(
            declared, resolver, title, options.mode, trace, is_small=is_small
        )
    else:
        blocks = read_blocks(Selection(included), resolver)
    content = write_content(blocks, page.metadata, options, resolver.budget.source_size)
    if not tree_may_change:
        _refuse_challenge(root, page.metadata.word_count)
    if not content.markdown:
        raise Unextractable("empty", page.error or _why_empty(root, options))
    page.content = content


def _refuse_challenge(root: Element, word_count: int) -> None:
    if challenge := detect_challenge(root, word_count):
        raise Unextractable("blocked", challenge)


def _read_main_content(
    declared: Declared,
    resolver: UrlResolver,
    title: str | None,
    mode: Mode,
    trace: Trace | None,
    *,
    is_small: bool,
) -> list[Block]:
    """What the mode chooses or, sooner than lose a page in which it finds nothing, all of it."""
    body = next(declared.root.iterchildren("body"))
    draft = None
    if mode == "full":
        blocks = []
    elif is_small:
        blocks = _read(choose_from_small_page(body), resolver, trace, is_exact=True)
    elif mode == "article":
        blocks = _read_article(declared.root, resolver, title)
    else:
        from noxa.extraction.selection.choose import choose_content

        choice = choose_content(declared, title)
        blocks, draft = _read(choice, resolver, trace, is_exact=False), choice.draft
    whole = Choice(Selection([body]), Method.WHOLE_PAGE, draft)
    return blocks or _read(whole, resolver, trace, is_exact=True)


def _read(
    choice: Choice, resolver: UrlResolver, trace: Trace | None, *, is_exact: bool
) -> list[Block]:
    if trace is None:
        return read_blocks(choice.selection, resolver, is_exact=is_exact)
    trace.choice, trace.recording = choice, Recording()
    return read_blocks(choice.selection, resolver, is_exact=is_exact, recording=trace.recording)


def _read_article(root: Element, resolver: UrlResolver, title: str | None) -> list[Block]:
    from noxa.extraction.readability.article import article_element

    article = article_element(deepcopy(root), resolver.base)
    blocks = [] if article is None else read_blocks(Selection([article]), resolver)
    return blocks and _under_title(blocks, title)


def _under_title(blocks: list[Block], title: str | None) -> list[Block]:
    """Readability takes the title out of the article, or demotes it, and we put it back."""
    if not title:
        return blocks
    for block in blocks[:3]:
        if isinstance(block, Heading) and plain_text([block]) == title:
            block.level = 1
            return blocks
    return [Heading(1, [title]), *blocks]


def _why_empty(root: Element, options: ContentOptions) -> str:
    if options.include or options.exclude:
        return "The selectors leave no text."
    if root.find(".//frame") is not None:
        return "The page is only a set of frames; crawl it to get the pages in them."
    return "The page has no text."
