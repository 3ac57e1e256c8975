"""A choice of blocks while the rules revise it, with the reason for each."""

from __future__ import annotations

import re
from enum import StrEnum
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from noxa.extraction.selection.features import Features
from noxa.extraction.selection.marks import BOILERPLATE
from noxa.extraction.selection.outline import Outline
from noxa.extraction.selection.words import Floats

Flags: TypeAlias = NDArray[np.bool_]

_CLUTTER_WORDS = frozenset(
    """ad ads advert advertisement avatar breadcrumb breadcrumbs cookie consent cta feedback
    footer menu modal nav navbar navfooter navheader navigation newsletter pager pagination popup
    promo recommended related share sharing sidebar signup social sponsored subscribe
    toolbar""".split()
)
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# "has-sidebar" and "md:menu-open" describe a layout or a state, not the element.
_NOT_A_NAME = re.compile(r"(?<!\S)(?:(?:has|with|no|not|is)[-_]\S*|[^\s:\[]*+[:\[]\S*)")


class Reason(StrEnum):
    LIKELY = "scored as content"
    UNLIKELY = "scored as clutter"
    MARKED = "marked as clutter by its tag, role or name"
    MENU = "a list of links above the title"
    MAIN = "all that the main element holds"
    PROSE = "prose on a page where little else was chosen"
    TITLE = "the title"
    SUBTITLE = "the sentence under the title"
    HEADING = "heads kept text"
    LONE_HEADING = "heads only dropped text"
    LABEL = "labels a kept heading"
    WHOLE = "part of a kept list or table"
    FRAGMENT = "part of a dropped list or table"
    HOLE = "lies within kept text"
    PLAIN = "plain text beside kept text"
    DOCUMENTATION = "part of the documentation"
    FIGURE = "a figure within kept text"
    STRAY_IMAGE = "an image outside kept text"
    FOOTNOTE = "a footnote of kept text"
    INDEX = "the page is a list of links"
    COPY = "a second copy of kept text"
    SMALL_PAGE = "the page has little else"


class Draft:
    def __init__(
        self, outline: Outline, features: Features, scores: Floats, page_type: str
    ) -> None:
        self.outline = outline
        self.tree = features.tree
        self.marks = features.marks
        self.sizes = features.sizes
        self.linked = features.linked
        self.prose = features.prose
        self.repeated = features.repeated
        self.pattern_groups = features.pattern_groups
        self.title_row = features.title_row
        self.scores = scores
        self.page_type = page_type
        self.parents: list[int] = self.tree.parents.tolist()
        self.is_text: Flags = self.tree.is_block & (self.sizes > 0)
        # True for blocks only, never for containers.
        self.kept = np.zeros(self.tree.size, np.bool_)
        # The rules' changes in order: a stretch of rows, which of them changed, and why.
        self.changes: list[tuple[int, Flags, Reason]] = []
        self._features = features
        self._kept_sizes: NDArray[np.float64] | None = None

    def keep(self, row: int, reason: Reason) -> None:
        """Keep all of the row's blocks."""
        first = self.outline.firsts[row]
        self.toggle(
            first, self.tree.is_block[first : row + 1] & ~self.kept[first : row + 1], reason
        )

    def drop(self, row: int, reason: Reason) -> None:
        first = self.outline.firsts[row]
        self.toggle(first, self.kept[first : row + 1].copy(), reason)

    def keep_but_clutter(self, row: int, reason: Reason, only: Flags | None = None) -> None:
        """Keep the row's blocks, less those in clutter that holds nothing kept so far."""
        firsts, first = self.outline.firsts, self.outline.firsts[row]
        kept = self.kept[first : row + 1]
        wanted = self.tree.is_block[first : row + 1] & ~kept
        if only is not None:
            wanted &= only[first : row + 1]
        if not np.count_nonzero(wanted):
            return
        kept_before = [0, *kept.cumsum().tolist()]
        while row >= first:
            start, end = firsts[row] - first, row + 1 - first
            if kept_before[start] == kept_before[end] and self.is_clutter(row):
                wanted[start:end] = False
                row = firsts[row]
            row -= 1
        self.toggle(first, wanted, reason)

    def toggle(self, first: int, changed: Flags, reason: Reason) -> None:
        """Reverse the verdicts that `changed` flags, counting from the row `first`."""
        if np.count_nonzero(changed):
            self.changes.append((first, changed, reason))
            self.kept[first : first + len(changed)] ^= changed
            self._kept_sizes = None

    def kept_sizes(self) -> NDArray[np.float64]:
        """The length of the kept text in each row."""
        if self._kept_sizes is None:
            self._kept_sizes = self.tree.sum_below(self.sizes * self.kept)
        return self._kept_sizes

    def between_kept(self) -> Flags:
        """Whether both of each row's siblings hold kept text."""
        holds_kept = np.concatenate((self.kept_sizes() > 0, (False,)))
        between: Flags = holds_kept.take(self.tree.previous) & holds_kept.take(self.tree.following)
        return between

    def has(self, marks: int) -> Flags:
        return (self.marks & marks).astype(np.bool_)

    def text_of(self, block: int) -> str:
        return self.outline.texts[self._features.blocks.searchsorted(block)]

    def holds(self, container: int, row: int) -> bool:
        return self.outline.firsts[container] <= row <= container

    def ancestor(self, row: int, marks: int) -> int:
        """The row itself or the nearest around it that has one of the marks, or -1."""
        while row >= 0 and not self.outline.marks[row] & marks:
            row = -1 if row == self.parents[row] else self.parents[row]
        return row

    def has_class(self, row: int) -> bool:
        return " " in self.outline.names[self.outline.signatures[row]]

    def is_clutter(self, row: int) -> bool:
        """Whether the row's tag, role or name is one of clutter. That alone never drops text."""
        if self.outline.marks[row] & BOILERPLATE:
            return True
        ends = self._features.row_name_ends
        numbers = self._features.row_names[ends[row - 1] if row else 0 : ends[row]]
        names = self.outline.names
        return row < self.tree.size - 1 and any(_names_clutter(names[n]) for n in numbers.tolist())


@lru_cache(maxsize=1024)
def _names_clutter(name: str) -> bool:
    words = _NAME_WORD.findall(_NOT_A_NAME.sub("", name.partition(" ")[2]))
    return not _CLUTTER_WORDS.isdisjoint(map(str.lower, words))
