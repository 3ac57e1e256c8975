"""How much a page shows without its scripts, and why when that is next to nothing."""

from __future__ import annotations

import re

from noxa.extraction.parsing import Element, text_of
from noxa.extraction.render.text import count_words
from noxa.extraction.tags import BLOCK_TAGS, UNSEEN_TAGS, asks_for_scripts, is_hidden

_PLACEHOLDER = re.compile(
    r"\W*(?:(?:app |page )?(?:is )?loading|please wait|one moment|chargement|cargando|carregando"
    r"|caricamento|wird geladen|lädt|laden|загрузка|加载中|正在加载|読み込み中)"
    r"(?:\W*$|.{0,40}(?:\.\.\.|…)\W*$|\W+please wait)"
    r"|.{0,160}\b(?:(?:enable|activate|turn on|requires?|without|need|allow)\W+(?:\w+\W+){0,2}"
    r"javascript|javascript\W+(?:\w+\W+){0,3}(?:required|disabled|enabled|off|aktivier\w+))\b",
    re.I | re.S,
)
_SCRIPT_TYPES = ("", "module", "text/javascript", "application/javascript")
_APP_IDS = frozenset("app root __next __nuxt ___gatsby svelte react-root app-root q-app".split())
_APP_TAGS = frozenset({"app-root", "ng-view", "ion-app"})


def visible_words(element: Element, at_most: int) -> int:
    """Count the words that a reader sees in the element, and stop early at `at_most`."""
    count = 0
    pending = [element]
    while pending and count < at_most:
        current = pending.pop()
        count += count_words(current.text or "")
        for child in current:
            count += count_words(child.tail or "")
            if child.tag not in UNSEEN_TAGS and not is_hidden(child):
                pending.append(child)
    return min(count, at_most)


def reveal_hidden_page(body: Element, min_words: int) -> bool:
    """Show a page that is all there, in a wrapper that stays hidden until its scripts have run."""
    wrappers = [e for e in body.iter(*BLOCK_TAGS) if is_hidden(e)]
    hidden = set(wrappers)
    outermost = [e for e in wrappers if hidden.isdisjoint(e.iterancestors())]
    full = [e for e in outermost if _could_be_page(e, min_words)]
    for element in full:
        for name in ("class", "style", "hidden"):
            element.attrib.pop(name, "")
    return bool(full)


def _could_be_page(element: Element, min_words: int) -> bool:
    """Hidden dialogs have words too, but no main heading or article."""
    has_landmark = next(element.iter("h1", "main", "article"), None) is not None
    return has_landmark and visible_words(element, min_words) == min_words


def is_placeholder(text: str) -> bool:
    """Whether the text only stands in for content: "Loading…", or a plea for JavaScript."""
    return _PLACEHOLDER.match(text) is not None


def needs_scripts(root: Element, text: str, has_images: bool) -> bool:
    """Whether a page that shows only `text`, which is short, is a shell that scripts would fill."""
    pleads = any(map(asks_for_scripts, root.iter("noscript")))
    if pleads and not text:
        return True
    if not any(s.get("type", "").strip().lower() in _SCRIPT_TYPES for s in root.iter("script")):
        return False
    if not text and not has_images:
        return True
    lines = [line for line in text.split("\n") if line]
    rest = [line for line in lines if not is_placeholder(line)]
    says_nothing = not any(line.endswith((".", "。", "!", "?")) for line in rest)
    return says_nothing and (len(rest) < len(lines) or _has_empty_app(root))


def _has_empty_app(root: Element) -> bool:
    return any(
        (element.tag in _APP_TAGS or element.get("id") in _APP_IDS) and not text_of(element).strip()
        for element in root.iter("div", "main", *_APP_TAGS)
    )
