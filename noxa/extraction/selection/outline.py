"""One walk of a page's tree into a flat table of its text blocks and their containers."""

from __future__ import annotations

import sys

from msgspec import Struct

from noxa.extraction.html.parsing import Element, text_of
from noxa.extraction.html.tags import BLOCK_TAGS, UNSEEN_TAGS, class_hides, is_hidden, style_hides
from noxa.extraction.selection.marks import FOOTER, FRAGMENT_LINK, LINK, NAV, ROLE_MARKS, TAG_MARKS
from noxa.extraction.selection.menus import MENU_TAGS, MenuReader

# How a row's element stands for the row.
WHOLE, OPENING_RUN, FOLLOWING_RUN, INLINE_CONTAINER = range(4)

# How the walk treats an element. The order matters: from _BLOCK on, it ends a run of text.
_UNSEEN, _INLINE, _LINK, _IMAGE, _BLOCK, _CODE, _MAYBE_MENU = range(7)
_KINDS = {
    "a": _LINK,
    "img": _IMAGE,
    **dict.fromkeys(BLOCK_TAGS, _BLOCK),
    **dict.fromkeys(["pre", "listing", "xmp"], _CODE),
    **dict.fromkeys(MENU_TAGS, _MAYBE_MENU),
    **dict.fromkeys(UNSEEN_TAGS, _UNSEEN),
}
_MAY_HIDE = frozenset({"noscript", "dialog"})
# A tag's kind and mark, and whether the tag alone, without a class, is a name.
_TRAITS = {
    tag: (_KINDS.get(tag, _INLINE), TAG_MARKS.get(tag, 0), tag in BLOCK_TAGS | _MAY_HIDE)
    for tag in (*_KINDS, *TAG_MARKS, *_MAY_HIDE)
}
_PLAIN = _INLINE, 0, False
_RARE_ATTRIBUTES = frozenset({"id", "role", "itemprop", "style", "hidden", "aria-hidden"})


class Outline(Struct):
    """Rows in post-order: a row's subtree is the rows from `firsts[row]` up to the row itself.

    A leaf, or block, is a run of text or images. An element that holds one row alone shares that
    row, so a chain of wrappers costs nothing and an element with nothing to read has no row.
    """

    firsts: list[int]
    elements: list[Element]
    forms: list[int]
    marks: list[int]
    # The outermost name of each row, by which rows that repeat a pattern are recognised.
    signatures: list[int]
    # For each block: its text, then its row, its length inside links and its number of links.
    texts: list[str]
    block_counts: list[int]
    # The distinct names ("tag classes", or an id and role), then pairs of a row and its name.
    names: list[str]
    row_names: list[int]


class TooManyRowsError(Exception):
    pass


def read_outline(body: Element, max_rows: int = sys.maxsize) -> Outline:
    """The outline of what a reader sees under `body`.

    This loop is most of the cost of choosing content, which is why it is one piece.
    """
    outline = Outline([], [], [], [], [], [], [], [], [])
    firsts, elements, forms, marks = outline.firsts, outline.elements, outline.forms, outline.marks
    signatures, texts, block_counts = outline.signatures, outline.texts, outline.block_counts
    row_names = outline.row_names
    numbers = {"": 0}
    hiding: set[int] = set()
    pieces: list[str] = []
    ancestors: list[tuple[Element, int, int, int, int, int]] = []
    rows = run_marks = linked = links = link_depth = 0
    boundary, form = body, OPENING_RUN
    menus = MenuReader()
    traits_of, has_no_rare = _TRAITS.get, _RARE_ATTRIBUTES.isdisjoint

    def add_block(holder: Element, form: int, mark: int, signature: int) -> None:
        nonlocal rows, linked, links
        if rows >= max_rows:
            raise TooManyRowsError
        firsts.append(rows)
        elements.append(holder)
        forms.append(form)
        marks.append(mark)
        signatures.append(signature)
        texts.append(" ".join(pieces))
        block_counts.extend((rows, linked, links))
        pieces.clear()
        rows += 1
        linked = links = 0

    def add_container(holder: Element, form: int, mark: int, signature: int, first: int) -> None:
        nonlocal rows
        firsts.append(first)
        elements.append(holder)
        forms.append(form)
        marks.append(mark)
        signatures.append(signature)
        rows += 1

    element = body
    while True:
        label: str = element.tag  # type: ignore[assignment]
        kind, mark, is_named = traits_of(label, _PLAIN)
        name = extra_name = 0
        if kind > _UNSEEN:
            tag, classes = label, None
            if attributes := element.keys():
                if classes := element.get(b"class"):
                    label, is_named = f"{tag} {classes}", True
                if not has_no_rare(attributes):
                    kind, mark, extra_label = _read_rare_attributes(element, attributes, kind, mark)
                    extra_name = numbers.setdefault(extra_label, len(numbers))
            if is_named:
                name = numbers.get(label, 0)
                if not name:
                    name = numbers[label] = len(numbers)
                    if tag in _MAY_HIDE or (classes and class_hides(classes)):
                        hiding.add(name)
                if name in hiding and is_hidden(element):
                    kind, mark = _UNSEEN, 0

        if kind == _UNSEEN:
            run_marks |= mark
        else:
            text = element.text
            has_children = len(element)
            if kind >= _BLOCK:
                if pieces:
                    add_block(boundary, form, run_marks, 0)
                boundary, form, run_marks = element, OPENING_RUN, 0
                if kind > _BLOCK and has_children:
                    if kind == _CODE:
                        text, has_children = text_of(element), 0
                    elif menu := menus.read(element, mark):
                        (text, links, run_marks), has_children = menu, 0
                        linked = len(text)
            elif kind == _LINK:
                if (href := element.get(b"href")) is None:
                    kind, mark = _INLINE, mark - LINK
                else:
                    link_depth += 1
                    links += 1
                    if href and href[0] == "#":
                        mark |= FRAGMENT_LINK
            elif kind == _IMAGE:
                pieces.append("")
            first = rows
            if text and (text := text.strip()):
                pieces.append(text)
                if link_depth > 0:
                    linked += len(text)
            if has_children > 0:
                ancestors.append((element, kind, mark, first, name, extra_name))
                element = element[0]
                continue

        # Close this element, and each ancestor of which it is the last child.
        while True:
            if kind >= _BLOCK:
                if pieces and rows == first:
                    add_block(element, WHOLE, run_marks | mark, name)
                else:
                    if pieces:
                        add_block(boundary, form, run_marks, 0)
                    if rows == first:
                        name = extra_name = 0
                    elif firsts[-1] == first:
                        marks[-1] |= mark
                        elements[-1], forms[-1], signatures[-1] = element, WHOLE, name
                    else:
                        add_container(element, WHOLE, mark, name, first)
                row = rows - 1
                boundary, form, run_marks = element, FOLLOWING_RUN, 0
            elif kind > _UNSEEN:
                if kind == _LINK:
                    link_depth -= 1
                if pieces:
                    run_marks |= mark
                    row = rows
                else:
                    if rows == first:
                        name = extra_name = 0
                    elif firsts[-1] == first:
                        marks[-1] |= mark
                    else:
                        add_container(element, INLINE_CONTAINER, mark, name, first)
                    row = rows - 1
            else:
                name = extra_name = 0
            if name > 0:
                row_names += (row, name)
            if extra_name > 0:
                row_names += (row, extra_name)
            if not ancestors:
                outline.names = list(numbers)
                return outline
            if (text := element.tail) and (text := text.strip()):
                pieces.append(text)
                if link_depth > 0:
                    linked += len(text)
            if (following := element.getnext()) is not None:
                element = following
                break
            element, kind, mark, first, name, extra_name = ancestors.pop()


def _read_rare_attributes(
    element: Element, attributes: list[str], kind: int, mark: int
) -> tuple[int, int, str]:
    """The element's kind and marks, and its names other than classes."""
    label = element.get(b"id", "") if "id" in attributes else ""
    if "hidden" in attributes or ("style" in attributes and style_hides(element.get(b"style", ""))):
        if is_hidden(element):
            return _UNSEEN, 0, ""
        label = f"{label} hidden"
    if "role" in attributes:
        role = element.get(b"role", "")
        mark |= ROLE_MARKS.get(role, 0)
        if kind == _BLOCK and mark & (NAV | FOOTER):
            kind = _MAYBE_MENU
        label = f"{label} {role}"
    if "itemprop" in attributes:
        label = f"{label} itemprop {element.get(b'itemprop')}"
    if "aria-hidden" in attributes and element.get(b"aria-hidden") == "true":
        label = f"{label} unvoiced"
    # The space keeps these labels apart from those that start with a tag.
    return kind, mark, label and f" {label}"
