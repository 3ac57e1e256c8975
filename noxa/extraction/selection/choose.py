"""Choose the content of a page."""

from __future__ import annotations

from noxa.extraction.html.parsing import Element, is_row_batch, row_batches, text_of
from noxa.extraction.html.region import Selection
from noxa.extraction.metadata.declared import Declared
from noxa.extraction.selection.choice import Choice, Method
from noxa.extraction.selection.draft import Draft
from noxa.extraction.selection.features import describe
from noxa.extraction.selection.hints import read_hints
from noxa.extraction.selection.marks import BOILERPLATE, ROLE_MARKS, TAG_MARKS
from noxa.extraction.selection.model import shipped_model
from noxa.extraction.selection.outline import (
    FOLLOWING_RUN,
    INLINE_CONTAINER,
    OPENING_RUN,
    WHOLE,
    TooManyRowsError,
    read_outline,
)
from noxa.extraction.selection.rules import apply_rules

# The model needs about 4 KB for each row, and has seen no page near this size. On such a page the
# site around the content is too small a part to matter.
MAX_SCORED_ROWS = 50_000
_MAX_BOILERPLATE_SHARE = 0.1
# These mean nothing without the list, table or figure around them.
_PARTS = frozenset("caption dd dt figcaption li summary tbody td tfoot th thead tr".split())


def choose_content(declared: Declared, title: str | None) -> Choice:
    """What to keep of the page. The tree is not changed."""
    body = _body(declared.root)
    if any(map(is_row_batch, declared.elements["script"])):
        return _choose_by_tag(body)
    try:
        outline = read_outline(body, MAX_SCORED_ROWS)
    except TooManyRowsError:
        return _choose_by_tag(body)
    if not outline.firsts:
        return Choice(Selection([body]), Method.WHOLE_PAGE)
    features = describe(outline, read_hints(declared, title))
    draft = Draft(outline, features, *shipped_model().predict(features))
    apply_rules(draft)
    return Choice(_selection(draft), Method.MODEL, draft)


def _choose_by_tag(body: Element) -> Choice:
    """Everything is content but small menus, sidebars, footers and forms."""
    max_elements, max_length = (_MAX_BOILERPLATE_SHARE * size for size in _sizes(body))
    selection = Selection([body])
    for element in body.iterdescendants():
        marks = TAG_MARKS.get(str(element.tag), 0) | ROLE_MARKS.get(element.get(b"role", ""), 0)
        if marks & BOILERPLATE and not row_batches(element):
            elements, length = _sizes(element)
            if elements < max_elements and length < max_length:
                selection.dropped.add(element)
    return Choice(selection, Method.LARGE_PAGE)


def _sizes(element: Element) -> tuple[int, int]:
    return sum(1 for _ in element.iter()), len(text_of(element))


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
