"""A Selection to blocks: which handler reads which element."""

from __future__ import annotations

from functools import lru_cache

from noxa.core.patterns import lazy_pattern
from noxa.extraction.html.parsing import Element, is_row_batch, text_of
from noxa.extraction.html.region import Selection
from noxa.extraction.html.tags import (
    BLOCK_TAGS,
    HEADING_TAGS,
    UNSEEN_TAGS,
    class_hides,
    is_hidden,
    style_hides,
)
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.nodes import Block, Rule
from noxa.extraction.structure import code, footnotes, lists, maths, phrases, quotes, tables
from noxa.extraction.structure.headings import read_heading
from noxa.extraction.structure.images import read_image
from noxa.extraction.structure.recording import Recording, RecordingWalker
from noxa.extraction.structure.walker import Handler, Role, Rules, Walker

# Marks that only serve the page's own workings, and icon fonts, whose text is a glyph's name.
_ORNAMENT_CLASSES = frozenset(
    """headerlink hash-link header-anchor anchorjs-link permalink-widget mw-cite-backlink
    footnote-backref footnote-back data-footnote-backref reversefootnote backrefs ltx_note_mark
    ltx_tag_note sidenote-number copy-button copybutton copy-code-button material-icons
    material-icons-outlined material-symbols-outlined material-symbols-rounded""".split()
)
_MAX_ORNAMENT_LENGTH = 40
_BLOCK_STYLE = lazy_pattern(r"(?<![\w-])display\s*:\s*block")
_NEWLINE_STYLE = lazy_pattern(r"white-space\s*:\s*pre")

_read_emphasis = phrases.style_reader("emphasis")
_read_strong = phrases.style_reader("strong")
_read_strike = phrases.style_reader("strike")
_read_raised = phrases.style_reader("superscript")
_STYLE_READERS = {
    lazy_pattern(r"text-decoration[\w-]*\s*:[^;]*line-through"): _read_strike,
    lazy_pattern(r"font-weight\s*:\s*(?:bold|[6-9]00)"): _read_strong,
    lazy_pattern(r"font-style\s*:\s*italic"): _read_emphasis,
}


def read_blocks(
    selection: Selection,
    resolver: UrlResolver,
    *,
    is_exact: bool = True,
    recording: Recording | None = None,
) -> list[Block]:
    """Read the selection.

    One that is not exact is a guess at the main content, so the labels of its buttons are left
    out, and its footnotes are fetched from wherever on the page they are.
    """
    if not selection.roots:
        return []
    page = selection.roots[0].getroottree().getroot()
    if recording is None:
        walker = Walker(_RULES, selection, resolver)
    else:
        walker = RecordingWalker(_RULES, selection, resolver, recording)
    walker.drops_buttons = not is_exact
    walker.notes = footnotes.Notes(walker, page, reaches_outside=not is_exact)
    for root in selection.roots:
        walker.skipping = False
        _root_handler(walker, root)(walker, root)
        walker.flush()
    walker.notes.finish()
    # The two refer to each other, which would keep the whole tree alive until a collection.
    del walker.notes, walker.claimed
    blocks = walker.blocks
    while blocks and type(blocks[-1]) is Rule:
        blocks.pop()
    return blocks


def _root_handler(walker: Walker, root: Element) -> Handler:
    """A root was asked for by name, so it is read even if it is hidden."""
    if root in walker.claimed:
        return walker.claimed[root]
    role = _role_of_class(root.get("class", ""))
    special = role(root) if role and not is_hidden(root) else None
    return special or _RULES.by_tag.get(root.tag, Walker.children)


def _read_rule(walker: Walker, element: Element) -> None:
    walker.flush()
    divides = walker.blocks and type(walker.blocks[-1]) is not Rule
    walker.replace(element, Rule() if divides else None)


def _read_superscript(walker: Walker, element: Element) -> None:
    if len(element) or not walker.notes.read_bare_mark(element):
        _read_raised(walker, element)


def _read_script(walker: Walker, element: Element) -> None:
    (tables.read_row_batch if is_row_batch(element) else maths.read_script)(walker, element)


def _read_noscript(walker: Walker, element: Element) -> None:
    if not is_hidden(element):
        walker.children(element)


def _read_dialog(walker: Walker, element: Element) -> None:
    if not is_hidden(element):
        walker.block(element)


def _hidden_role(element: Element) -> Handler | None:
    return Walker.ignore if is_hidden(element) else None


def _unless_hidden(role: Role) -> Role:
    return lambda element: Walker.ignore if is_hidden(element) else role(element)


def _on_tags(handler: Handler, *tags: str) -> Role:
    return _unless_hidden(lambda element: handler if element.tag in tags else None)


def _ornament_role(element: Element) -> Handler | None:
    """Some themes give a permalink's class to a link round the whole heading."""
    if element.text in ("¶", "#"):
        return Walker.ignore
    text = text_of(element).strip()
    parent = element.getparent()
    in_heading = parent is not None and parent.tag in HEADING_TAGS
    is_whole = parent is not None and in_heading and text == text_of(parent).strip()
    is_long = len(text) > _MAX_ORNAMENT_LENGTH and element.tag != "span"
    return None if is_whole or is_long or element.tag in BLOCK_TAGS else Walker.ignore


def _newline_role(element: Element) -> Handler | None:
    if element.tag == "code":
        return code.block_code_role(element) if "\n" in text_of(element).strip() else None
    has_newlines = element.tag in ("div", "p", "span") and "\n" in (element.text or "").strip()
    return phrases.read_with_newlines if has_newlines else None


_paragraph_role = _on_tags(phrases.read_as_paragraph, "span")
_ARIA_ROLES = {
    "heading": _on_tags(read_heading, "div", "p"),
    "row": _on_tags(tables.read_aria_row, "div"),
    **dict.fromkeys(["table", "grid"], _on_tags(tables.read_table, "div")),
    **dict.fromkeys(
        ["cell", "gridcell", "columnheader", "rowheader"], _on_tags(tables.read_cell, "div", "span")
    ),
}


@lru_cache(maxsize=8192)
def _role_of_class(classes: str) -> Role | None:
    names = classes.split()
    if not footnotes.SIDENOTE_CLASSES.isdisjoint(names):
        return footnotes.sidenote_role
    if class_hides(classes):
        return _hidden_role
    if not _ORNAMENT_CLASSES.isdisjoint(names):
        return _ornament_role
    if not maths.MATH_CLASSES.isdisjoint(names):
        return _unless_hidden(maths.math_role)
    if not code.CODE_CLASSES.isdisjoint(names):
        return _on_tags(code.read_preformatted, "div", "table")
    if quotes.names_callout(names):
        return _unless_hidden(quotes.callout_role)
    if classes == "classifier":
        return _classifier_role
    if "block" in names or "d-block" in names:
        return _unless_hidden(_block_role)
    if "whitespace-pre-wrap" in names or "whitespace-pre-line" in names:
        return _unless_hidden(_newline_role)
    return None


def _classifier_role(element: Element) -> Handler | None:
    parent = element.getparent()
    return phrases.read_classifier if parent is not None and parent.tag == "dt" else None


def _block_role(element: Element) -> Handler | None:
    return phrases.read_as_paragraph if element.tag == "span" else code.block_code_role(element)


@lru_cache(maxsize=2048)
def _role_of_style(style: str) -> Role | None:
    if style_hides(style):
        return _hidden_role
    if _BLOCK_STYLE.search(style):
        return _unless_hidden(_block_role)
    for pattern, handler in _STYLE_READERS.items():
        if pattern.search(style):
            return _on_tags(handler, "span")
    if _NEWLINE_STYLE.search(style):
        return _unless_hidden(_newline_role)
    # Google Docs wraps whatever is copied from it in such a <b>.
    return _on_tags(Walker.children, "b") if "font-weight:normal" in style else None


def _each(tags: str | frozenset[str], handler: Handler) -> dict[object, Handler]:
    return dict.fromkeys(tags.split() if isinstance(tags, str) else tags, handler)


_RULES = Rules(
    by_tag={
        **_each(BLOCK_TAGS, Walker.block),
        **_each(UNSEEN_TAGS | {"rt", "rp"}, Walker.ignore),
        **_each(HEADING_TAGS, read_heading),
        **_each("pre xmp listing", code.read_preformatted),
        **_each("code kbd samp tt", code.read_code),
        **_each("ul ol menu dir", lists.read_list),
        **_each("dt summary", lists.read_term),
        **_each("td th", tables.read_cell),
        **_each("em i var dfn", _read_emphasis),
        **_each("strong b", _read_strong),
        **_each("del s strike", _read_strike),
        **_each("math mjx-container", maths.read_formula),
        **_each("img amp-img", read_image),
        **_each("video audio", phrases.read_player),
        "a": phrases.read_link,
        "blockquote": quotes.read_quote,
        "br": phrases.read_break,
        "button": phrases.read_button,
        "dialog": _read_dialog,
        "hr": _read_rule,
        "iframe": phrases.read_frame,
        "input": lists.read_checkbox,
        "li": lists.read_item,
        "noscript": _read_noscript,
        "q": phrases.read_quotation,
        "script": _read_script,
        "sub": phrases.style_reader("subscript"),
        "sup": _read_superscript,
        "table": tables.read_table,
        "tr": tables.read_row,
    },
    by_attribute={
        "class": _role_of_class,
        "style": _role_of_style,
        "hidden": lambda _: _hidden_role,
        "data-as": {"p": _paragraph_role}.get,
        "role": _ARIA_ROLES.get,
    },
    for_other_tags=phrases.read_span,
)
