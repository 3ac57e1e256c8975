"""Why each block of a page was kept or dropped, from what its extraction recorded."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from lxml import etree
from msgspec import Struct

from noxa.core.options import ContentOptions
from noxa.core.source import Source, Unextractable
from noxa.extraction.documents.detect import detect_kind
from noxa.extraction.extract import Trace, extract
from noxa.extraction.html.parsing import Element
from noxa.extraction.render.text import plain_text
from noxa.extraction.selection.choice import Choice, Method
from noxa.extraction.selection.draft import Draft, Reason
from noxa.extraction.selection.outline import FOLLOWING_RUN, WHOLE, read_outline
from noxa.extraction.structure.recording import Recording, Run

# For each method without the model: why a block is chosen, and why one is not.
_REASONS = {
    Method.SMALL_PAGE: (
        "the page is too small to score",
        "a menu, or outside the main element, on a page too small to score",
    ),
    Method.LARGE_PAGE: (
        "the page is too large to score",
        "a menu, sidebar, footer or form on a page too large to score",
    ),
    Method.WHOLE_PAGE: ("nothing else was chosen, so the whole page is read", ""),
}
_FROM_ISLANDS = "from the data in the page's scripts"
_READ_WITH_OTHERS = "read as a part of kept code or of a footnote"
_NOT_READ = "chosen, but only a button, an ornament, a repeat or an image with no address"
_PATH_STEPS = 5
_CLASSES_PER_STEP = 2


class Verdict(Struct, frozen=True):
    # Whitespace is collapsed. A block of images alone has no text.
    text: str
    # The nearest elements around the block, written like a CSS selector.
    path: str
    # The model's probability that the block is content; where it did not run, 1 if chosen or 0.
    score: float
    kept: bool
    reason: str


def explain_page(source: Source) -> list[Verdict]:
    """A verdict on each visible block, in the page's order.

    Raises Unextractable for a document, and with the Page's own sentence if it has no content.
    """
    if detect_kind(source) != "html":
        raise Unextractable(
            "unsupported", "Only HTML has blocks to choose; a document is kept whole."
        )
    trace = Trace()
    page = extract(source, ContentOptions(), trace=trace).page
    if not page.ok or trace.choice is None:
        raise Unextractable(page.outcome, page.error or "")
    return _verdicts(trace.choice, trace.recording, trace.islands)


def _verdicts(choice: Choice, recording: Recording, islands: Element | None) -> list[Verdict]:
    body = next(choice.selection.roots[0].getroottree().getroot().iterchildren("body"))
    draft = choice.draft
    outline = draft.outline if draft else read_outline(body)
    changes = _changes(draft) if draft else {}
    reading = _Reading(body, recording)
    rows = [row for row, first in enumerate(outline.firsts) if first == row]
    verdicts = []
    for row, text in zip(rows, outline.texts, strict=True):
        element, form = outline.elements[row], outline.forms[row]
        around = [*([] if form == FOLLOWING_RUN else [element]), *element.iterancestors()]
        if draft and choice.method is Method.MODEL:
            is_chosen = bool(draft.kept[row])
            unrevised = Reason.UNLIKELY if draft.is_text[row] else Reason.STRAY_IMAGE
            reason = changes.get(row, unrevised).value
        else:
            is_chosen = _is_in(choice, around, element if form == WHOLE else None)
            reason = _REASONS[choice.method][not is_chosen]
            reason = _FROM_ISLANDS if is_chosen and islands in around else reason
        is_kept = reading.gave_output(element, form, text, is_chosen=is_chosen)
        if is_kept != is_chosen:
            reason = _READ_WITH_OTHERS if is_kept else _NOT_READ
        score = round(float(draft.scores[row]), 3) if draft else float(is_chosen or is_kept)
        verdicts.append(Verdict(" ".join(text.split()), _path(around), score, is_kept, reason))
    return verdicts


def _changes(draft: Draft) -> dict[int, Reason]:
    """Why each row was last changed."""
    return {
        first + offset: reason
        for first, changed, reason in draft.changes
        for offset in changed.nonzero()[0].tolist()
    }


def _is_in(choice: Choice, around: list[Element], whole: Element | None) -> bool:
    """A row that is a `whole` element also stands for the wrappers and the one block inside it."""
    elements = {*around, *(() if whole is None else whole.iter())}
    selection = choice.selection
    return not elements.isdisjoint(selection.roots) and elements.isdisjoint(selection.dropped)


class _Reading:
    """The recorded runs in the page's order, to match them with the rows of an outline."""

    def __init__(self, body: Element, recording: Recording) -> None:
        events = etree.iterwalk(body, ("start", "end"))
        self._places = {
            Run(element, is_opening=event == "start"): place
            for place, (event, element) in enumerate(events)
        }
        self._recording = recording
        self._runs = sorted(recording.output.keys() & self._places, key=self._places.__getitem__)
        self._starts = [self._places[run] for run in self._runs]
        self._texts: dict[Run, str] = {}

    def gave_output(self, element: Element, form: int, text: str, *, is_chosen: bool) -> bool:
        first = self._places[Run(element, is_opening=form != FOLLOWING_RUN)]
        last = self._places[Run(element, is_opening=False)] - 1 if form == WHOLE else first
        start, end = bisect_left(self._starts, first), bisect_right(self._starts, last)
        if start < end:
            return any(self._recording.output[run] for run in self._runs[start:end])
        # The walk did not come here, but may have taken the text with an element around it.
        if not start or not (is_chosen or self._runs[start - 1] in self._recording.read_whole):
            return False
        return bool(key := "".join(text.split())) and key in self._text_of(self._runs[start - 1])

    def _text_of(self, run: Run) -> str:
        if run not in self._texts:
            self._texts[run] = "".join(plain_text(self._recording.output[run]).split())
        return self._texts[run]


def _path(around: list[Element]) -> str:
    steps: list[str] = []
    for element in around[:-1][:_PATH_STEPS]:
        names = [f"#{name}" for name in element.get("id", "").split()[:1]]
        names += [f".{name}" for name in element.get("class", "").split()[:_CLASSES_PER_STEP]]
        steps.append("".join([str(element.tag), *names]))
    return " > ".join(reversed(steps))
