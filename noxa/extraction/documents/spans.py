"""Stretches of text that each have one look, as Word and PDF hold them, to nested inline nodes."""

from __future__ import annotations

import re
from itertools import groupby
from typing import NamedTuple, TypeAlias

from noxa.core.text import one_line
from noxa.extraction.nodes import Block, Heading, Hyperlink, Inline, InlineCode, Styled
from noxa.extraction.render.text import plain_line
from noxa.extraction.structure.line import tidy

_TITLE_REACH = 6
_SECTION_NUMBER = re.compile(r"\d(?:\.\d+)*\.? ")


class Look(NamedTuple):
    """From the outermost wrapping to the innermost."""

    href: str | None = None
    strong: bool = False
    emphasis: bool = False
    strike: bool = False
    superscript: bool = False
    subscript: bool = False
    code: bool = False

    def shared_with(self, other: Look) -> Look:
        """The look of a space between the two."""
        pairs = zip(self, other, _PLAIN, strict=True)
        return Look._make(mine if mine == theirs else plain for mine, theirs, plain in pairs)


Span: TypeAlias = tuple[Inline, Look]

_PLAIN = Look()


def styled_line(spans: list[Span]) -> list[Inline]:
    return tidy(_nested(spans, 0))[1]


def _nested(spans: list[Span], depth: int) -> list[Inline]:
    if depth == len(_PLAIN) or all(look == _PLAIN for _, look in spans):
        return [content for content, _ in spans]
    pieces: list[Inline] = []
    for value, group in groupby(spans, lambda span: span[1][depth]):
        inner = _nested(list(group), depth + 1)
        if not value:
            pieces += inner
            continue
        # Markup must hug its text, so the spaces at its ends move outside.
        before, children, after = tidy(inner)
        pieces += [before, *_wrapped(Look._fields[depth], value, children), after]
    return pieces


def _wrapped(trait: str, value: object, children: list[Inline]) -> list[Inline]:
    if not children:
        return []
    if trait == "href":
        return [Hyperlink(str(value), children)]
    if trait == "code":
        return [InlineCode(one_line(node)) if isinstance(node, str) else node for node in children]
    return [Styled(trait, children)]  # type: ignore[arg-type]


def without_prefix(nodes: list[Inline], length: int) -> list[Inline]:
    """The line less its first characters, however they are styled."""
    for index, node in enumerate(nodes):
        text = node if isinstance(node, str) else plain_line([node])
        if length >= len(text):
            length -= len(text)
            continue
        if isinstance(node, Styled | Hyperlink):
            node.children = without_prefix(node.children, length)
        elif isinstance(node, InlineCode):
            node.code = node.code[length:]
        return [text[length:].lstrip() if isinstance(node, str) else node, *nodes[index + 1 :]]
    return []


def first_heading(blocks: list[Block]) -> str | None:
    """The highest heading at the start of a document, which serves as its title."""
    headings = [block for block in blocks[:_TITLE_REACH] if isinstance(block, Heading)]
    title = plain_line(min(headings, key=lambda h: h.level).children) if headings else ""
    return None if _SECTION_NUMBER.match(title) else title or None
