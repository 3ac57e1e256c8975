"""Why each block of a page was kept or dropped."""

from __future__ import annotations

from msgspec import Struct

from noxa.extraction.html.parsing import Element
from noxa.extraction.metadata.declared import Declared
from noxa.extraction.selection.choose import judge
from noxa.extraction.selection.draft import Draft, Reason
from noxa.extraction.selection.outline import FOLLOWING_RUN

_PATH_STEPS = 5
_CLASSES_PER_STEP = 2


class Verdict(Struct, frozen=True):
    # Whitespace is collapsed. A block of images alone has no text.
    text: str
    # The nearest elements around the block, written like a CSS selector.
    path: str
    # The model's probability that the block is content.
    score: float
    kept: bool
    reason: str


def explain(root: Element, title: str | None, url: str | None) -> list[Verdict]:
    """A verdict on each visible block, in the page's order, as `choose_content` decides it."""
    draft = judge(Declared(root, url), title)
    if draft is None:
        return []
    reasons = {
        first + offset: reason
        for first, changed, reason in draft.changes
        for offset in changed.nonzero()[0].tolist()
    }
    rows = draft.tree.is_block.nonzero()[0].tolist()
    return [
        Verdict(
            " ".join(text.split()),
            _path(draft, row),
            round(float(draft.scores[row]), 3),
            bool(draft.kept[row]),
            reasons.get(row, _unrevised_reason(draft, row)).value,
        )
        for row, text in zip(rows, draft.outline.texts, strict=True)
    ]


def _unrevised_reason(draft: Draft, row: int) -> Reason:
    return Reason.UNLIKELY if draft.is_text[row] else Reason.STRAY_IMAGE


def _path(draft: Draft, row: int) -> str:
    element: Element | None = draft.outline.elements[row]
    if element is not None and draft.outline.forms[row] == FOLLOWING_RUN:
        element = element.getparent()
    steps: list[str] = []
    while element is not None and element.tag != "html" and len(steps) < _PATH_STEPS:
        names = [f"#{name}" for name in element.get("id", "").split()[:1]]
        names += [f".{name}" for name in element.get("class", "").split()[:_CLASSES_PER_STEP]]
        steps.append("".join([str(element.tag), *names]))
        element = element.getparent()
    return " > ".join(reversed(steps))
