"""Inline elements: links, styles, line breaks, buttons and embedded media."""

from __future__ import annotations

import re
from typing import Literal

from noxa.extraction.characters import one_line
from noxa.extraction.nodes import (
    Hyperlink,
    Inline,
    InlineCode,
    InlineMath,
    Picture,
    Styled,
)
from noxa.extraction.parsing import Element, text_of
from noxa.extraction.structure.line import BREAK
from noxa.extraction.structure.walker import Handler, Walker, Wrapper
from noxa.extraction.tags import BLOCK_TAGS, HEADING_TAGS
from noxa.extraction.urls import is_safe

_PERMALINK_MARKS = frozenset("¶ # § 🔗 ⚓ ⚓︎ ∞ permalink Permalink".split())
_MAX_MARK_LENGTH = 12
_STYLABLE = frozenset({str, Hyperlink, Styled, InlineCode, InlineMath})
_COPY_LABEL = re.compile(r"(?:copy|copied|kopieren|copier|copiar|复制|コピー)(?:\W.{0,20})?", re.I)
_MAX_BUTTON_LABEL_WORDS = 4
_PROSE_TAGS = frozenset({"p", "dt", "font", "em", "i", "b", "strong"})
# Where two texts that touch would fuse into a word that neither holds: "2023" and "5 min".
_FUSED = re.compile(r"\w[^\W_]\0(?:[A-ZÀ-Þ$€£].|\d.)|\d\0[^\W\d_]{3}|\w:\0\w")
_VIDEO_EMBEDS = [
    (
        re.compile(r"(?:https?:)?//(?:www\.)?youtube(?:-nocookie)?\.com/embed/(?!videos)([\w-]+)"),
        "https://www.youtube.com/watch?v={}",
    ),
    (
        re.compile(r"(?:https?:)?//player\.vimeo\.com/(video/\d+(?:\?h=\w+)?)"),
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
    are_two_links = element.tag == previous.tag == "a" and element.get("href") != previous.get(
        "href"
    )
    if are_two_links or (parent.tag not in _PROSE_TAGS and _would_fuse(previous, element)):
        walker.line.append(" ")


def _would_fuse(first: Element, second: Element) -> bool:
    return _FUSED.search(f"{text_of(first)[-2:]}\0{text_of(second)[:3]}") is not None


def style_reader(
    style: Literal["emphasis", "strong", "strike", "superscript", "subscript"],
) -> Handler:
    def wrap(nodes: list[Inline]) -> list[Inline]:
        return [Styled(style, nodes)] if any(type(n) in _STYLABLE for n in nodes) else nodes

    def read(walker: Walker, element: Element) -> None:
        if walker.line and style == "strong":
            _keep_apart(walker, element)
        if walker.wrappers and walker.is_inside(style):
            walker.children(element)
        elif len(element):
            walker.wrapped(element, Wrapper(style, wrap, len(walker.line)))
        elif source := element.text:
            text = one_line(source)
            walker.add(Styled(style, [text]) if text else " ", source)

    return read


def read_link(walker: Walker, element: Element) -> None:
    href = element.get("href")
    if href is None or walker.skipping or (walker.wrappers and walker.is_inside("link")):
        return walker.children(element)
    if ("#" in href or walker.in_heading) and _is_mark(walker, element, href):
        return None
    line = walker.line
    if line:
        _keep_apart(walker, element)
    url = walker.resolver.resolve(href)
    leads_nowhere = href in ("", "#") or (walker.in_heading and href[0] == "#")
    if not url or leads_nowhere or not is_safe(url):
        walker.children(element)
    elif len(element):
        walker.wrapped(element, Wrapper("link", _Link(walker, element, url).wrap, len(line)))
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


class _Link:
    """A link round several blocks, such as a card, goes on the heading or the first text."""

    __slots__ = ("_element", "_is_spent", "_url", "_walker")

    def __init__(self, walker: Walker, element: Element, url: str) -> None:
        self._walker = walker
        self._element = element
        self._url = url
        self._is_spent = False

    def wrap(self, nodes: list[Inline]) -> list[Inline]:
        if self._is_spent:
            return nodes
        is_open = self._walker.is_inside("link")
        if is_open and not self._walker.in_heading and self._has_better_place(nodes):
            return nodes
        self._is_spent = True
        return [Hyperlink(self._url, nodes)]

    def _has_better_place(self, nodes: list[Inline]) -> bool:
        if all(type(node) is Picture for node in nodes):
            return any(map(str.strip, self._element.itertext()))
        heading = next(self._element.iter(*HEADING_TAGS), None)
        return heading is not None and heading not in self._walker.claimed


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
    is_control = is_label and not walker.in_heading and element.get("aria-controls") is None
    walker.line.append(" ")
    if not _COPY_LABEL.fullmatch(label) and not (is_control and walker.drops_buttons):
        walker.children(element)
        walker.line.append(" ")


def read_frame(walker: Walker, element: Element) -> None:
    """An embedded video becomes its address."""
    source = element.get("data-src") or element.get("src", "")
    for pattern, address in _VIDEO_EMBEDS:
        if (match := pattern.match(source)) and not walker.is_inside("link"):
            walker.add(Hyperlink(address.format(match[1]), []), " ")


def read_player(walker: Walker, element: Element) -> None:
    """A video or sound that the reader can play, unlike a moving backdrop, becomes its address."""
    if element.get("controls") is None or walker.is_inside("link"):
        return
    sources = (part.get("src") for part in element.iter("video", "audio", "source"))
    source = next(filter(None, sources), None)
    url = walker.resolver.resolve(source) if source else None
    if url and url.startswith(("http://", "https://")):
        walker.add(Hyperlink(url, []), " ")
