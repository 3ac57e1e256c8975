"""What a score for each block cannot promise: that the content's structure survives."""

from __future__ import annotations

import numpy as np

from noxa.extraction.selection import marks as mark
from noxa.extraction.selection.draft import Draft, Flags, Reason
from noxa.extraction.selection.footnotes import keep_footnotes
from noxa.extraction.selection.headings import keep_headings, keep_title

_SMALL_PAGE = 400
_SMALL_SHARE = 0.3
_WHOLE_SHARE = 0.35
_BLOCKS_PER_ITEM = 1.5
_LAYOUT_CELL = 600
_MOSTLY = 0.7
_MAX_CAPTION = 300
_MIN_CAPTION_SCORE = 0.1
_MAX_BAR = 400
_MAX_BAR_PROSE = 40
_DOCUMENTATION_SHARE = 0.6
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
    draft.turn(0, (draft.scores > cut) & draft.is_text, Reason.LIKELY)


def drop_link_bars(draft: Draft) -> None:
    """Drop a few links, and the words between them, that are marked as clutter."""
    kept_sizes, sizes = draft.kept_sizes(), draft.sizes
    is_bar = (kept_sizes > 0) & (sizes < _MAX_BAR) & (draft.linked > 0.1 * sizes)
    is_bar &= (_SMALL_SHARE * sizes < kept_sizes[-1] - kept_sizes) & (draft.prose < _MAX_BAR_PROSE)
    for row in is_bar.nonzero()[0].tolist():
        if draft.is_clutter(row):
            draft.drop(row, Reason.LINK_BAR)


def keep_small_page(draft: Draft) -> None:
    """On a page of a few lines there is too little to go on, and too little to gain."""
    root = draft.tree.size - 1
    if draft.sizes[root] < _SMALL_PAGE:
        draft.keep_but_clutter(root, Reason.SMALL_PAGE, draft.linked < 0.5 * draft.sizes)
    if not np.count_nonzero(draft.kept):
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
    if draft.linked[scope] < kept_size:
        return
    is_bare = draft.outline.marks[scope] & (mark.MAIN | mark.ARTICLE) and kept_size < _SMALL_PAGE
    main = scope if is_bare else None
    lists = []
    row = scope
    while row > draft.title_row:
        marks = draft.outline.marks[row]
        # The table of contents of a page that says little else is often marked as navigation.
        is_contents = marks & mark.NAV and draft.parents[row] == main
        if not kept_sizes[row] and draft.is_clutter(row) and not is_contents:
            row = draft.outline.firsts[row]
        elif marks & (mark.LIST | mark.TABLE | mark.NAV) and (
            draft.linked[row] > 0.5 * draft.sizes[row] and not draft.holds(row, draft.title_row)
        ):
            lists.append(row)
            row = draft.outline.firsts[row]
        row -= 1
    if draft.sizes[lists].sum() > kept_size:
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
    split = (is_split & draft.has(mark.LIST | mark.TABLE)).nonzero()[0]
    if not len(split):
        return
    is_item = draft.has(mark.ITEM) & (draft.sizes > 0)
    is_layout = draft.has(mark.H1) | (
        draft.has(mark.CELL) & (draft.sizes > _LAYOUT_CELL) & ~draft.tree.is_block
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
    """Keep code among kept text, and a paragraph, list, table or quotation between kept ones."""
    parents, kept_sizes = draft.tree.parents, draft.kept_sizes()
    is_hole = (kept_sizes == 0) & draft.has(mark.TEXT)
    if not np.count_nonzero(is_hole):
        return
    is_hole &= kept_sizes.take(parents) > _MOSTLY * (draft.sizes.take(parents) - draft.sizes)
    is_prose = ~draft.has(mark.CONTROL) & (draft.linked < 0.5 * draft.sizes) & _between_kept(draft)
    for row in (is_hole & (is_prose | draft.has(mark.CODE))).nonzero()[0].tolist():
        draft.keep_but_clutter(row, Reason.HOLE)


def keep_figures(draft: Draft) -> None:
    """Images have no text to score, so they go with the text around them."""
    tree, sizes = draft.tree, draft.sizes
    is_image = sizes == 0
    is_figure = draft.has(mark.FIGURE)
    if not np.count_nonzero(is_image | is_figure):
        return
    kept_sizes = draft.kept_sizes()
    # A picture and its caption are often in a plain container.
    is_framed = (tree.sum_below(is_image) > 0) & (sizes < _MAX_CAPTION) & (kept_sizes == 0)
    is_candidate = (is_figure | is_framed) & (draft.linked <= 0.5 * sizes)
    # A figure's own caption says nothing about whether the text around it is kept.
    kept_around = kept_sizes.take(tree.parents) - kept_sizes
    is_inside = (kept_around > 0.5 * (sizes.take(tree.parents) - sizes)) | (kept_sizes > 0)
    is_inside |= _between_kept(draft)
    # Beside a picture stand captions, but also credits and slogans.
    is_wanted = is_image | (draft.scores > _MIN_CAPTION_SCORE) | draft.has(mark.CODE | mark.ITEM)
    for row in (is_candidate & is_inside).nonzero()[0].tolist():
        draft.keep_but_clutter(row, Reason.FIGURE, is_wanted if is_figure[row] else is_image)


def _between_kept(draft: Draft) -> Flags:
    """Whether both of each row's siblings hold kept text."""
    holds_kept = np.concatenate((draft.kept_sizes() > 0, (False,)))
    between: Flags = holds_kept.take(draft.tree.previous)
    return between & holds_kept.take(draft.tree.following)


RULES = (
    keep_likely,
    drop_link_bars,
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
