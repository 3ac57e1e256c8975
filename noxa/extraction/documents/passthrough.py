"""Markdown, plain text and JSON, which come out as they went in, less any live markup."""

from __future__ import annotations

import re

from noxa.core.llms_txt import LLMS_TXT, llms_file_name
from noxa.core.page import Metadata
from noxa.core.source import Source
from noxa.core.text import without_controls
from noxa.core.urls import request_url
from noxa.extraction.bounds import check_lines
from noxa.extraction.documents.decoding import decode_text
from noxa.extraction.documents.document import Document
from noxa.extraction.nodes import Block, Verbatim
from noxa.extraction.render.sanitise import sanitise_json, sanitise_markdown, with_fence_closed

_PARAGRAPH_START = re.compile(r"(?<=\n\n)(?=[^\n])")
_BASE_URL = re.compile(r"^Base URL:[ \t]*+(\S++)[ \t\r]*$", re.M)


def read_markdown(source: Source) -> Document:
    from noxa.extraction.documents.markdown import split_markdown

    text = _lines(source)
    blocks, metadata = split_markdown(text, _declared_base(source, text) or source.url)
    return Document(_sanitised(blocks, keeps_plain_tags=True), metadata, "text/markdown")


def _declared_base(source: Source, text: str) -> str | None:
    """An `llms.txt` may say above its first section what its links are relative to."""
    if llms_file_name(source.file_name or source.url) != LLMS_TXT:
        return None
    line = _BASE_URL.search(text.partition("\n## ")[0])
    base = request_url(line[1]) if line else None
    return base and base.removesuffix("/") + "/"


def read_text(source: Source) -> Document:
    blocks = [Verbatim(text, text.strip("\n")) for text in _PARAGRAPH_START.split(_lines(source))]
    return Document(_sanitised(blocks, keeps_plain_tags=False), Metadata(), "text/plain")


def read_json(source: Source) -> Document:
    text = _text(source)
    return Document([Verbatim(sanitise_json(text), text.strip())], Metadata(), "application/json")


def _sanitised(blocks: list[Verbatim], *, keeps_plain_tags: bool) -> list[Block]:
    """Only the whole file shows what is code. Each block then takes back its number of lines."""
    text = "".join([block.source for block in blocks])
    safe = with_fence_closed(sanitise_markdown(text, keeps_plain_tags=keeps_plain_tags))
    if safe != text:
        start = 0
        for block in blocks[:-1]:
            end = start
            for _ in range(block.source.count("\n")):
                end = safe.index("\n", end) + 1
            block.source, start = safe[start:end], end
        blocks[-1].source = safe[start:]
    return [*blocks]


def _lines(source: Source) -> str:
    text = _text(source)
    check_lines(text)
    return text


def _text(source: Source) -> str:
    text = decode_text(source.body, source.content_type, source.url)
    # A form feed parts two pages, and so two words.
    return without_controls(text.replace("\f", "\n"))
