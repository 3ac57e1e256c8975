"""Pages that show next to nothing: tiny ones, shells for scripts, and those with data islands."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from noxa.core.patterns import lazy_pattern
from noxa.core.source import Unextractable
from noxa.core.text import one_line
from noxa.core.word_count import count_words
from noxa.extraction.html.parsing import Element, text_of
from noxa.extraction.html.region import Selection
from noxa.extraction.html.tags import BLOCK_TAGS, asks_for_scripts, is_hidden
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.html.visible import (
    is_menu,
    main_elements,
    outermost,
    shows_text,
    visible_words,
)
from noxa.extraction.render.text import plain_text
from noxa.extraction.selection.choice import Choice, Method
from noxa.extraction.structure.reader import read_blocks

# A page with fewer words than this may keep its content in scripts.
SPARSE_WORDS = 30

_NEEDS_JS = (
    "The page builds its content with JavaScript, which noxa does not run; "
    "extract it from the HTML that a browser has rendered."
)
_PLACEHOLDER = lazy_pattern(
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


class Completion(NamedTuple):
    # False if the page has turned out an ordinary one, for the model to choose from.
    is_small: bool
    # What was added to the page from its scripts' data.
    islands: Element | None = None


def choose_from_small_page(body: Element) -> Choice:
    """The content of a page too small for statistics, going by what its tags declare."""
    mains = main_elements(body)
    roots = outermost(body, {*mains, *filter(shows_text, body.iter("h1"))}) if mains else [body]
    return Choice(Selection(roots, set(filter(is_menu, body.iter(*BLOCK_TAGS)))), Method.SMALL_PAGE)


def complete_sparse_page(
    body: Element, resolver: UrlResolver, structured_data: list[Any]
) -> Completion:
    """Bring out what the page keeps for its scripts to show.

    Raises Unextractable for a shell that only running its scripts would fill.
    """
    if _reveal_hidden_page(body):
        return Completion(is_small=False)
    if (islands := _fill_from_scripts(body, resolver, structured_data)) is not None:
        return Completion(is_small=True, islands=islands)
    return Completion(is_small=visible_words(body, SPARSE_WORDS) < SPARSE_WORDS)


def _reveal_hidden_page(body: Element) -> bool:
    """Show a page that is all there, in a wrapper that stays hidden until its scripts have run."""
    hidden = set(filter(is_hidden, body.iter(*BLOCK_TAGS)))
    wrappers = list(filter(_could_be_page, outermost(body, hidden)))
    for wrapper in wrappers:
        for name in ("class", "style", "hidden"):
            wrapper.attrib.pop(name, "")
    return bool(wrappers)


def _could_be_page(element: Element) -> bool:
    """Hidden dialogs have words too, but no main heading or article."""
    has_landmark = next(element.iter("h1", "main", "article"), None) is not None
    return has_landmark and visible_words(element, SPARSE_WORDS) == SPARSE_WORDS


def _fill_from_scripts(
    body: Element, resolver: UrlResolver, structured_data: list[Any]
) -> Element | None:
    """Add to the page what its scripts hold, if that is more than it shows, and return it."""
    from noxa.extraction.islands import read_islands

    root = body.getroottree().getroot()
    shown = read_blocks(choose_from_small_page(body).selection, resolver)
    text = plain_text(shown)
    is_shell = _is_shell(root, text, is_blank=not shown and not visible_words(body, 1))
    islands = read_islands(root, structured_data)
    held = "" if islands is None else plain_text(read_blocks(Selection([islands]), resolver))
    if islands is None or count_words(held) <= (0 if is_shell else count_words(text)):
        if is_shell:
            raise Unextractable("needs_js", _NEEDS_JS)
        return None
    _merge(body, islands, held)
    return islands


def _merge(body: Element, islands: Element, held: str) -> None:
    """Whatever the page shows that the islands do not, such as a heading or a price, stays."""
    lines = set(held.split("\n"))
    for block in list(body.iterdescendants(*BLOCK_TAGS)):
        line = one_line(text_of(block)) if len(block) < 2 else ""
        if line and (line in lines or _PLACEHOLDER.match(line)):
            block.clear(keep_tail=True)
    islands.tag = "div"
    (main_elements(body) or [body])[-1].append(islands)


def _is_shell(root: Element, text: str, is_blank: bool) -> bool:
    if is_blank and any(map(asks_for_scripts, root.iter("noscript"))):
        return True
    if not any(s.get("type", "").strip().lower() in _SCRIPT_TYPES for s in root.iter("script")):
        return False
    lines = [line for line in text.split("\n") if line]
    rest = [line for line in lines if not _PLACEHOLDER.match(line)]
    says_nothing = not any(line.endswith((".", "。", "!", "?")) for line in rest)
    return is_blank or (says_nothing and (len(rest) < len(lines) or _has_empty_app(root)))


def _has_empty_app(root: Element) -> bool:
    mounts = (
        element
        for element in root.iter("div", "main", *_APP_TAGS)
        if element.tag in _APP_TAGS or element.get("id") in _APP_IDS
    )
    return any(
        mount.find(".//img") is None and not visible_words(mount, 1, counts_menus=False)
        for mount in mounts
    )
