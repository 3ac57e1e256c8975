"""A markdown file as its top-level blocks, each with its source and with what it means."""

from __future__ import annotations

import re
from html import unescape

from noxa.core.page import Metadata
from noxa.core.text import one_line
from noxa.extraction.documents.front_matter import read_front_matter
from noxa.extraction.html.parsing import parse_html
from noxa.extraction.html.region import Selection
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.nodes import Block, Code, Heading, Paragraph, Verbatim
from noxa.extraction.render.commonmark import top_level_blocks
from noxa.extraction.render.text import plain_line, plain_text
from noxa.extraction.structure.reader import read_blocks

_PLAIN_PARAGRAPH = re.compile(r"<p>([^<]+)</p>\n")
_LISTING = re.compile(r'<pre><code(?: class="language-([^"]*)")?>([^<]*)</code></pre>\n')


def split_markdown(text: str, url: str | None) -> tuple[list[Verbatim], Metadata]:
    front, metadata = read_front_matter(text)
    blocks = [Verbatim(front, "")] if front else []
    resolver = UrlResolver(url, len(text))
    for source, html in top_level_blocks(text[len(front) :]):
        meaning = _meaning(html, resolver)
        heading = meaning[0] if len(meaning) == 1 and isinstance(meaning[0], Heading) else None
        if heading and heading.level == 1 and not metadata.title:
            metadata.title = plain_line(heading.children)
        blocks.append(Verbatim(source, plain_text(meaning), heading, meaning))
    return blocks, metadata


def _meaning(html: str, resolver: UrlResolver) -> list[Block]:
    """Markdown may hold any HTML, so all but the plainest blocks are read as HTML."""
    if paragraph := _PLAIN_PARAGRAPH.fullmatch(html):
        return [Paragraph([one_line(unescape(paragraph[1]))])]
    if listing := _LISTING.fullmatch(html):
        return [Code(unescape(listing[2]).removesuffix("\n"), listing[1] and unescape(listing[1]))]
    root = parse_html(f"<body>{html}")
    return read_blocks(Selection([next(root.iterchildren("body"))]), resolver)
