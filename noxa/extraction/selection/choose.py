"""Choose the content of a page."""

from __future__ import annotations

import numpy as np

from noxa.extraction.html.parsing import Element
from noxa.extraction.html.region import Selection
from noxa.extraction.metadata.declared import Declared
from noxa.extraction.selection.draft import Draft
from noxa.extraction.selection.features import Features, describe
from noxa.extraction.selection.hints import read_hints
from noxa.extraction.selection.marks import FURNITURE
from noxa.extraction.selection.model import shipped_model
from noxa.extraction.selection.outline import (
    FOLLOWING_RUN,
    INLINE_CONTAINER,
    OPENING_RUN,
    WHOLE,
    read_outline,
)
from noxa.extraction.selection.rules import apply_rules
from noxa.extraction.selection.words import Floats

# The model needs about 4 KB for each row, and has seen no page near this size. On such a page the
# site around the content is too small a part to matter.
MAX_SCORED_ROWS = 50_000
# These mean nothing without the list, table or figure around them.
_PARTS = frozenset("caption dd dt figcaption li summary tbody td tfoot th thead tr".split())


def choose_content(declared: Declared, title: str | None) -> Selection:
    """What to keep of the page. The tree is not changed."""
    draft = judge(declared, title)
    return Selection([_body(declared.root)]) if draft is None else _selection(draft)


def judge(declared: Declared, title: str | None) -> Draft | None:
    """Score the page's blocks and apply the rules. None if the page shows nothing."""
    outline = read_outline(_body(declared.root))
    if not outline.firsts:
        return None
    features = describe(outline, read_hints(declared, title))
    if len(outline.firsts) <= MAX_SCORED_ROWS:
        draft = Draft(outline, features, *shipped_model().predict(features))
    else:
        draft = Draft(outline, features, _scores_by_tag(features), "documentation")
    apply_rules(draft)
    return draft


def _scores_by_tag(features: Features) -> Floats:
    """Everything is content but small menus, sidebars, footers and forms."""
    is_small = features.sizes < 0.1 * features.sizes[-1]
    is_furniture = (features.marks & FURNITURE != 0) & is_small
    return (features.tree.sum_above(is_furniture.astype(np.float32)) < 0.5).astype(np.float32)


def _body(root: Element) -> Element:
    return next(root.iterchildren("body"), root)


def _selection(draft: Draft) -> Selection:
    """The smallest element that holds all kept blocks, less the largest parts that hold none."""
    firsts, elements, forms = draft.outline.firsts, draft.outline.elements, draft.outline.forms
    counts = draft.tree.sum_below(draft.kept)
    top = int(counts.argmax())
    while top != draft.parents[top] and (forms[top] != WHOLE or elements[top].tag in _PARTS):
        top = draft.parents[top]
    selection = Selection([elements[top]])
    dropped_by_form = {
        WHOLE: selection.dropped,
        OPENING_RUN: selection.dropped_opening_runs,
        FOLLOWING_RUN: selection.dropped_following_runs,
    }
    holds_kept = counts.tolist()
    row = top - 1
    while row >= firsts[top]:
        # An inline element may also hold the end of a kept run, so only its rows are dropped.
        if not holds_kept[row] and forms[row] != INLINE_CONTAINER:
            dropped_by_form[forms[row]].add(elements[row])
            row = firsts[row]
        row -= 1
    return selection
