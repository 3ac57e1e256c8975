"""One walk of a page's tree into a flat table of its text blocks and their containers."""

from __future__ import annotations

from lxml import etree
from msgspec import Struct

from noxa.extraction.parsing import Element, text_of
from noxa.extraction.selection.marks import (
    BLOCK,
    CODE,
    FOLDED_MENU,
    FOOTER,
    FRAGMENT_LINK,
    IMAGE,
    LINK,
    NAV,
    ROLE_MARKS,
    TAG_MARKS,
    UNSEEN,
)
from noxa.extraction.tags import class_hides, is_hidden, style_hides

# How a row's element stands for the row.
WHOLE, OPENING_RUN, FOLLOWING_RUN, INLINE_CONTAINER = range(4)

_RARE_ATTRIBUTES = frozenset({"id", "role", "itemprop", "style", "hidden", "aria-hidden"})
_MAY_HIDE = frozenset({"noscript", "dialog"})
_MIN_MENU_LINKS = 6
_MAX_CHARACTERS_PER_MENU_LINK = 60
# Each try reads a whole subtree, so tries that fail are rationed to keep the walk linear.
_FAILED_MENU_TRIES = 12

_COUNT_LINKS = etree.XPath("count(.//a)")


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


def read_outline(body: Element) -> Outline:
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
    ancestors: list[tuple[Element, int, int, int, int]] = []
    rows = run_marks = linked = links = link_depth = 0
    menu_tries = _FAILED_MENU_TRIES
    boundary, form = body, OPENING_RUN

    def end_run() -> None:
        nonlocal rows, linked, links
        firsts.append(rows)
        elements.append(boundary)
        forms.append(form)
        marks.append(run_marks)
        signatures.append(0)
        texts.append(" ".join(pieces))
        block_counts.extend((rows, linked, links))
        pieces.clear()
        rows += 1
        linked = links = 0

    element = body
    while True:
        tag: str = element.tag  # type: ignore[assignment]
        mark = TAG_MARKS.get(tag, 0)
        name = extra_name = 0
        if mark < UNSEEN:
            label = tag
            if attributes := element.keys():
                if classes := element.get(b"class"):
                    label = f"{tag} {classes}"
                if not _RARE_ATTRIBUTES.isdisjoint(attributes):
                    mark, extra_label = _read_rare_attributes(element, attributes, mark)
                    extra_name = numbers.setdefault(extra_label, len(numbers))
            if mark >= BLOCK or label is not tag or tag in _MAY_HIDE:
                name = numbers.get(label, 0)
                if not name:
                    name = numbers[label] = len(numbers)
                    if tag in _MAY_HIDE or (label is not tag and class_hides(classes)):
                        hiding.add(name)
                if name in hiding and is_hidden(element):
                    mark = UNSEEN

        if mark >= UNSEEN:
            run_marks |= mark - UNSEEN
            mark = UNSEEN
        else:
            text = element.text
            has_children = len(element)
            if mark >= BLOCK:
                if pieces:
                    end_run()
                boundary, form, run_marks = element, OPENING_RUN, 0
                if has_children and mark & (CODE | NAV | FOOTER):
                    if mark & CODE:
                        text, has_children = text_of(element), 0
                    elif menu_tries and (menu := _read_menu(element)):
                        (text, links), has_children = menu, 0
                        linked, run_marks = len(text), FOLDED_MENU
                    elif menu_tries and menu is None:
                        menu_tries -= 1
            elif mark & LINK:
                if (href := element.get(b"href")) is None:
                    mark -= LINK
                else:
                    link_depth += 1
                    links += 1
                    if href[:1] == "#":
                        mark |= FRAGMENT_LINK
            elif mark & IMAGE:
                pieces.append("")
            first = rows
            if text and (text := text.strip()):
                pieces.append(text)
                if link_depth:
                    linked += len(text)
            if has_children:
                ancestors.append((element, mark, first, name, extra_name))
                element = element[0]
                continue

        # Close this element, and each ancestor of which it is the last child.
        while True:
            if mark < UNSEEN:
                if mark >= BLOCK:
                    if pieces:
                        end_run()
                    boundary, form, run_marks = element, FOLLOWING_RUN, 0
                elif mark & LINK:
                    link_depth -= 1
                if pieces:
                    run_marks |= mark
                    if name:
                        row_names += (rows, name)
                    if extra_name:
                        row_names += (rows, extra_name)
                elif rows > first:
                    if firsts[-1] != first:
                        firsts.append(first)
                        elements.append(element)
                        forms.append(WHOLE if mark >= BLOCK else INLINE_CONTAINER)
                        marks.append(mark)
                        signatures.append(name)
                        rows += 1
                    else:
                        marks[-1] |= mark
                        if mark >= BLOCK:
                            elements[-1], forms[-1], signatures[-1] = element, WHOLE, name
                    row_names += (rows - 1, name)
                    if extra_name:
                        row_names += (rows - 1, extra_name)
            if not ancestors:
                outline.names = list(numbers)
                return outline
            if (text := element.tail) and (text := text.strip()):
                pieces.append(text)
                if link_depth:
                    linked += len(text)
            if (following := element.getnext()) is not None:
                element = following
                break
            element, mark, first, name, extra_name = ancestors.pop()


def _read_rare_attributes(element: Element, attributes: list[str], mark: int) -> tuple[int, str]:
    """The element's marks, and its names other than classes."""
    label = element.get(b"id", "") if "id" in attributes else ""
    if "hidden" in attributes or ("style" in attributes and style_hides(element.get(b"style", ""))):
        if is_hidden(element):
            return UNSEEN, ""
        label = f"{label} hidden"
    if "role" in attributes:
        role = element.get(b"role", "")
        mark |= ROLE_MARKS.get(role, 0)
        label = f"{label} {role}"
    if "itemprop" in attributes:
        label = f"{label} itemprop {element.get(b'itemprop')}"
    if "aria-hidden" in attributes and element.get(b"aria-hidden") == "true":
        label = f"{label} unvoiced"
    # The space keeps these labels apart from those that start with a tag.
    return mark, label and f" {label}"


def _read_menu(element: Element) -> tuple[str, int] | tuple[()] | None:
    """The text and number of links of an element that is a menu and no more.

    Menus are much of a page and are kept or dropped whole, so each is read as one block.
    Empty for an element with few links; None for one that holds something besides.
    """
    links = int(_COUNT_LINKS(element))
    if links < _MIN_MENU_LINKS:
        return ()
    if next(element.iter("h1", "main", "article", "pre"), None) is not None:
        return None
    text = " ".join(text_of(element).split())
    return (text, links) if 0 < len(text) < links * _MAX_CHARACTERS_PER_MENU_LINK else None
