"""How much a page shows without its scripts."""

from __future__ import annotations

from noxa.extraction.parsing import Element
from noxa.extraction.render.text import count_words
from noxa.extraction.tags import UNSEEN_TAGS, is_hidden


def visible_words(element: Element, at_most: int, *, counts_menus: bool = True) -> int:
    """Count the words that a reader sees in the element, and stop early at `at_most`."""
    count = count_words(element.text or "")
    pending = [iter(element)]
    while pending and count < at_most:
        child = next(pending[-1], None)
        if child is None:
            pending.pop()
            continue
        count += count_words(child.tail or "")
        if child.tag in UNSEEN_TAGS or is_hidden(child) or (not counts_menus and is_menu(child)):
            continue
        count += count_words(child.text or "")
        pending.append(iter(child))
    return min(count, at_most)


def is_menu(element: Element) -> bool:
    """Navigation or a footer by its own account, unless it was left open round the content."""
    if element.tag in ("nav", "footer") or element.get("role") in ("navigation", "contentinfo"):
        return next(element.iter("h1", "main", "article"), None) is None
    return False
