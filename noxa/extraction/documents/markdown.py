"""A markdown file as its top-level blocks, each with its source and with what it means."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from noxa.extraction.characters import one_line
from noxa.extraction.nodes import Block, Code, Heading, Paragraph, Verbatim
from noxa.extraction.parsing import parse_html
from noxa.extraction.render.text import plain_line, plain_text
from noxa.extraction.selected import Selection
from noxa.extraction.structure.reader import read_blocks
from noxa.extraction.urls import UrlResolver
from noxa.page import Metadata

_FRONT_MATTER = re.compile(r"---[ \t]*\n(\w[\w -]*:.*?)\n(?:---|\.\.\.)[ \t]*(?:\n+|\Z)", re.S)
_MAX_FRONT_MATTER_LENGTH = 64 * 1024


def split_markdown(text: str, url: str | None) -> tuple[list[Block], Metadata]:
    blocks: list[Block] = []
    metadata = Metadata()
    if front := _FRONT_MATTER.match(text, 0, _MAX_FRONT_MATTER_LENGTH):
        blocks.append(Verbatim(front[0], ""))
        metadata, text = _read_front_matter(front[1]), text[front.end() :]
    lines = re.split(r"(?<=\n)", text)
    groups = _top_level(_parser().parse(text))
    starts = [0, *(tokens[0].map[0] for tokens in groups[1:] if tokens[0].map), len(lines)]
    resolver = UrlResolver(url)
    for tokens, start, end in zip(groups or [[]], starts, starts[1:], strict=False):
        meaning = _meaning(tokens, resolver)
        is_heading = meaning and tokens[0].type == "heading_open"
        heading = meaning[0] if is_heading and isinstance(meaning[0], Heading) else None
        if heading and heading.level == 1 and not metadata.title:
            metadata.title = plain_line(heading.children)
        blocks.append(Verbatim("".join(lines[start:end]), plain_text(meaning), heading, meaning))
    return blocks, metadata


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def _top_level(tokens: list[Token]) -> list[list[Token]]:
    groups: list[list[Token]] = []
    for token in tokens:
        if token.level == 0 and token.nesting >= 0:
            groups.append([])
        groups[-1].append(token)
    return groups


def _meaning(tokens: list[Token], resolver: UrlResolver) -> list[Block]:
    """Markdown may hold any HTML, so all but the plainest blocks are read as HTML."""
    match tokens:
        case [Token(type="fence") as fence]:
            return [Code(fence.content.removesuffix("\n"), next(iter(fence.info.split()), None))]
        case [Token(type="paragraph_open"), Token(children=[Token(type="text") as only]), _]:
            return [Paragraph([one_line(only.content)])]
    parser = _parser()
    root = parse_html("<body>" + parser.renderer.render(tokens, parser.options, {}))
    return read_blocks(Selection([next(root.iterchildren("body"))]), resolver)


def _read_front_matter(text: str) -> Metadata:
    import yaml

    try:
        # This loader makes nothing but strings, lists and dictionaries.
        fields: Any = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return Metadata()

    def first(*names: str) -> str | None:
        values = (fields.get(name) for name in names) if isinstance(fields, dict) else ()
        return next((value for value in values if value and isinstance(value, str)), None)

    return Metadata(
        title=first("title"),
        description=first("description", "summary"),
        author=first("author"),
        published_date=first("published_date", "date"),
        language=first("language", "lang"),
    )
