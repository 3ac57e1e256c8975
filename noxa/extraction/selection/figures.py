"""Images have no text to score, so they go with the text around them."""

from __future__ import annotations

import re

import numpy as np

from noxa.extraction.selection import marks as mark
from noxa.extraction.selection.draft import Draft, Reason

_MAX_CAPTION_LENGTH = 300
_MIN_CREDIT_SCORE = 0.1
# "© Name", "Photo: Name" or "Name/Agency".
_CREDIT = re.compile(
    r"[©|]|\(c\)|\w\w ?/ ?[A-Z]|(?i:\b(?:(?:f|ph)oto\w{0,8}|bild|image|credits?|source|quelle) ?:)"
)


def keep_figures(draft: Draft) -> None:
    tree, sizes = draft.tree, draft.sizes
    is_image, is_figure = sizes == 0, draft.has(mark.FIGURE)
    if not np.count_nonzero(is_image | is_figure):
        return
    kept_sizes = draft.kept_sizes()
    # A picture and its caption are often in a plain container.
    is_framed = (tree.sum_below(is_image) > 0) & (sizes < _MAX_CAPTION_LENGTH) & (kept_sizes == 0)
    is_candidate = (is_figure | is_framed) & (draft.linked <= 0.5 * sizes)
    # A figure's own caption says nothing about whether the text around it is kept.
    kept_around = kept_sizes.take(tree.parents) - kept_sizes
    is_inside = kept_around > 0.5 * (sizes.take(tree.parents) - sizes)
    is_inside |= (kept_sizes > 0) | draft.between_kept()

    is_wanted = is_image | (draft.scores > _MIN_CREDIT_SCORE) | draft.has(mark.CODE | mark.ITEM)
    for row in (draft.is_text & draft.has(mark.CAPTION | mark.FIGURE)).nonzero()[0].tolist():
        is_wanted[row] |= not _CREDIT.search(draft.text_of(row))
    for row in (is_candidate & is_inside).nonzero()[0].tolist():
        draft.keep_but_clutter(row, Reason.FIGURE, is_wanted if is_figure[row] else is_image)
