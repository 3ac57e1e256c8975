"""Menus are much of a page and are kept or dropped whole, so each is read as one block."""

from __future__ import annotations

from itertools import islice
from typing import TypeAlias

from noxa.extraction.html.parsing import Element, text_of
from noxa.extraction.selection.marks import FOLDED_MENU, FOOTER, FRAGMENT_LINK, LINK, NAV

# Its text, its number of links and its marks.
Menu: TypeAlias = tuple[str, int, int]

MENU_TAGS = ("nav", "footer", "ul", "ol", "dl")

_MIN_LINKS = 6
_MIN_LINKS_OF_LIST = 4
_MAX_CHARACTERS_PER_LINK = 60
_MIN_LINKED_SHARE_OF_LIST = 0.85
_CONTENT_TAGS = ("h1", "main", "article", "pre")
_TEXT_TAGS = ("p", "h1", "pre", "table", "blockquote")
# With these a list is one of cards, whose parts tell the model what kind of page it is.
_CARD_TAGS = (*_CONTENT_TAGS, "h2", "h3", "h4", "p", "img", "table")
# Each try reads a whole subtree, so tries that fail are rationed to keep the walk linear.
_FAILED_TRIES = 20


class MenuReader:
    def __init__(self) -> None:
        self._tries = _FAILED_TRIES

    def read(self, element: Element, marks: int) -> Menu | None:
        """The element as a menu, if it is one and holds nothing else."""
        is_landmark = marks & (NAV | FOOTER)
        if not self._tries or not (is_landmark or _opens_with_link(element)):
            return None
        if not is_landmark and _stands_in_text(element):
            return None
        links = list(element.iter("a"))
        if len(links) < (_MIN_LINKS if is_landmark else _MIN_LINKS_OF_LIST):
            return None
        menu = _read_landmark(element, links) if is_landmark else _read_list(element, links)
        self._tries -= menu is None
        return menu


def _opens_with_link(element: Element) -> bool:
    while len(element) and not ((text := element.text) and text.strip()):
        element = element[0]
        if element.tag == "a":
            return True
    return False


def _stands_in_text(element: Element) -> bool:
    """There a list of links is often content, which the model sees best from its items."""
    near = [*islice(element.itersiblings(preceding=True), 2), element.getnext()]
    return any(sibling is not None and sibling.tag in _TEXT_TAGS for sibling in near)


def _read_landmark(element: Element, links: list[Element]) -> Menu | None:
    text = _plain_text(element, _CONTENT_TAGS)
    is_menu = 0 < len(text) < len(links) * _MAX_CHARACTERS_PER_LINK
    return (text, len(links), FOLDED_MENU) if is_menu else None


def _read_list(element: Element, links: list[Element]) -> Menu | None:
    text = _plain_text(element, _CARD_TAGS)
    if not text:
        return None
    linked = "".join("".join(map(text_of, links)).split())
    if len(linked) < _MIN_LINKED_SHARE_OF_LIST * (len(text) - text.count(" ")):
        return None
    stays_on_page = links[0].get(b"href", "").startswith("#")
    return text, len(links), FOLDED_MENU | LINK | FRAGMENT_LINK * stays_on_page


def _plain_text(element: Element, unless: tuple[str, ...]) -> str:
    """Empty if the element holds one of the tags."""
    if next(element.iter(unless), None) is not None:
        return ""
    return " ".join(text_of(element).split())
