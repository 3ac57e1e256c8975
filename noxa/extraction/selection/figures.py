"""Images have no text to score, so they go with the text around them."""

from __future__ import annotations

import re
from itertools import islice

import numpy as np

from noxa.core.sites import is_home_path
from noxa.extraction.html.conventions import LOGO_NAME
from noxa.extraction.html.parsing import Element
from noxa.extraction.selection import marks as mark
from noxa.extraction.selection.draft import Draft, Flags, Reason
from noxa.extraction.selection.outline import OPENING_RUN, WHOLE

_MAX_CAPTION_LENGTH = 300
_MIN_CREDIT_SCORE = 0.1
# In blocks: a byline and a credit may stand between a picture and the text.
_MAX_GAP = 2
_CONTENT = mark.ARTICLE | mark.MAIN
_MAX_LOGO_ELEMENTS = 8
_PATH = re.compile(r"(?:(?:https?:)?//[^/?#]+|(?=/))(.*)")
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
    if not (holders := (is_candidate & is_inside).nonzero()[0].tolist()):
        return

    is_image &= _near_kept_text(draft)
    is_wanted = (draft.scores > _MIN_CREDIT_SCORE) | draft.has(mark.CODE | mark.ITEM)
    is_wanted = is_image | (is_wanted & draft.is_text)
    for row in (draft.is_text & draft.has(mark.CAPTION | mark.FIGURE)).nonzero()[0].tolist():
        is_wanted[row] |= not _CREDIT.search(draft.text_of(row))
    for row in holders:
        draft.keep_but_clutter(row, Reason.FIGURE, is_wanted if is_figure[row] else is_image)


def _near_kept_text(draft: Draft) -> Flags:
    """The rows in the kept text or its article, or parted from it by a few lines and no menu."""
    texts = (draft.kept & draft.is_text).nonzero()[0]
    if not len(texts):
        return draft.kept
    first, last = int(texts[0]), int(texts[-1])
    gaps = (draft.is_text & ~draft.kept) * (1 + _MAX_GAP * (draft.linked > 0.5 * draft.sizes))
    passed = gaps.cumsum()
    is_near: Flags = (passed >= passed[first] - _MAX_GAP) & (passed <= passed[last] + _MAX_GAP)
    is_near[_start_of_lead(draft, first) : first] = True
    is_near[last : draft.ancestor(last, _CONTENT) + 1] = True
    for row in (is_near & draft.tree.is_block & ~draft.is_text)[:first].nonzero()[0].tolist():
        is_near[row] = not _is_logo(draft.outline.elements[row], draft.outline.forms[row])
    return is_near


def _start_of_lead(draft: Draft, first_text: int) -> int:
    """From where on a product's gallery or an article's lead picture may stand above the text."""
    if draft.page_type == "product":
        return 0
    holder = draft.ancestor(first_text, _CONTENT)
    return draft.outline.firsts[holder] if holder >= 0 else first_text


def _is_logo(holder: Element, form: int) -> bool:
    if form != WHOLE:
        holder = next(iter(holder) if form == OPENING_RUN else holder.itersiblings(), holder)
    return any(
        LOGO_NAME.search(" ".join(element.values())) or _leads_home(element.get("href", ""))
        for element in islice(holder.iter(), _MAX_LOGO_ELEMENTS)
    )


def _leads_home(href: str) -> bool:
    path = _PATH.match(href)
    return path is not None and is_home_path(path[1])
