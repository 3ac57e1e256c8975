"""Bulleted, numbered, task and definition lists."""

from __future__ import annotations

from msgspec import Struct

from noxa.core.patterns import lazy_pattern
from noxa.extraction.html.parsing import Element, text_of
from noxa.extraction.nodes import Block, Checkbox, Heading, InlineCode, ItemList, Paragraph
from noxa.extraction.render.text import plain_line
from noxa.extraction.structure.line import emboldened, tidy
from noxa.extraction.structure.walker import MAX_NESTING, Walker

_BULLETS = frozenset("•●▪◦·‣■")
_NUMBER = lazy_pattern(r"\s*(\d{1,8})(?!\d)")


class OpenList(Struct):
    # The number of the next item; None for bullets.
    number: int | None = None
    step: int = 1
    node: ItemList | None = None


def read_list(walker: Walker, element: Element) -> None:
    if walker.line:
        walker.flush()
    outer, walker.open_list = walker.open_list, _opened(element)
    follows_item = outer and walker.blocks and walker.blocks[-1] is outer.node
    if outer and outer.node and follows_item and walker.nesting + 1 < MAX_NESTING:
        # A list straight inside a list belongs to the item before it.
        walker.nesting += 1
        inner: list[Block] = []
        walker.block(element, into=inner)
        outer.node.items[-1] += inner
        walker.nesting -= 1
    else:
        walker.block(element)
    walker.open_list = outer


def _opened(element: Element) -> OpenList:
    if element.tag != "ol":
        return OpenList()
    start = _number(element.get("start"))
    if element.get("reversed") is None:
        return OpenList(1 if start is None else start)
    return OpenList(len(element.findall("li")) if start is None else start, step=-1)


def _number(value: str | None) -> int | None:
    return int(match[1]) if value and (match := _NUMBER.match(value)) else None


def read_item(walker: Walker, element: Element) -> None:
    if walker.nesting >= MAX_NESTING:
        return walker.block(element)
    current = walker.open_list = walker.open_list or OpenList()
    number = take_number(current, element)
    walker.nesting += 1
    item: list[Block] = []
    walker.block(element, into=item)
    walker.nesting -= 1
    if item:
        _drop_typed_marker(walker, item, element, number)
        _add_item(walker.blocks, current, item, number)
    return None


def _add_item(
    blocks: list[Block], current: OpenList, item: list[Block], number: int | None
) -> None:
    node = current.node if blocks and blocks[-1] is current.node else None
    if number is None and len(item) == 1 and type(item[0]) is ItemList:
        # A bullet that holds only a list is there to indent it.
        (node.items[-1] if node else blocks).extend(item)
    elif number is None and Heading in map(type, item):
        # Bullets with headings are cards or posts, which a list only lays out.
        blocks += item
    elif node and (node.start is None or number == node.start + len(node.items)):
        node.items.append(item)
    else:
        current.node = ItemList([item], number)
        blocks.append(current.node)


def _drop_typed_marker(
    walker: Walker, item: list[Block], element: Element, number: int | None
) -> None:
    """A page that hides a list's own markers writes them as text, which would double them."""
    if type(first := item[0]) is not Paragraph or type(text := first.children[0]) is not str:
        return
    marker, _, rest = text.partition(" ")
    if marker not in (_BULLETS if number is None else (f"{number}.", f"{number})")):
        return
    # Alone in its list, it is a date or a name, such as "1. Mai" or "2. Bundesliga".
    if number is not None and not _has_numbered_neighbour(element, number):
        return
    if line := [rest, *first.children[1:]] if rest else tidy(first.children[1:])[1]:
        first.children = line
    elif len(item) > 1:
        walker.discard([item.pop(0)])


def _has_numbered_neighbour(element: Element, number: int) -> bool:
    return any(
        neighbour is not None and _number(text_of(neighbour)) in (number - 1, number + 1)
        for neighbour in (element.getprevious(), element.getnext())
    )


def take_number(current: OpenList, item: Element) -> int | None:
    if current.number is None:
        return None
    stated = _number(item.get("value"))
    number = current.number if stated is None else stated
    current.number = number + current.step
    return number


def read_checkbox(walker: Walker, element: Element) -> None:
    """A box that opens an item and cannot be clicked marks a task."""
    is_fixed = element.get("type") == "checkbox" and element.get("disabled") is not None
    if is_fixed and walker.open_list and walker.nesting and not (walker.line or walker.blocks):
        walker.line += [Checkbox(element.get("checked") is not None), " "]


def read_term(walker: Walker, element: Element) -> None:
    """A defined term or a disclosure's summary: a bold line above what it introduces."""
    blocks: list[Block] = []
    walker.block(element, into=blocks)
    # libxml2 nests terms whose end tags are left out, so more than one may be here.
    if blocks and type(term := blocks[0]) is Paragraph:
        if "sig" in element.get("class", "").split() and (code := plain_line(term.children)):
            term.children = [InlineCode(code.removesuffix("[source]"))]
        term.children = emboldened(term.children)
    walker.blocks += blocks
