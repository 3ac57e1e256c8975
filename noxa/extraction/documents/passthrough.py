"""Markdown, plain text and JSON, which come out as they went in."""

from __future__ import annotations

import re

from noxa.core.page import Metadata
from noxa.core.source import Source
from noxa.core.text import without_controls
from noxa.extraction.documents.decoding import decode_text
from noxa.extraction.documents.document import Document
from noxa.extraction.nodes import Block, Verbatim

_PARAGRAPH_START = re.compile(r"(?<=\n\n)(?=[^\n])")


def read_markdown(source: Source) -> Document:
    from noxa.extraction.documents.markdown import split_markdown

    return Document(*split_markdown(_text(source), source.url), "text/markdown")


def read_text(source: Source) -> Document:
    paragraphs = _PARAGRAPH_START.split(_text(source))
    blocks: list[Block] = [Verbatim(text, text.strip("\n")) for text in paragraphs]
    return Document(blocks, Metadata(), "text/plain")


def read_json(source: Source) -> Document:
    text = _text(source)
    return Document([Verbatim(text, text.strip())], Metadata(), "application/json")


def _text(source: Source) -> str:
    text = decode_text(source.body, source.content_type, source.url)
    # A form feed parts two pages, and so two words.
    return without_controls(text.replace("\f", "\n"))
