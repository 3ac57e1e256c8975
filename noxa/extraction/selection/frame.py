"""The site's frame around a page: what is marked as clutter and also stands where a frame does."""

from __future__ import annotations

from noxa.extraction.selection import marks as mark
from noxa.extraction.selection.draft import Draft, Flags

_MIN_MENU_LENGTH = 400
_MIN_TEXT_SCORE = 0.25


def kept_frame(draft: Draft) -> list[int]:
    """The rows of the frame that hold kept text, outermost first."""
    title, rows, firsts = draft.title_row, draft.tree.rows, draft.tree.firsts
    is_links = draft.linked > 0.5 * draft.sizes
    is_above = rows < (firsts[title] if title >= 0 else 0)
    is_frame = is_links & is_above
    if (main := draft.ancestor(title, mark.MAIN)) >= 0:
        is_outside = (rows < firsts[main]) | (firsts > main)
        is_frame |= is_outside & (is_links | draft.has(mark.NAV | mark.FOOTER))
    if draft.page_type == "documentation":
        is_frame |= (firsts > title) & _menus_before_text(draft)
    suspects = (is_frame & (draft.kept_sizes() > 0)).nonzero()[0][::-1].tolist()
    return list(filter(draft.is_clutter, suspects))


def _menus_before_text(draft: Draft) -> Flags:
    is_likely = draft.kept | (draft.is_text & (draft.scores > _MIN_TEXT_SCORE))
    texts = (is_likely & (draft.linked < 0.5 * draft.sizes)).nonzero()[0]
    is_menu = (draft.linked > 0.7 * draft.sizes) & (draft.sizes >= _MIN_MENU_LENGTH)
    return is_menu & (draft.tree.rows < (texts[-1] if len(texts) else 0))
