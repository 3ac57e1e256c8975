"""How much a page shows without its scripts."""

from __future__ import annotations

from itertools import islice

from noxa.extraction.parsing import Element
from noxa.extraction.render.text import count_words
from noxa.extraction.tags import UNSEEN_TAGS, is_hidden

_PARAGRAPHS_TRIED = 20


def visible_words(element: Element, at_most: int, *, counts_menus: bool = True) -> int:
    """Count the words that a reader sees in the element, and stop early at `at_most`."""
    count = count_words(element.text or "")
    pending = [iter(element)]
    while pending and count < at_most:
        for child in pending[-1]:
            if (text := child.tail) and not text.isspace():
                count += count_words(text)
            if child.tag in UNSEEN_TAGS or is_hidden(child):
                continue
            if not counts_menus and is_menu(child):
                continue
            if (text := child.text) and not text.isspace():
                count += count_words(text)
            if len(child) or count >= at_most:
                pending.append(iter(child))
                break
        else:
            pending.pop()
    return min(count, at_most)


def has_prose(body: Element, min_words: int) -> bool:
    """Whether that many words are shown outside menus. An early paragraph usually settles it."""
    for paragraph in islice(body.iter("p"), _PARAGRAPHS_TRIED):
        if (paragraph.text or "").count(" ") < min_words:
            continue
        path = (paragraph, *paragraph.iterancestors())
        is_shown = not any(e.tag in UNSEEN_TAGS or is_hidden(e) or is_menu(e) for e in path)
        if is_shown and count_words(paragraph.text or "") >= min_words:
            return True
    return visible_words(body, min_words, counts_menus=False) == min_words


def is_menu(element: Element) -> bool:
    """Navigation or a footer by its own account, unless it was left open round the content."""
    if element.tag in ("nav", "footer") or element.get("role") in ("navigation", "contentinfo"):
        return next(element.iter("h1", "main", "article"), None) is None
    return False


def main_elements(root: Element) -> list[Element]:
    """The page's `<main>`, or else its articles. An empty or hidden one does not count."""
    declared = {*root.iter("main"), *root.iterfind(".//*[@role='main']")}
    for candidates in (declared, set(root.iter("article"))):
        if mains := list(filter(shows_text, outermost(root, candidates))):
            return mains
    return []


def outermost(root: Element, wanted: set[Element]) -> list[Element]:
    """Those of the elements that are inside no other, in document order."""
    return [e for e in root.iter() if e in wanted and wanted.isdisjoint(e.iterancestors())]


def shows_text(element: Element) -> bool:
    is_shown = not any(map(is_hidden, (element, *element.iterancestors())))
    return is_shown and visible_words(element, at_most=1) > 0
