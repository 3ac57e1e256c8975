"""The one entry to extraction: a Source in, a Page and its links out."""

from __future__ import annotations

from copy import deepcopy
from typing import Any

from noxa.extraction.challenge import detect_challenge
from noxa.extraction.characters import one_line
from noxa.extraction.links import WEB_SCHEMES, document_links, refresh_target
from noxa.extraction.narrowing import narrow
from noxa.extraction.nodes import Block, Heading
from noxa.extraction.parsing import Element, decode, parse_html, text_of
from noxa.extraction.render.content import write_content
from noxa.extraction.render.text import count_words, plain_text
from noxa.extraction.selected import Selection
from noxa.extraction.source import ContentOptions, Extraction, Mode, Source, Unextractable
from noxa.extraction.structure.reader import read_blocks
from noxa.extraction.tags import BLOCK_TAGS
from noxa.extraction.urls import UrlResolver
from noxa.extraction.visible import is_placeholder, needs_scripts, reveal_hidden_page, visible_words
from noxa.limits import MAX_BODY_BYTES, MEGABYTE
from noxa.page import DomainData, Metadata, Page


# PENDING
def _landed(module, name, stand_in):
    import importlib

    def call(*args):
        try:
            function = getattr(importlib.import_module("noxa.extraction." + module), name)
        except (ModuleNotFoundError, AttributeError):
            function = stand_in
        return function(*args)

    return call


detect_kind = _landed("documents.detect", "detect_kind", lambda source: "html")
read_metadata = _landed(
    "metadata.read",
    "read_metadata",
    lambda root, resolver, url: (Metadata(title=root.findtext(".//title"), url=url), []),
)
classify = _landed("domain_type", "classify", lambda *args: "generic")
read_islands = _landed("islands", "read_islands", lambda *args: None)
# END

# A page with fewer words than this may keep its content in scripts.
_SPARSE_WORDS = 30
_NEEDS_JS = (
    "The page builds its content with JavaScript, which noxa does not run; "
    "extract it from the HTML that a browser has rendered."
)


def extract(source: Source, options: ContentOptions, *, with_links: bool = False) -> Extraction:
    """Content that cannot be extracted gives a Page whose outcome says why, not an exception."""
    try:
        if len(source.body) > MAX_BODY_BYTES:
            limit = MAX_BODY_BYTES // MEGABYTE
            raise Unextractable("too_large", f"The content is over the limit of {limit} MB.")
        kind = detect_kind(source)
        if kind == "html":
            return _extract_html(source, options, with_links)
        return _extract_document(source, kind, options, with_links)
    except Unextractable as refusal:
        media_type = (source.content_type or "").partition(";")[0].strip().lower()
        reason = one_line(str(refusal))
        page = Page.without_content(source.url, refusal.outcome, reason)
        page.content_type = one_line(media_type) or None
        return Extraction(page)


def _extract_document(
    source: Source, kind: Any, options: ContentOptions, with_links: bool
) -> Extraction:
    from noxa.extraction.documents.read import read_document

    document = read_document(source, kind)
    page = _new_page(source.url, document.media_type, document.metadata)
    page.content = write_content(document.blocks, page.metadata, options)
    if not page.content.markdown.strip():
        page.outcome, page.error = "empty", "The document has no text."
    elif options.include or options.exclude:
        page.error = "CSS selectors match nothing outside HTML, so this is the whole document."
    urls = (link.href.partition("#")[0] for link in page.content.links) if with_links else ()
    return Extraction(page, [url for url in dict.fromkeys(urls) if url.startswith(WEB_SCHEMES)])


def _extract_html(source: Source, options: ContentOptions, with_links: bool) -> Extraction:
    root = parse_html(decode(source.body, source.content_type, source.url))
    resolver = UrlResolver.for_document(root, source.url)
    metadata, structured_data = read_metadata(root, resolver, source.url)
    page = _new_page(source.url, "text/html", metadata)
    page.structured_data = structured_data
    page.domain_data = DomainData(classify(root, source.url, structured_data))
    links = document_links(root, resolver) if with_links else []
    extraction = Extraction(page, links, refresh_target(root, resolver))
    try:
        _fill_content(page, root, resolver, options)
    except Unextractable as refusal:
        page.outcome, page.error = refusal.outcome, str(refusal)
    return extraction


def _new_page(url: str | None, content_type: str, metadata: Metadata) -> Page:
    page = Page.without_content(url, "ok", None, content_type=content_type)
    for field in Metadata.__struct_fields__:
        if isinstance(value := getattr(metadata, field), str):
            setattr(page.metadata, field, one_line(value) or None)
    page.metadata.url = url or page.metadata.url
    return page


def _fill_content(
    page: Page, root: Element, resolver: UrlResolver, options: ContentOptions
) -> None:
    # The whole page is judged before selectors or Readability cut the tree.
    words = visible_words(_body(root), at_most=_SPARSE_WORDS)
    if challenge := detect_challenge(root, words):
        raise Unextractable("blocked", challenge)
    is_sparse = words < _SPARSE_WORDS and not reveal_hidden_page(_body(root), _SPARSE_WORDS)
    if is_sparse and not options.include:
        _add_islands(root, resolver, page.structured_data)
    included = None
    if options.include or options.exclude or options.only_main_content:
        included, page.error = narrow(root, options)
    if included is not None:
        blocks = read_blocks(Selection(included), resolver)
    else:
        blocks = _read_main_content(
            root, resolver, page.metadata, "full" if is_sparse else options.mode
        )
    page.content = write_content(blocks, page.metadata, options)
    if not page.content.markdown:
        raise Unextractable("empty", _why_empty(options, page.error))


def _body(root: Element) -> Element:
    return next(root.iterchildren("body"))


def _add_islands(root: Element, resolver: UrlResolver, structured_data: list[Any]) -> None:
    """Put into a nearly empty page what its scripts hold, or find that it needs them to run."""
    body = _body(root)
    shown = read_blocks(Selection([body]), resolver)
    text = plain_text(shown)
    islands = read_islands(root, structured_data)
    held = plain_text(read_blocks(Selection([islands]), resolver)) if islands is not None else ""
    is_shell = needs_scripts(root, text, has_images=bool(shown))
    if islands is not None and held and (is_shell or count_words(held) > count_words(text)):
        # Whatever the page shows besides, such as a heading or a price, stays.
        for block in list(body.iter(*BLOCK_TAGS)):
            line = one_line(text_of(block))
            if block is not body and line and (line in held or is_placeholder(line)):
                block.clear(keep_tail=True)
        islands.tag = "article"
        (mains[0] if (mains := body.findall(".//main")) else body).append(islands)
    elif is_shell:
        raise Unextractable("needs_js", _NEEDS_JS)


def _read_main_content(
    root: Element, resolver: UrlResolver, metadata: Metadata, mode: Mode
) -> list[Block]:
    if mode == "auto":
        from noxa.extraction.selection.choose import choose_content

        if blocks := read_blocks(
            choose_content(root, metadata.title, metadata.url), resolver, is_exact=False
        ):
            return blocks
    elif mode == "article":
        from noxa.extraction.readability.article import article_element

        article = article_element(deepcopy(root), resolver.base)
        if article is not None and (blocks := read_blocks(Selection([article]), resolver)):
            return _under_title(blocks, metadata.title)
    return read_blocks(Selection([_body(root)]), resolver)


def _under_title(blocks: list[Block], title: str | None) -> list[Block]:
    """Readability takes the title out of the article, and we put it back."""
    headings = [block for block in blocks[:3] if isinstance(block, Heading)]
    if not title or any(h.level == 1 or plain_text([h]) == title for h in headings):
        return blocks
    return [Heading(1, [title]), *blocks]


def _why_empty(options: ContentOptions, complaint: str | None) -> str:
    if complaint:
        return complaint
    if options.include or options.exclude:
        return "The selectors leave no text."
    return "The page has no text."
