"""The quick guess whether a document has an article, without extracting it."""

from __future__ import annotations

from itertools import chain
from math import sqrt

from noxa.extraction.html.parsing import Element, text_of
from noxa.extraction.readability import hints
from noxa.extraction.readability.options import Options
from noxa.extraction.readability.tree import parent_of


def is_readerable(root: Element, options: Options) -> bool:
    """Each block that looks like prose adds the root of its length beyond the minimum."""
    broken_into_lines = (p for p in map(parent_of, root.iter("br")) if p.tag == "div")
    score = 0.0
    for block in dict.fromkeys(chain(root.iter("p", "pre", "article"), broken_into_lines)):
        surplus = len(text_of(block).strip()) - options.min_content_length
        if surplus >= 0 and _could_be_content(block):
            score += sqrt(surplus)
            if score > options.min_score:
                return True
    return False


def _could_be_content(block: Element) -> bool:
    if hints.is_invisible(dict(block.items()), by_visibility=False):
        return False
    is_in_list = block.tag == "p" and next(block.iterancestors("li"), None) is not None
    return not is_in_list and not hints.suggests_clutter(hints.names_of(block))
