"""What a score for each block cannot promise: that the content's structure survives."""

from __future__ import annotations

import numpy as np

from noxa.extraction.selection import marks as mark
from noxa.extraction.selection.draft import Draft, Reason
from noxa.extraction.selection.footnotes import keep_footnotes
from noxa.extraction.selection.headings import keep_headings, keep_title

_SMALL_PAGE = 400
_SMALL_SHARE = 0.3
_WHOLE_SHARE = 0.35
_BLOCKS_PER_ITEM = 1.5
_LAYOUT_CELL = 600
_MOSTLY = 0.7
_HOLE_FLOOR = 0.0
_DOCUMENTATION_SHARE = 0.6
_INDEX_RATIO = 1.0
_CUT = 0.5


def apply_rules(draft: Draft) -> None:
    for rule in RULES:
        rule(draft)


def keep_likely(draft: Draft) -> None:
    """Keep the blocks that make the expected F1 highest: those likelier than half of it."""
    sizes = draft.sizes * draft.is_text
    expected = sizes * draft.scores
    total = expected.sum()
    cut = draft.scores.max(where=draft.is_text, initial=0) / 2
    for _ in range(2):
        kept = draft.scores > cut
        cut = 2 * _CUT * (expected @ kept) / (sizes @ kept + total + 1e-9)
    draft.kept = (draft.scores > cut) & draft.is_text


def keep_small_page(draft: Draft) -> None:
    """On a page of a few lines there is too little to go on, and too little to gain."""
    root = draft.tree.size - 1
    if draft.sizes[root] - draft.linked[root] < _SMALL_PAGE > draft.sizes[root] / 2:
        draft.keep_but_clutter(root, Reason.SMALL_PAGE)
    if not draft.kept.any():
        draft.keep(root, Reason.SMALL_PAGE)


def keep_index(draft: Draft) -> None:
    """Keep the links under the title where they, and not the text beside them, are the page."""
    if draft.title_row < 0:
        return
    kept_sizes = draft.kept_sizes()
    kept_size = kept_sizes[-1]
    scope = draft.title_row
    while scope != draft.parents[scope] and (
        kept_sizes[scope] < _MOSTLY * kept_size or draft.sizes[scope] <= kept_sizes[scope]
    ):
        scope = draft.parents[scope]
    if draft.linked[scope] < _INDEX_RATIO * kept_size:
        return
    lists = []
    row = scope
    while row > draft.title_row:
        is_dropped = kept_sizes[row] == 0
        if is_dropped and draft.is_clutter(row):
            row = draft.outline.firsts[row]
        elif draft.outline.marks[row] & (mark.LIST | mark.TABLE) and (
            draft.linked[row] > 0.5 * draft.sizes[row] and not draft.holds(row, draft.title_row)
        ):
            lists.append(row)
            row = draft.outline.firsts[row]
        row -= 1
    if draft.sizes[lists].sum() > _INDEX_RATIO * kept_size:
        for row in lists:
            draft.keep(row, Reason.INDEX)


def keep_documentation(draft: Draft) -> None:
    """Documentation is its whole container: every line of it may be the one a reader needs."""
    if draft.page_type != "documentation":
        return
    kept_sizes = draft.kept_sizes()
    container = int((kept_sizes >= 0.9 * kept_sizes[-1]).argmax())
    if kept_sizes[container] >= _DOCUMENTATION_SHARE * draft.sizes[container]:
        draft.keep_but_clutter(container, Reason.DOCUMENTATION)


def choose_lists_and_tables_whole(draft: Draft) -> None:
    kept_sizes = draft.kept_sizes()
    is_split = (kept_sizes > 0) & (kept_sizes < draft.sizes)
    split = (is_split & (draft.marks & (mark.LIST | mark.TABLE) != 0)).nonzero()[0]
    if not len(split):
        return
    is_item = (draft.marks & mark.ITEM != 0) & (draft.sizes > 0)
    is_layout = (draft.marks & mark.H1 != 0) | (
        (draft.marks & mark.CELL != 0) & (draft.sizes > _LAYOUT_CELL) & ~draft.tree.is_block
    )
    blocks, items, layouts = draft.tree.sum_below(np.array((draft.is_text, is_item, is_layout)).T).T
    decided_from = draft.tree.size
    for row in split[::-1].tolist():
        # A list of posts or of cards, or a table that lays out the page, is only a container.
        if row >= decided_from or layouts[row] or blocks[row] > _BLOCKS_PER_ITEM * items[row]:
            continue
        decided_from = draft.outline.firsts[row]
        if kept_sizes[row] >= _WHOLE_SHARE * draft.sizes[row]:
            draft.keep(row, Reason.WHOLE)
        elif kept_sizes[row] < _SMALL_SHARE * kept_sizes[-1]:
            draft.drop(row, Reason.FRAGMENT)


def fill_holes(draft: Draft) -> None:
    """Keep a paragraph, list, table, quotation or code that has kept text on both sides."""
    tree = draft.tree
    kept_sizes = draft.kept_sizes()
    before = kept_sizes.take(tree.parents)
    is_hole = (kept_sizes == 0) & (before > _MOSTLY * draft.sizes.take(tree.parents))
    for row in (is_hole & (draft.marks & mark.TEXT != 0)).nonzero()[0].tolist():
        marks, size = draft.outline.marks[row], draft.sizes[row]
        if not marks & mark.CODE:
            if marks & mark.CONTROL or draft.linked[row] >= 0.5 * size:
                continue
            if draft.scores[row] < _HOLE_FLOOR:
                continue
            previous, following = tree.previous[row], tree.following[row]
            if tree.size in (previous, following):
                continue
            if not (kept_sizes[previous] and kept_sizes[following]):
                continue
        draft.keep_but_clutter(row, Reason.HOLE)


def keep_figures(draft: Draft) -> None:
    """Images have no text to score, so they go with the text around them."""
    tree = draft.tree
    is_figure = (draft.sizes == 0) | (draft.marks & mark.FIGURE != 0)
    if not is_figure.any():
        return
    # A figure's own caption says nothing about whether the text around it is kept.
    around = draft.sizes.take(tree.parents) - draft.sizes
    kept_sizes = draft.kept_sizes()
    kept_around = kept_sizes.take(tree.parents) - kept_sizes
    is_inside = (kept_around > 0.5 * around) | (kept_sizes > 0)
    for row in (is_figure & is_inside).nonzero()[0].tolist():
        if draft.linked[row] <= 0.5 * draft.sizes[row]:
            draft.keep_but_clutter(row, Reason.FIGURE)


RULES = (
    keep_likely,
    keep_small_page,
    keep_title,
    keep_index,
    keep_documentation,
    keep_footnotes,
    choose_lists_and_tables_whole,
    fill_holes,
    keep_headings,
    keep_figures,
)
