"""Cut a tree down to what --include, --exclude and --only-main-content ask for."""

from __future__ import annotations

from typing import NamedTuple

from noxa.core.options import ContentOptions
from noxa.extraction.html.css import compile_selector
from noxa.extraction.html.parsing import Element
from noxa.extraction.html.tags import BLOCK_TAGS
from noxa.extraction.html.visible import main_elements, outermost


class Narrowed(NamedTuple):
    # What --include matched, in document order; None without that option.
    included: list[Element] | None
    # A sentence that names the selectors that matched nothing.
    complaint: str | None


def has_selectors(options: ContentOptions) -> bool:
    return bool(options.include or options.exclude or options.only_main_content)


def narrow(root: Element, options: ContentOptions) -> Narrowed:
    """Change the tree. Every selector is matched first, against the page as it came."""
    includes = {css: _select(root, css) for css in options.include}
    excludes = {css: _select(root, css) for css in options.exclude}
    mains = main_elements(root) if options.only_main_content else []
    if mains:
        inside = {element for main in mains for element in main.iter()}
        around = {ancestor for main in mains for ancestor in main.iterancestors()}
        _keep_only(around, inside)
        includes = {
            css: [element for element in found if element in inside or element in around]
            for css, found in includes.items()
        }
    for found in excludes.values():
        for element in found:
            _empty(element)
    complaints = [
        *_unmatched("include", includes, " in the main content" if mains else ""),
        *_unmatched("exclude", excludes, ""),
    ]
    matched = {element for found in includes.values() for element in found}
    included = outermost(root, matched) if options.include else None
    return Narrowed(included, " ".join(complaints) or None)


def _select(root: Element, css: str) -> list[Element]:
    found: list[Element] = compile_selector(css)(root)
    return found


def _unmatched(option: str, matches: dict[str, list[Element]], where: str) -> list[str]:
    return [
        f"The {option} selector {css!r} matches nothing{where}."
        for css, found in matches.items()
        if not found
    ]


def _keep_only(around: set[Element], inside: set[Element]) -> None:
    for ancestor in around:
        if ancestor.tag == "html":
            continue
        ancestor.text = None
        for child in list(ancestor):
            if child in around or child in inside:
                child.tail = None
            else:
                ancestor.remove(child)


def _empty(element: Element) -> None:
    """Its tag stays, to keep the text after it, a block's boundary and a table's columns."""
    for target in element.findall("body") if element.tag == "html" else [element]:
        if target.tag not in ("body", "td", "th"):
            target.tag = "div" if target.tag in BLOCK_TAGS else "span"
        target.clear(keep_tail=True)
