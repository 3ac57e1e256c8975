"""Runs of text to phrases, which no wide gap divides, and phrases to rows."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import attrgetter

from msgspec import Struct

from noxa.extraction.documents.pdf.drawing import CELL_GAP, WORD_GAP, Run
from noxa.extraction.documents.pdf.rules import Rules
from noxa.extraction.documents.pdf.scripts import has_right_to_left, in_reading_order, is_unspaced

BULLETS = "•◦▪▫■□●○‣⁃∙·–-*➢➤►▶✓✔◆◇❖§"
_MARKER = re.compile(rf"[{re.escape(BULLETS)}o\ufffd]|\(?(?:\d{{1,3}}|[a-zA-Z]|[ivx]{{1,4}})[.)]")
_CAPITALISED = re.compile(r"[A-Z][a-z]")
_SECTION_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})*")
_LONG_CELL = 48
_MIN_ALIGNED_ROWS = 4
_MAX_MARKER_GAP = 3.5
_MAX_JUSTIFIED_GAP = 3
_LEADER = re.compile(r"(?:\. ?){5}")
_CURRENCIES = frozenset("$€£¥")


class Phrase(Struct, gc=False):
    runs: list[Run]
    text: str
    left: float
    right: float
    # The baseline and the size of most of its text.
    y: float
    size: float
    # Its place in the order in which the page was drawn.
    order: int

    @classmethod
    def of(cls, runs: list[Run], order: int) -> Phrase:
        main = runs[0] if len(runs) == 1 else _main_run(runs)
        if len(runs) > 1 and runs[0].text.isdigit() and _CAPITALISED.match(runs[1].text):
            # The number that opens a footnote often touches its first word.
            runs[1].follows_space |= runs[0].y == runs[1].y and not gap(runs[0], runs[1])
        text = runs[0].text + "".join(gap(a, b) + b.text for a, b in pairwise(runs))
        if has_right_to_left(text):
            text = in_reading_order(text)
        right = max(run.right for run in runs)
        return cls(runs, text, runs[0].left, right, main.y, main.size, order)

    @classmethod
    def joining(cls, phrases: list[Phrase]) -> Phrase:
        if len(phrases) == 1:
            return phrases[0]
        runs = sorted((run for phrase in phrases for run in phrase.runs), key=attrgetter("left"))
        return cls.of(runs, min(phrase.order for phrase in phrases))


Row = list[Phrase]


def gap(before: Run, after: Run) -> str:
    """What stands between two runs of one line."""
    distance = (after.left - before.right) / max(before.size, after.size)
    return " " if distance > WORD_GAP or (after.follows_space and distance > -CELL_GAP) else ""


def first_word_width(phrase: Phrase) -> float:
    letters = 1 if is_unspaced(phrase.text[0]) else len(phrase.text.partition(" ")[0])
    return (phrase.right - phrase.left) * (letters + 1) / len(phrase.text)


def read_phrases(runs: list[Run], rules: Rules) -> list[Phrase]:
    groups: list[list[Run]] = []
    for run in _without_overprints(runs):
        if groups and _continues(groups[-1][-1], run, rules):
            groups[-1].append(run)
        else:
            groups.append([run])
    rows = in_rows(Phrase.of(group, order) for order, group in enumerate(groups))
    return list(_cut_at_tab_stops([_closed_up(row, rules) for row in rows]))


def in_rows(phrases: Iterable[Phrase]) -> list[Row]:
    """The phrases by baseline from the top, and each row from the left."""
    rows: list[Row] = []
    anchor: Phrase | None = None
    for phrase in sorted(phrases, key=attrgetter("y")):
        if anchor is None or not _share_baseline(anchor, phrase):
            rows.append([])
            anchor = phrase
        elif phrase.size > anchor.size * 1.2:
            anchor = phrase
        rows[-1].append(phrase)
    for row in rows:
        row.sort(key=attrgetter("left"))
    return rows


def _share_baseline(a: Phrase | Run, b: Phrase | Run) -> bool:
    smaller, larger = sorted((a.size, b.size))
    return abs(a.y - b.y) < min(0.5 * larger, 0.8 * smaller)


def _main_run(runs: list[Run]) -> Run:
    lengths: dict[float, int] = {}
    for run in runs:
        lengths[run.size] = lengths.get(run.size, 0) + len(run.text)
    # A short word with a long index after it is still the main text.
    return max(runs, key=lambda run: lengths[run.size] * min(run.size, runs[0].size * 1.5) ** 3)


def _without_overprints(runs: list[Run]) -> Iterable[Run]:
    """Bold type and shadows may be made by drawing the same text again, a hair to the side."""
    last_seen: dict[str, Run] = {}
    for run in runs:
        twin, last_seen[run.text] = last_seen.get(run.text), run
        reach = min(0.1 * run.size, (run.right - run.left) / 3)
        if twin is None or abs(twin.left - run.left) >= reach or abs(twin.y - run.y) >= reach:
            yield run


def _continues(before: Run, after: Run, rules: Rules) -> bool:
    distance = (after.left - before.right) / min(before.size, after.size)
    if not -0.5 < distance < CELL_GAP or not _share_baseline(before, after):
        return False
    return distance < WORD_GAP or not rules.part(before.right, after.left, after.y)


def _is_contents_entry(row: Row) -> bool:
    """A title, a line of dots and a page number, perhaps after the section's number."""
    dotted = [index for index, phrase in enumerate(row) if _LEADER.search(phrase.text)]
    if len(dotted) != 1 or row[-1].order - row[0].order != len(row) - 1:
        return False
    return len(row) <= 4 and all(len(phrase.text) < 6 for phrase in row[dotted[0] + 1 :])


def _is_heading(row: Row) -> bool:
    """A section's number, a wide space and its title."""
    if len(row) > 2 or not _SECTION_NUMBER.fullmatch(row[0].text) or not row[1].text[0].isupper():
        return False
    is_near = row[1].left - row[0].right < _MAX_MARKER_GAP * row[0].size
    return is_near and all(phrase.runs[0].font.is_bold for phrase in row)


def _is_justified(row: Row) -> bool:
    """Single words, drawn in turn and evenly spread, as in a loose line of a narrow column."""
    gaps = [(after.left - before.right) / before.size for before, after in pairwise(row)]
    is_even = max(gaps) < _MAX_JUSTIFIED_GAP and max(gaps) - min(gaps) < 0.02
    if len(gaps) < 2 or not is_even or row[-1].order - row[0].order != len(gaps):
        return False
    return not any(" " in p.text for p in row) and any(p.text[0].islower() for p in row)


def _is_stretched_space(before: Phrase, after: Phrase, distance: float) -> bool:
    """Whether the gap is much like those between the words on either side of it."""
    if distance > _MAX_JUSTIFIED_GAP or after.order != before.order + 1:
        return False
    pairs = [*pairwise(before.runs[-2:]), *pairwise(after.runs[:2])]
    widest = max(((b.left - a.right) / before.size for a, b in pairs), default=0)
    return widest > CELL_GAP / 2 and distance < widest * (3.5 if before.text[-1] in ".:?!" else 1.5)


def _closed_up(row: Row, rules: Rules) -> Row:
    """Join neighbours that were drawn out of order, and a list's marker with its item."""
    may_be_line = len(row) > 1 and not rules.part(row[0].right, row[-1].left, row[0].y)
    if may_be_line and (_is_justified(row) or _is_contents_entry(row) or _is_heading(row)):
        return [Phrase.joining(row)]
    groups = [[row[0]]]
    for before, after in pairwise(row):
        distance = (after.left - before.right) / min(before.size, after.size)
        opens_item = len(groups[-1]) == 1 and _MARKER.fullmatch(before.text) and len(after.text) > 2
        is_near = -1 < distance < CELL_GAP or (opens_item and distance < _MAX_MARKER_GAP)
        # Accounts put the sign at the left of a cell and the amount at its right.
        is_amount = before.text in _CURRENCIES and after.text.lstrip("(-")[:1].isdigit()
        is_joined = is_near or is_amount or _is_stretched_space(before, after, distance)
        if is_joined and not rules.part(before.right, after.left, after.y):
            groups[-1].append(after)
        else:
            groups.append([after])
    return [Phrase.joining(group) for group in groups]


def _cut_at_tab_stops(rows: list[Row]) -> Iterator[Phrase]:
    """A printed sheet leaves hardly a space between cells, but they line up from row to row."""
    tabular = [row for row in rows if len(row) > 1 and all(len(p.text) < _LONG_CELL for p in row)]
    pieces = {id(phrase): _loose_pieces(phrase) for row in tabular for phrase in row}
    lefts = Counter(round(piece[0].left) for found in pieces.values() for piece in found)
    rights = Counter(round(piece[-1].right) for found in pieces.values() for piece in found)
    least = max(_MIN_ALIGNED_ROWS, len(tabular) // 2)
    for phrase in (phrase for row in rows for phrase in row):
        first, *later = pieces.get(id(phrase)) or [phrase.runs]
        cells = [first]
        for piece in later:
            if max(lefts[round(piece[0].left)], rights[round(piece[-1].right)]) >= least:
                cells.append(piece)
            else:
                cells[-1] = cells[-1] + piece
        yield from (Phrase.of(runs, phrase.order) for runs in cells) if cells[1:] else [phrase]


def _loose_pieces(phrase: Phrase) -> list[list[Run]]:
    """Its runs, cut at the gaps that no space was typed into."""
    pieces = [phrase.runs[:1]]
    for before, after in pairwise(phrase.runs):
        is_sign = before.text in _CURRENCIES or _MARKER.fullmatch(before.text)
        if gap(before, after) and not (after.follows_space or is_sign or before.font.is_mono):
            pieces.append([])
        pieces[-1].append(after)
    return pieces
