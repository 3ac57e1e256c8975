"""Lines to paragraphs, across columns and pages."""

from __future__ import annotations

import re
from itertools import pairwise

from msgspec import Struct

from noxa.extraction.documents.pdf.lines import BULLETS, Phrase, first_word_width
from noxa.extraction.documents.pdf.scripts import is_right_to_left
from noxa.extraction.documents.pdf.tables import Grid
from noxa.extraction.nodes import PageStart

ITEM_MARKER = re.compile(rf"(?:[{re.escape(BULLETS[:-1])}\ufffd]|(\d{{1,3}})[.)]) +|[•●▪■◦]")
_LETTERED = re.compile(r"\(?(?:[a-zA-Z]|[ivx]{1,4}|\d{1,3})[.)] |\.\d{1,2} ")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)\]]*\d{0,3}$")
_LEADER = re.compile(r"(?:\. ?){5}\S{0,6}$")
_MAX_ASIDES = 12
_MAX_UNWRAPPED_LENGTH = 50


class Region(Struct):
    """A column, or a stretch of a page that has one column."""

    page: int
    items: list[Grid | Phrase]


class Passage(Struct):
    """A paragraph, a heading, an item of a list or a listing."""

    page: int
    lines: list[Phrase]
    is_code: bool
    # How far right of its column's edge it starts.
    indent: float
    # Where the column of its last line ends.
    left: float
    right: float
    # The indexes of the lines before which the author broke the line.
    breaks: set[int] = set()

    @property
    def size(self) -> float:
        return self.lines[0].size

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)


Item = Passage | Grid | PageStart


def is_bold(line: Phrase) -> bool:
    return all(
        run.font.is_bold or not any(map(str.isalpha, run.text)) for run in line.runs
    ) and any(run.font.is_bold for run in line.runs)


def is_mono(line: Phrase) -> bool:
    return all(run.font.is_mono for run in line.runs)


class Gatherer:
    def __init__(self, regions: list[Region], has_listings: bool) -> None:
        self._regions = regions
        self._has_listings = has_listings
        self._leading = _usual_leading(regions)
        self._items: list[Item] = []

    def gather(self) -> list[Item]:
        page = 0
        for region in self._regions:
            if region.page != page:
                page = region.page
                self._items.append(PageStart(page))
            self._read(region)
        for item in self._items:
            if isinstance(item, Passage) and _is_line_by_line(item):
                item.breaks.update(range(1, len(item.lines)))
        return self._items

    def _read(self, region: Region) -> None:
        lines = [item for item in region.items if isinstance(item, Phrase)]
        left = min((line.left for line in lines), default=0)
        right = _right_edge(lines)
        current: Passage | None = None
        for index, line in enumerate(region.items):
            if isinstance(line, Grid):
                self._items.append(line)
                current = None
                continue
            is_code = self._has_listings and is_mono(line)
            if index == 0:
                current = self._left_open(line, region.page, left, is_code)
            elif current and not self._continues(current, line, is_code):
                current = None
            if current is None:
                current = Passage(region.page, [], is_code, line.left - left, left, right)
                self._items.append(current)
            current.lines.append(line)
            current.left, current.right = left, right

    def _left_open(self, line: Phrase, page: int, left: float, is_code: bool) -> Passage | None:
        """The paragraph that an earlier column broke off, which footnotes may have followed."""
        for item in self._items[: -_MAX_ASIDES - 1 : -1]:
            # A paragraph is cited by the page it starts on, so it may run onto only one more.
            if isinstance(item, Grid) or (isinstance(item, Passage) and item.page < page - 1):
                return None
            if isinstance(item, PageStart) or item.lines[-1].size < 0.93 * line.size:
                continue
            last = item.lines[-1]
            if is_code or item.is_code or not _look_alike(last, line) or _opens_item(line):
                return None
            if _ends_short(item, line) or _LEADER.search(last.text):
                return None
            is_flush = line.left - left < line.size / 2 and len(item.lines) > 1
            if _SENTENCE_END.search(last.text):
                # Justified text leaves its last line short, so a full one is not the last.
                is_flush = is_flush and all(
                    abs(p.right - item.right) < 0.7 for p in item.lines[-3:]
                )
            return item if is_flush or line.text[0].islower() else None
        return None

    def _continues(self, passage: Passage, line: Phrase, is_code: bool) -> bool:
        last = passage.lines[-1]
        distance = (line.y - last.y) / line.size
        if passage.is_code:
            is_code = is_code or (distance < 1.4 and _is_mono_but_for_glyphs(line))
            return is_code and distance < 4 and abs(last.size - line.size) < 1
        if distance > 1.18 * self._leading or not _look_alike(last, line, passage):
            return False
        ends_short, ends_sentence = _ends_short(passage, line), _SENTENCE_END.search(last.text)
        if is_code and (ends_short or ends_sentence):
            return False
        in_item = _opens_item(passage.lines[0])
        if _opens_item(line) and (ends_short or ends_sentence or in_item or line.text[0] in "•●▪■"):
            return False
        shift = (line.left - last.left) / line.size
        is_centred = abs(line.left + line.right - last.left - last.right) < line.size
        hangs = in_item and len(passage.lines) == 1
        if shift > 0.7 and ends_sentence and not (hangs or is_centred):
            return False
        if shift < -0.7 and (in_item or len(passage.lines) > 1) and not is_centred:
            return not (ends_short or ends_sentence)
        leaves_item = in_item and line.left < passage.lines[0].left + line.size / 3
        if ends_short and (ends_sentence or leaves_item):
            return False
        if (ends_short and not line.text[0].islower()) or _LEADER.search(last.text):
            passage.breaks.add(len(passage.lines))
        return True


def _is_mono_but_for_glyphs(line: Phrase) -> bool:
    """A listing borrows the characters that its own font lacks."""
    borrowed = "".join(run.text for run in line.runs if not run.font.is_mono)
    is_little = 3 * len(borrowed) < len(line.text) and len(re.findall("[!-~]", borrowed)) < 2
    return is_little and line.runs[0].font.is_mono


def _is_line_by_line(passage: Passage) -> bool:
    """Short lines that each start afresh, as in an address or a receipt."""
    lines = passage.lines
    if len(lines) < 2 or any(len(line.text) > _MAX_UNWRAPPED_LENGTH for line in lines):
        return False
    fresh = sum(not line.text[0].isalpha() or line.text[0].isupper() for line in lines[1:])
    return fresh >= 0.75 * (len(lines) - 1) and not lines[-1].text.endswith(".")


def _usual_leading(regions: list[Region]) -> float:
    """The distance between the lines of a paragraph, in units of the font's size."""
    distances = sorted(
        (below.y - above.y) / below.size
        for region in regions
        for above, below in pairwise(region.items)
        if isinstance(above, Phrase) and isinstance(below, Phrase)
        if len(above.text) > 25 and not below.text[0].isupper() and below.text[0].isalpha()
        if not _SENTENCE_END.search(above.text)
    )
    usual = distances[(len(distances) - 1) // 2] if distances else 1.25
    return min(max(usual, 1.15), 2.6)


def _right_edge(lines: list[Phrase]) -> float:
    """Where lines wrap, whatever few stick out. Among only short lines, none has wrapped."""
    ends = sorted(line.right for line in lines)
    if not ends:
        return 0
    widest = max(lines, key=lambda line: line.right - line.left)
    if len(lines) < 12 and widest.right - widest.left < 14 * widest.size:
        return ends[-1] + 14 * widest.size
    return ends[-1 - len(ends) // 16]


def _look_alike(last: Phrase, line: Phrase, passage: Passage | None = None) -> bool:
    if abs(last.size - line.size) > 0.07 * line.size:
        return False
    if is_bold(last) == is_bold(line):
        return True
    # Bold words in a sentence may happen to fill a line.
    return passage is not None and not _ends_short(passage, line) and line.text[0].islower()


def _opens_item(line: Phrase) -> bool:
    return bool(ITEM_MARKER.match(line.text) or _LETTERED.match(line.text))


def _ends_short(passage: Passage, following: Phrase) -> bool:
    """Whether the next word would have fitted on the passage's last line, with room to spare."""
    last = passage.lines[-1]
    room = passage.right - last.right
    if is_right_to_left(last.text):
        room += last.left - passage.left
    return room > 1.2 * first_word_width(following) + 1.5 * last.size
