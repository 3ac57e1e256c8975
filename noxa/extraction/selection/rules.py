"""From scores to a choice of blocks in which the content's structure survives."""

from __future__ import annotations

import numpy as np

from noxa.extraction.selection import marks as mark
from noxa.extraction.selection.copies import drop_copies
from noxa.extraction.selection.draft import Draft, Flags, Reason
from noxa.extraction.selection.figures import keep_figures
from noxa.extraction.selection.footnotes import keep_footnotes
from noxa.extraction.selection.frame import kept_frame
from noxa.extraction.selection.headings import keep_headings, keep_title

# Lengths, in characters.
_ONE_LINE = 80
_FEW_LINES = 400
_LAYOUT_CELL = 600

# Shares of a row's text.
_LITTLE = 0.3
_MOST = 0.7
_NEARLY_ALL = 0.9

# F1 is highest at 0.5. A little less, because lost text hurts a reader more than clutter does.
_CUT = 0.42
# A mean score of the kept text.
_FAIRLY_SURE = 0.6
# A score below this rules a block out.
_POSSIBLE = 0.1
# Unclosed tags nest rows deeper than this, and there the scores pile up into false certainty.
_MAX_USUAL_DEPTH = 50
_BLOCKS_PER_ITEM = 1.5
_MAX_CHOICES = 3


def apply_rules(draft: Draft) -> None:
    for rule in RULES:
        rule(draft)


def keep_likely(draft: Draft) -> None:
    draft.toggle(0, _likely(draft, draft.is_text), Reason.LIKELY)


def _likely(draft: Draft, among: Flags) -> Flags:
    """The blocks whose score is above a share of the F1 that the page can expect."""
    sizes, scores = draft.sizes * among, draft.scores * among
    expected = sizes * scores
    total = np.add.reduce(expected)
    kept: Flags = scores > scores[scores.argmax()] / 2
    for _ in range(2):
        f1 = 2 * np.add.reduce(expected[kept]) / (np.add.reduce(sizes[kept]) + total + 1e-9)
        kept = scores > _CUT * f1
    return kept


def keep_prose_when_unsure(draft: Draft) -> None:
    """On a page unlike any that the model knows, losing most of the prose is the worse error."""
    kept_size = draft.kept_sizes()[-1]
    is_too_deep = draft.tree.depths.max() > _MAX_USUAL_DEPTH
    if kept_size < 0.5 * draft.prose[-1]:
        expected = np.add.reduce((draft.sizes * draft.scores)[draft.kept])
        if is_too_deep or expected <= _FAIRLY_SURE * kept_size:
            draft.toggle(0, draft.is_text & (draft.prose > _ONE_LINE) & ~draft.kept, Reason.PROSE)
    if is_too_deep:
        draft.keep_but_clutter(draft.tree.size - 1, Reason.PROSE, draft.linked < 0.5 * draft.sizes)


def drop_frame(draft: Draft) -> None:
    """On a short page a long menu can pass for the content. The choice is then made without it."""
    rest = draft.is_text.copy()
    for _ in range(_MAX_CHOICES):
        if not (frame := kept_frame(draft)):
            return
        size_before = draft.kept_sizes()[-1]
        for row in frame:
            draft.drop(row, Reason.MARKED)
            rest[draft.outline.firsts[row] : row + 1] = False
        if draft.kept_sizes()[-1] > _LITTLE * size_before:
            return
        draft.toggle(0, _likely(draft, rest) & ~draft.kept, Reason.LIKELY)


def drop_link_bars(draft: Draft) -> None:
    """Drop a few links, and the words between them, that are marked as clutter."""
    kept_sizes, sizes = draft.kept_sizes(), draft.sizes
    is_bar = (kept_sizes > 0) & (sizes < _FEW_LINES) & (draft.linked > 0.1 * sizes)
    is_bar &= (_LITTLE * sizes < kept_sizes[-1] - kept_sizes) & (draft.prose < _ONE_LINE / 2)
    # A cell is judged with its table, and a heading with its text.
    is_bar &= ~draft.has(mark.CELL | mark.HEADING)
    # What repeats is the cards of a list, whatever their name.
    is_bar &= np.bincount(draft.pattern_groups).take(draft.pattern_groups) <= 2
    for row in is_bar.nonzero()[0].tolist():
        if draft.is_clutter(row):
            draft.drop(row, Reason.MARKED)


def drop_menus_above_title(draft: Draft) -> None:
    title, kept_sizes = draft.title_row, draft.kept_sizes()
    if title < 0:
        return
    for row in kept_sizes[: draft.outline.firsts[title]].nonzero()[0].tolist():
        is_menu = (
            draft.outline.marks[row] & mark.LIST
            and draft.linked[row] > _NEARLY_ALL * draft.sizes[row]
        )
        if is_menu and kept_sizes[row] < _LITTLE * kept_sizes[-1]:
            draft.drop(row, Reason.MENU)


def keep_small_page(draft: Draft) -> None:
    """On a page of a few lines there is too little to go on, and too little to gain."""
    root = draft.tree.size - 1
    if draft.sizes[root] < _FEW_LINES:
        draft.keep_but_clutter(root, Reason.SMALL_PAGE, draft.linked < 0.5 * draft.sizes)
    if not np.count_nonzero(draft.kept):
        draft.keep(root, Reason.SMALL_PAGE)


def keep_bare_main(draft: Draft) -> None:
    """Where only the title of `<main>` was chosen, believe the page and not the scores."""
    main, title = draft.ancestor(draft.title_row, mark.MAIN), draft.title_row
    if main < 0 or draft.sizes[main] < draft.sizes[title] + _ONE_LINE:
        return
    kept_sizes = draft.kept_sizes()
    if kept_sizes[main] > draft.sizes[title]:
        return
    for row in ((kept_sizes > 0) & draft.has(mark.BOILERPLATE)).nonzero()[0].tolist():
        if not draft.holds(row, title) and draft.prose[row] < _FEW_LINES:
            draft.drop(row, Reason.MARKED)
    draft.keep_but_clutter(main, Reason.MAIN, draft.tree.rows > title)
    if draft.kept_sizes()[-1] <= draft.sizes[title]:
        draft.keep(main, Reason.MAIN)


def keep_index(draft: Draft) -> None:
    """Keep the links under the title where they, and not the text beside them, are the page."""
    title, kept_sizes = draft.title_row, draft.kept_sizes()
    if title < 0 or draft.linked[-1] < kept_sizes[-1]:
        return
    scope = title
    while scope != draft.parents[scope] and not (
        _MOST * kept_sizes[-1] <= kept_sizes[scope] < draft.sizes[scope]
    ):
        scope = draft.parents[scope]
    if draft.linked[scope] < kept_sizes[-1]:
        return
    is_links = draft.has(mark.LIST | mark.TABLE) & (draft.linked > 0.5 * draft.sizes)
    lists, row = [], scope
    while row > title:
        if not kept_sizes[row] and draft.is_clutter(row):
            row = draft.outline.firsts[row]
        elif is_links[row] and not draft.holds(row, title):
            lists.append(row)
            row = draft.outline.firsts[row]
        row -= 1
    if draft.sizes[lists].sum() > kept_sizes[-1]:
        for row in lists:
            draft.keep(row, Reason.INDEX)


def keep_documentation(draft: Draft) -> None:
    """Documentation is its whole container: every line of it may be the one a reader needs."""
    if draft.page_type != "documentation":
        return
    kept_sizes = draft.kept_sizes()
    container = int((kept_sizes >= _NEARLY_ALL * kept_sizes[-1]).argmax())
    draft.keep_but_clutter(container, Reason.DOCUMENTATION, draft.has(mark.CODE))
    if not 0.5 * draft.sizes[container] < draft.kept_sizes()[container] < draft.sizes[container]:
        return
    # Links above the text lead elsewhere, and so do those below it if nothing sets them apart.
    kept_rows = draft.kept.nonzero()[0]
    wanted = draft.linked < 0.5 * draft.sizes
    wanted[kept_rows[0] : kept_rows[-1] if container == draft.tree.size - 1 else None] = True
    draft.keep_but_clutter(container, Reason.DOCUMENTATION, wanted)


def choose_lists_and_tables_whole(draft: Draft) -> None:
    sizes, kept_sizes = draft.sizes, draft.kept_sizes()
    is_split = (kept_sizes > 0) & (kept_sizes < sizes) & draft.has(mark.LIST | mark.TABLE)
    if not np.count_nonzero(is_split):
        return
    is_item = draft.has(mark.ITEM | mark.FOLDED_MENU) & (sizes > 0)
    is_layout = draft.has(mark.CELL) & (sizes > _LAYOUT_CELL) & ~draft.tree.is_block
    counted = np.array((draft.is_text, is_item, is_layout | draft.has(mark.H1)))
    blocks, items, layouts = draft.tree.sum_below(counted.T).T
    decided_from = draft.tree.size
    for row in is_split.nonzero()[0][::-1].tolist():
        # A list of posts or of cards, or a table that lays out the page, is only a container.
        if row >= decided_from or layouts[row] or blocks[row] > _BLOCKS_PER_ITEM * items[row]:
            continue
        decided_from = draft.outline.firsts[row]
        if kept_sizes[row] >= _LITTLE * min(sizes[row], kept_sizes[-1]):
            draft.keep(row, Reason.WHOLE)
        else:
            draft.drop(row, Reason.FRAGMENT)


def fill_holes(draft: Draft) -> None:
    """Keep code among kept text, and a paragraph, list, table or quotation between kept ones."""
    parents, kept_sizes = draft.tree.parents, draft.kept_sizes()
    is_hole = (kept_sizes == 0) & draft.has(mark.TEXT)
    is_hole &= kept_sizes.take(parents) > _MOST * (draft.sizes.take(parents) - draft.sizes)
    if not np.count_nonzero(is_hole):
        return
    is_prose = ~draft.has(mark.CONTROL) & (draft.linked < 0.5 * draft.sizes) & draft.between_kept()
    for row in (is_hole & (is_prose | draft.has(mark.CODE))).nonzero()[0].tolist():
        draft.keep_but_clutter(row, Reason.HOLE)


def keep_plain_text(draft: Draft) -> None:
    """Keep a paragraph, list or table that has no class, where all beside it is kept."""
    parents, kept_sizes, sizes = draft.tree.parents, draft.kept_sizes(), draft.sizes
    is_left = kept_sizes.take(parents) > _NEARLY_ALL * (sizes.take(parents) - sizes)
    is_left &= (kept_sizes == 0) & (sizes > 0) & draft.has(mark.TEXT)
    for row in is_left.nonzero()[0].tolist():
        if not draft.has_class(row) and _may_be_content(draft, row):
            draft.keep_but_clutter(row, Reason.PLAIN)


def _may_be_content(draft: Draft, row: int) -> bool:
    marks, is_possible = draft.outline.marks[row], bool(draft.scores[row] > _POSSIBLE)
    if marks & mark.CONTROL:
        return False
    if not draft.linked[row]:
        return is_possible or bool(marks & (mark.LIST | mark.TABLE))
    if not marks & mark.LIST:
        return False
    parent = draft.parents[row]
    before, after = draft.kept[draft.outline.firsts[parent] : row], draft.kept[row:parent]
    return is_possible or bool(before.any() and after.any())


RULES = (
    keep_likely,
    keep_prose_when_unsure,
    drop_frame,
    drop_link_bars,
    drop_menus_above_title,
    keep_small_page,
    keep_title,
    keep_bare_main,
    keep_index,
    keep_documentation,
    keep_footnotes,
    choose_lists_and_tables_whole,
    fill_holes,
    keep_plain_text,
    keep_headings,
    keep_figures,
    drop_copies,
)
