"""Headings, and the anchors that lead to them."""

from __future__ import annotations

from urllib.parse import unquote

from noxa.core.text import one_line
from noxa.extraction.html.parsing import Element, text_of
from noxa.extraction.nodes import Block, Heading, Paragraph
from noxa.extraction.render.text import plain_line
from noxa.extraction.structure.line import BREAK, flatten, unbolded
from noxa.extraction.structure.walker import Walker

# A heading that holds more blocks than this was never closed, and only its first is the heading.
_MAX_HEADING_BLOCKS = 3
# A longer one is a paragraph that wanted large type, and would swell each chunk's heading path.
_MAX_HEADING_LENGTH = 300
_MAX_LABEL_LENGTH = 80
_MAX_ANCHOR_LEVELS = 5
_LEVELS = {str(level): level for level in range(1, 7)}


def read_heading(walker: Walker, element: Element) -> None:
    if walker.line:
        walker.flush()
    outer, walker.in_heading = walker.in_heading, True
    blocks: list[Block] = []
    walker.block(element, into=blocks)
    walker.in_heading = outer
    is_whole = len(blocks) <= _MAX_HEADING_BLOCKS and {*map(type, blocks)} == {Paragraph}
    own = blocks if is_whole else blocks[:1]
    line = unbolded(flatten(own)) if own and type(own[0]) is Paragraph else []
    if line and 0 < len(plain_line(line)) <= _MAX_HEADING_LENGTH:
        if len(line) > 1:
            line = [" " if node is BREAK else node for node in line]
        has_label = _is_label(walker.blocks, element)
        heading = Heading(_level(element), line, _anchor(element), has_label)
        if is_repeat := _repeats_last(heading, walker.blocks):
            walker.discard(own)
        blocks[: len(own)] = [] if is_repeat else [heading]
    walker.blocks += blocks


def _repeats_last(heading: Heading, blocks: list[Block]) -> bool:
    """Themes write a heading once for each size of screen."""
    if not blocks or type(last := blocks[-1]) is not Heading:
        return False
    return last.level == heading.level and last.children == heading.children


def _level(element: Element) -> int:
    return _LEVELS.get(element.get("aria-level") or str(element.tag)[1:], 2)


def _is_label(blocks: list[Block], heading: Element) -> bool:
    """Whether the last block is a short line that opens the heading's own container."""
    above = heading.getprevious()
    if above is None or above.getprevious() is not None:
        return False
    match blocks[-1:]:
        case [Paragraph(children)] if len(text := plain_line(children)) <= _MAX_LABEL_LENGTH:
            return not text.endswith((".", "。")) and text == one_line(text_of(above))
    return False


def _anchor(heading: Element) -> str | None:
    name = heading.get("id") or _name_inside(heading) or _name_around(heading)
    return one_line(name) if name else None


def _name_inside(heading: Element) -> str | None:
    """Where the heading's permalink leads, or else the first target that it holds."""
    following = heading.getnext()
    links = list(heading.iter("a")) if len(heading) else []
    if following is not None and following.tag == "a" and not text_of(following).strip():
        links.append(following)
    for link in links:
        href = link.get("href", "")
        if href[:1] == "#" and href[1:] and not any(map(str.isalnum, text_of(link))):
            return unquote(href[1:])
    targets = heading.iterdescendants("a", "span") if len(heading) else ()
    return next(filter(None, map(_name, targets)), None)


def _name_around(heading: Element) -> str | None:
    """The id of a section that the heading opens, or an empty target just before it."""
    element = heading
    for _ in range(_MAX_ANCHOR_LEVELS):
        nearest = None
        previous = element.getprevious()
        while previous is not None:
            if len(previous) or (previous.text or "").strip() or (previous.tail or "").strip():
                return nearest
            nearest = nearest or _name(previous)
            previous = previous.getprevious()
        parent = element.getparent()
        if parent is None or parent.tag == "body" or (parent.text or "").strip():
            return nearest
        if name := parent.get("id") or nearest:
            return name
        element = parent
    return None


def _name(element: Element) -> str | None:
    return element.get("id") or (element.get("name") if element.tag == "a" else None)
