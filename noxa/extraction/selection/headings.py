"""The title, the headings of kept text and their labels stay with the text."""

from __future__ import annotations

import re

from noxa.extraction.selection import marks as mark
from noxa.extraction.selection.draft import Draft, Reason

MAX_LABEL_LENGTH = 80
_MAX_HEADING_LENGTH = 300
# A byline may stand between a heading and its text.
_BLOCKS_TO_TEXT = 2
_MIN_PLAIN_TITLE_SCORE = 0.15
_MIN_SUBTITLE_LENGTH = 35
_MIN_SUBTITLE_SCORE = 0.05
_SURE_SCORE = 0.7
# A line with a year in it is a dateline, which belongs to the metadata.
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


def keep_title(draft: Draft) -> None:
    row = draft.title_row
    if row < 0:
        return
    if draft.outline.marks[row] & mark.HEADING or draft.scores[row] > _MIN_PLAIN_TITLE_SCORE:
        draft.keep(row, Reason.TITLE)
        _keep_subtitle(draft, row + 1)


def _keep_subtitle(draft: Draft, row: int) -> None:
    """Keep the sentence directly under the title, which sums up the text."""
    if (
        row < draft.tree.size
        and draft.is_text[row]
        and draft.sizes[row] > _MIN_SUBTITLE_LENGTH
        and draft.scores[row] > _MIN_SUBTITLE_SCORE
        and not draft.linked[row]
        and not _YEAR.search(draft.text_of(row)[-MAX_LABEL_LENGTH:])
        and not draft.is_clutter(row)
    ):
        draft.keep(row, Reason.SUBTITLE)


def keep_headings(draft: Draft) -> None:
    is_heading = draft.has(mark.HEADING) & (draft.sizes < _MAX_HEADING_LENGTH)
    headings = (is_heading & (draft.sizes > 0)).nonzero()[0]
    if not len(headings):
        return
    texts = draft.is_text.nonzero()[0]
    nexts, text_rows = texts.searchsorted(headings, "right").tolist(), texts.tolist()
    marks, kept = draft.outline.marks, draft.kept
    # From the end, so that a heading is kept for the subheading that follows it.
    for row, index in zip(headings[::-1].tolist(), reversed(nexts), strict=True):
        first_text = None
        for following in text_rows[index : index + _BLOCKS_TO_TEXT]:
            if kept[following]:
                first_text = following
                break
            if marks[following] & mark.HEADING:
                break
        if not kept[text_rows[index - 1]]:
            if first_text is None or not _heads(draft, row, first_text):
                continue
            draft.keep(row, Reason.HEADING)
        elif first_text is None and _is_left_alone(draft, row):
            draft.drop(row, Reason.LONE_HEADING)
            continue
        _keep_label(draft, row)


def _heads(draft: Draft, heading: int, text: int) -> bool:
    """Whether the text is in the heading's container, or just outside a small header."""
    container = draft.parents[heading]
    if not draft.holds(container, text) and draft.sizes[container] < _MAX_HEADING_LENGTH:
        if draft.is_clutter(container):
            return False
        container = draft.parents[container]
    return draft.holds(container, text) and not draft.outline.marks[heading] & mark.BOILERPLATE


def _is_left_alone(draft: Draft, heading: int) -> bool:
    """Whether the model doubts a heading, and nothing after it in its container is kept."""
    return bool(
        heading != draft.title_row
        and draft.scores[heading] < _SURE_SCORE
        and not draft.linked[heading]
        and draft.tree.following[heading] < draft.tree.size
        and not draft.kept[heading + 1 : draft.parents[heading]].any()
        and draft.kept[: draft.outline.firsts[heading]].any()
    )


def _keep_label(draft: Draft, heading: int) -> None:
    """Keep a short line that opens the heading's container, such as "New" above a feature."""
    row = draft.outline.firsts[heading] - 1
    if (
        row == draft.outline.firsts[draft.parents[heading]]
        and not draft.kept[row]
        and 0 < draft.sizes[row] <= MAX_LABEL_LENGTH
        and not draft.linked[row]
        and not draft.outline.marks[row] & (mark.CONTROL | mark.LIST)
        and not _YEAR.search(draft.text_of(row))
        and not draft.is_clutter(row)
    ):
        draft.keep(row, Reason.LABEL)
