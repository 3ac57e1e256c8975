"""How much a page shows without its scripts."""

from __future__ import annotations

from itertools import islice

from noxa.core.word_count import count_words
from noxa.extraction.html.parsing import Element
from noxa.extraction.html.tags import UNSEEN_TAGS, is_hidden

_PARAGRAPHS_TRIED = 20


def visible_words(element: Element, at_most: int, *, counts_menus: bool = True) -> int:
    """Count the words that a reader sees in the element, and stop early at `at_most`."""
    count = count_words(element.text or "")
    pending = [iter(element)]
    while pending and count < at_most:
        for child in pending[-1]:
            if (text := child.tail) and not text.isspace():
                count += count_words(text)
            text = (child.text or "").strip()
            if not (text or len(child)) or _is_left_out(child, counts_menus):
                continue
            if text:
                count += count_words(text)
            if len(child) or count >= at_most:
                pending.append(iter(child))
                break
        else:
            pending.pop()
    return min(count, at_most)


def has_prose(body: Element, min_words: int) -> bool:
    """Whether that many words are shown outside menus. The first paragraphs usually settle it."""
    count = 0
    in_content = {body}
    for paragraph in islice(body.iter("p"), _PARAGRAPHS_TRIED):
        text = paragraph.text or ""
        if text.count(" ") < min_words:
            text = " ".join([text, *[child.tail or "" for child in paragraph]])
        if text.count(" ") >= min_words // 2 and _is_in_content(paragraph, in_content):
            count += count_words(text)
            if count >= min_words:
                return True
    return visible_words(body, min_words, counts_menus=False) == min_words


def _is_in_content(element: Element | None, known: set[Element]) -> bool:
    """Whether it is shown and in no menu. `known` holds elements that are, and gains more."""
    path = []
    while element is not None and element not in known:
        if _is_left_out(element, counts_menus=False):
            return False
        path.append(element)
        element = element.getparent()
    known.update(path)
    return True


def _is_left_out(element: Element, counts_menus: bool) -> bool:
    is_unwanted = element.tag in UNSEEN_TAGS or (not counts_menus and is_menu(element))
    return is_unwanted or is_hidden(element)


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
