"""Headings, and the anchors that lead to them."""

from __future__ import annotations

from urllib.parse import unquote

from noxa.extraction.characters import one_line
from noxa.extraction.nodes import Block, Heading, Inline, Paragraph
from noxa.extraction.parsing import Element, text_of
from noxa.extraction.render.text import plain_line
from noxa.extraction.structure.line import BREAK, flatten, unbolded
from noxa.extraction.structure.walker import Walker

# A heading that holds more blocks than this was never closed, and only its first is the heading.
_MAX_HEADING_BLOCKS = 3
_MAX_LABEL_LENGTH = 80
_MAX_ANCHOR_LEVELS = 5


def read_heading(walker: Walker, element: Element) -> None:
    walker.flush()
    outer, walker.in_heading = walker.in_heading, True
    blocks = walker.contained(element)
    walker.in_heading = outer
    is_unclosed = len(blocks) > _MAX_HEADING_BLOCKS or any(type(b) is not Paragraph for b in blocks)
    own, rest = (blocks[:1], blocks[1:]) if is_unclosed else (blocks, [])
    line: list[Inline] = [" " if node is BREAK else node for node in unbolded(flatten(own))]
    if own and type(own[0]) is Paragraph and plain_line(line):
        has_label = _is_label(walker.blocks[-1:], element)
        walker.blocks += [Heading(_level(element), line, _anchor(element), has_label), *rest]
    else:
        walker.blocks += blocks


def _level(element: Element) -> int:
    level = element.get("aria-level") or str(element.tag)[1:]
    return int(level) if level in ("1", "2", "3", "4", "5", "6") else 2


def _is_label(last_blocks: list[Block], heading: Element) -> bool:
    """Whether the last block is a short line that opens the heading's own container."""
    above = heading.getprevious()
    if above is None or above.getprevious() is not None:
        return False
    match last_blocks:
        case [Paragraph(children)] if len(text := plain_line(children)) <= _MAX_LABEL_LENGTH:
            return not text.endswith((".", "。")) and text == one_line(text_of(above))
    return False


def _anchor(heading: Element) -> str | None:
    name = heading.get("id") or _name_inside(heading) or _name_around(heading)
    return one_line(name) if name else None


def _name_inside(heading: Element) -> str | None:
    """Where the heading's permalink leads, or else the first target that it holds."""
    following = heading.getnext()
    if not len(heading) and (following is None or following.tag != "a"):
        return None
    is_bare_link = following is not None and following.tag == "a" and not text_of(following).strip()
    for link in [
        *heading.iter("a"),
        *([following] if following is not None and is_bare_link else []),
    ]:
        href = link.get("href", "")
        if href[:1] == "#" and href[1:] and not any(map(str.isalnum, text_of(link))):
            return unquote(href[1:])
    return next(filter(None, map(_name, heading.iterdescendants("a", "span"))), None)


def _name_around(heading: Element) -> str | None:
    """The id of a section that the heading opens, or an empty target just before it."""
    element = heading
    for _ in range(_MAX_ANCHOR_LEVELS):
        nearest = None
        for previous in element.itersiblings(preceding=True):
            if len(previous) or (previous.text or "").strip() or (previous.tail or "").strip():
                return nearest
            nearest = nearest or _name(previous)
        parent = element.getparent()
        if parent is None or parent.tag == "body" or (parent.text or "").strip():
            return nearest
        if name := parent.get("id") or nearest:
            return name
        element = parent
    return None


def _name(element: Element) -> str | None:
    return element.get("id") or (element.get("name") if element.tag == "a" else None)
