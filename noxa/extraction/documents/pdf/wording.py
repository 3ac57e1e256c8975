"""The lines of a paragraph or a cell as one line of inline nodes, with broken words mended."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable
from itertools import groupby, pairwise
from typing import NamedTuple

from noxa.extraction.documents.pdf.drawing import Run
from noxa.extraction.documents.pdf.lines import Phrase, gap
from noxa.extraction.documents.pdf.scripts import has_right_to_left, is_unspaced
from noxa.extraction.documents.spans import Look, Span, styled_line
from noxa.extraction.nodes import Inline
from noxa.extraction.structure.line import BREAK

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN_WORD = re.compile(r"([^\W\d_]{1,40})[-‐]\n([^\W\d_]+)")
_LAST_HALF = re.compile(r"([^\W\d_]+)[-‐]$")
_LEADER = re.compile(r" ?(?:\. ?){5,}")
_PLAIN = Look()


class Habits(NamedTuple):
    """What the whole document tells about how to read any part of it."""

    words: set[str]
    # Whether its typesetter breaks words, or only breaks lines at hyphens that are there.
    hyphenates: bool
    # Whether a fixed-width font marks code, or is just the body's font.
    has_listings: bool


def learn_habits(lines: Iterable[Phrase], has_listings: bool) -> Habits:
    text = "\n".join(line.text for line in lines).lower()
    broken = _BROKEN_WORD.findall(text)
    words = set(_WORD.findall(_BROKEN_WORD.sub(" ", text))) if broken else set()
    mended = sum(head + tail in words for head, tail in broken)
    return Habits(words, mended * 5 >= len(broken), has_listings)


def write_lines(
    lines: list[Phrase], habits: Habits, breaks: Container[int] = (), is_plain: bool = False
) -> list[Inline]:
    """`is_plain` leaves out bold and italic, as in a heading."""
    spans = _spans(lines[0], habits, is_plain) if lines else []
    for index, (above, line) in enumerate(pairwise(lines), 1):
        following = _spans(line, habits, is_plain)
        content, look = spans[-1]
        if index in breaks:
            spans.append((BREAK, _PLAIN))
        elif _is_broken_word(above.text, line.text, habits):
            spans[-1] = (str(content)[:-1], look)
        elif not _joins_directly(above.text, line.text):
            spans.append((" ", look if look == following[0][1] else _PLAIN))
        spans += following
    return styled_line(spans)


def _is_broken_word(above: str, below: str, habits: Habits) -> bool:
    if above[-1] not in "-‐" or not (below[0].islower() or (above + below).isupper()):
        return False
    head, tail = _LAST_HALF.search(above[-42:]), _WORD.match(below)
    if head is None or tail is None or "/" in above.rpartition(" ")[2]:
        return False
    first, second, words = head[1].lower(), tail[0].lower(), habits.words
    if first + second in words or f"{first}-{second}" in words:
        return first + second in words
    is_word = second in words or (len(second) > 6 and len(first) > 3)
    if first in words and is_word and min(len(first), len(second)) > 2:
        return False
    return habits.hyphenates or not (first in words or second in words or len(first) > 3)


def _joins_directly(above: str, below: str) -> bool:
    last = above[-1]
    if last in "-‐–—/" and above[-2:-1].strip():
        return last != "-" or below.partition(" ")[0] not in ("and", "or", "und", "oder")
    return last == "\xad" or (is_unspaced(last) and is_unspaced(below[0]))


def _spans(line: Phrase, habits: Habits, is_plain: bool) -> list[Span]:
    if has_right_to_left(line.text):
        return [(line.text, _PLAIN)]
    spans: list[Span] = []
    previous: Run | None = None
    for look, group in groupby(line.runs, lambda run: _look(run, line, habits, is_plain)):
        runs = list(group)
        if previous and gap(previous, runs[0]):
            spans.append((" ", look.shared_with(spans[-1][1])))
        text = runs[0].text + "".join(gap(a, b) + b.text for a, b in pairwise(runs))
        spans.append((_LEADER.sub(" … ", text) if text.count(".") > 4 else text, look))
        previous = runs[-1]
    return spans


def _look(run: Run, line: Phrase, habits: Habits, is_plain: bool) -> Look:
    rise = (line.y - run.y) / line.size if run.size < 0.9 * line.size else 0
    return Look(
        href=run.href,
        strong=run.font.is_bold and not is_plain,
        emphasis=run.font.is_italic and not is_plain,
        superscript=rise > 0.15,
        subscript=rise < -0.08,
        code=run.font.is_mono and habits.has_listings and not is_plain,
    )
