"""Inline elements: links, styles, line breaks, buttons and embedded media."""

from __future__ import annotations

import re
from typing import Literal

from msgspec import Struct

from noxa.core.patterns import lazy_pattern
from noxa.core.text import one_line
from noxa.extraction.html.parsing import Element, text_of
from noxa.extraction.html.tags import BLOCK_TAGS, HEADING_TAGS
from noxa.extraction.html.urls import is_safe
from noxa.extraction.nodes import (
    Hyperlink,
    Inline,
    InlineCode,
    InlineMath,
    Picture,
    Styled,
)
from noxa.extraction.structure.line import BREAK
from noxa.extraction.structure.walker import Handler, Walker

_PERMALINK_MARKS = frozenset("¶ # § 🔗 ⚓ ⚓︎ ∞ permalink Permalink".split())
_MAX_MARK_LENGTH = 12
_STYLABLE = frozenset({str, Hyperlink, Styled, InlineCode, InlineMath})
_COPY_LABEL = lazy_pattern(
    r"(?:copy|copied|kopieren|copier|copiar|复制|コピー)(?:\W.{0,20})?", re.I
)
_MAX_BUTTON_LABEL_WORDS = 4
_PROSE_TAGS = frozenset({"p", "dt", "font", "em", "i", "b", "strong"})
# Where two texts that touch would fuse into a word that neither holds: "2023" and "5 min".
_FUSED = lazy_pattern(r"\w[^\W_]\0(?:[A-ZÀ-Þ$€£].|\d.)|\d\0[^\W\d_]{3}|\w:\0\w")
_LABEL_CLASS = lazy_pattern(r"(?:label|badge|chip|pill)(?!\S)")
_VIDEO_EMBEDS = [
    (
        lazy_pattern(
            r"(?:https?:)?//(?:www\.)?youtube(?:-nocookie)?\.com/embed/(?!videos)([\w-]+)"
        ),
        "https://www.youtube.com/watch?v={}",
    ),
    (
        lazy_pattern(r"(?:https?:)?//player\.vimeo\.com/(video/\d+(?:\?h=\w+)?)"),
        "https://player.vimeo.com/{}",
    ),
]


def read_span(walker: Walker, element: Element) -> None:
    line = walker.line
    if line:
        _keep_apart(walker, element)
    if len(element):
        walker.children(element)
    elif (text := element.text) and (line or not text.isspace()):
        line.append(text)


def _keep_apart(walker: Walker, element: Element) -> None:
    """Put a space between neighbours that only a style sheet keeps from touching."""
    if type(last := walker.line[-1]) is str and not (last[-1].isalnum() or last[-1] == ":"):
        return
    previous = element.getprevious()
    if previous is None or previous.tail or (parent := element.getparent()) is None:
        return
    if (parent.text or "").strip():
        return
    are_links = element.tag == previous.tag == "a"
    are_two_links = are_links and element.get("href") != previous.get("href")
    if are_two_links or (parent.tag not in _PROSE_TAGS and _would_fuse(previous, element)):
        walker.line.append(" ")


def _would_fuse(first: Element, second: Element) -> bool:
    # Items of one kind stand side by side if they are labels, or if each can be linked to.
    kind = first.get(b"class", "")
    have_ids = first.get(b"id") and second.get(b"id")
    if kind == second.get(b"class") and (have_ids or _LABEL_CLASS.search(kind)):
        return True
    return _FUSED.search(f"{text_of(first)[-2:]}\0{text_of(second)[:3]}") is not None


def style_reader(
    style: Literal["emphasis", "strong", "strike", "superscript", "subscript"],
) -> Handler:
    def wrap(nodes: list[Inline]) -> list[Inline]:
        return nodes if _STYLABLE.isdisjoint(map(type, nodes)) else [Styled(style, nodes)]

    def read(walker: Walker, element: Element) -> None:
        if walker.line and style == "strong":
            _keep_apart(walker, element)
        if style in walker.wrappers:
            walker.children(element)
        elif len(element):
            walker.wrapped(element, style, wrap)
        elif source := element.text:
            text = one_line(source)
            walker.add(Styled(style, [text]) if text else " ", source)

    return read


def read_link(walker: Walker, element: Element) -> None:
    href = element.get("href")
    if href is None or walker.skipping or "link" in walker.wrappers:
        return walker.children(element)
    if ("#" in href or walker.in_heading) and _is_mark(walker, element, href):
        return None
    if walker.line:
        _keep_apart(walker, element)
    url = walker.resolver.resolve(href)
    leads_nowhere = href in ("", "#") or (walker.in_heading and href[0] == "#")
    if not url or leads_nowhere or not is_safe(url):
        walker.children(element)
    elif len(element):
        walker.wrapped(element, "link", _Link(walker, element, url).wrap)
    elif source := element.text:
        text = one_line(source)
        walker.add(Hyperlink(url, [text]) if text else " ", source)
    return None


def _is_mark(walker: Walker, link: Element, href: str) -> bool:
    """Whether the link is a permalink's or a footnote's mark, which is then dealt with."""
    text = text_of(link).strip()
    if len(text) > _MAX_MARK_LENGTH:
        return False
    return text in _PERMALINK_MARKS or walker.notes.read_mark(link, href, text)


class _Link(Struct):
    """A link round several blocks, such as a card, goes on the heading or the first text."""

    walker: Walker
    element: Element
    url: str
    is_spent: bool = False

    def wrap(self, nodes: list[Inline]) -> list[Inline]:
        if self.is_spent:
            return nodes
        is_open = "link" in self.walker.wrappers
        if is_open and not self.walker.in_heading and self._has_better_place(nodes):
            return nodes
        self.is_spent = True
        return [Hyperlink(self.url, nodes)]

    def _has_better_place(self, nodes: list[Inline]) -> bool:
        if all(type(node) is Picture for node in nodes):
            return any(map(str.strip, self.element.itertext()))
        heading = next(self.element.iter(*HEADING_TAGS), None)
        return heading is not None and heading not in self.walker.claimed


def read_break(walker: Walker, element: Element) -> None:
    """Two breaks in a row end the paragraph."""
    for piece in reversed(walker.line):
        if piece is BREAK:
            return walker.flush()
        if type(piece) is not str or not piece.isspace():
            return walker.line.append(BREAK)
    return None


def read_as_paragraph(walker: Walker, element: Element) -> None:
    """An inline element that its style makes a block."""
    walker.flush()
    walker.children(element)
    walker.flush()


def read_with_newlines(walker: Walker, element: Element) -> None:
    """An element whose style shows the newlines in its text, as posts and comments do."""
    walker.flush()
    outer, walker.keeps_newlines = walker.keeps_newlines, True
    (walker.block if element.tag in BLOCK_TAGS else walker.children)(element)
    walker.flush()
    walker.keeps_newlines = outer


def read_classifier(walker: Walker, element: Element) -> None:
    """The type after a term in Sphinx's pages, where a style sheet draws the colon before it."""
    previous = element.getprevious()
    if previous is None or previous.get("class") != "classifier-delimiter":
        walker.line.append(": ")
    walker.children(element)


def read_quotation(walker: Walker, element: Element) -> None:
    if text_of(element).lstrip()[:1] in "\"'“„«‘「":
        walker.children(element)
    else:
        walker.line.append("“")
        walker.children(element)
        walker.line.append("”")


def read_button(walker: Walker, element: Element) -> None:
    """A button's label is not content, but an accordion's question is."""
    label = one_line(text_of(element))
    is_label = label.count(" ") < _MAX_BUTTON_LABEL_WORDS and not label.endswith(("?", "？"))
    is_heading = walker.in_heading and bool(label)
    is_control = is_label and not is_heading and element.get("aria-controls") is None
    walker.line.append(" ")
    if not _COPY_LABEL.fullmatch(label) and not (is_control and walker.drops_buttons):
        walker.children(element)
        walker.line.append(" ")


def read_frame(walker: Walker, element: Element) -> None:
    """An embedded video becomes its address."""
    source = element.get("data-src") or element.get("src", "")
    for pattern, address in _VIDEO_EMBEDS:
        if (match := pattern.match(source)) and "link" not in walker.wrappers:
            walker.add(Hyperlink(address.format(match[1]), []), " ")


def read_player(walker: Walker, element: Element) -> None:
    """A video or sound that the reader can play, unlike a moving backdrop, becomes its address."""
    if element.get("controls") is None or "link" in walker.wrappers:
        return
    sources = (part.get("src") for part in element.iter("video", "audio", "source"))
    source = next(filter(None, sources), None)
    url = walker.resolver.resolve(source) if source else None
    if url and url.startswith(("http://", "https://")):
        walker.add(Hyperlink(url, []), " ")
