"""Whether a page of a series says anything that the earlier ones did not."""

from __future__ import annotations

import re
from urllib.parse import unquote

from noxa.core.calendars import is_calendar_view, without_dates
from noxa.extraction.diff.volatile import stable_text
from noxa.frontier.patterns import is_deep, page_number

_WORD = re.compile(r"\w+(?:[.,]\d+)*")
_MAX_TEXT = 20_000
# Each takes about 70 bytes.
_MAX_REMEMBERED = 100_000
_MIN_NEW_PHRASES = 5
# A list shows its own number, and those of the pages around it.
_NEARBY_PAGES = 10


class Novelty:
    def __init__(self) -> None:
        self._pieces: set[int] = set()
        self._words: set[int] = set()
        self._phrases: set[int] = set()

    def is_new(self, text: str, url: str) -> bool:
        """Dates, times and what the URL itself says do not count."""
        if len(text) > _MAX_TEXT:
            text = f"{text[: _MAX_TEXT // 2]}\n{text[-_MAX_TEXT // 2 :]}"
        is_calendar, echoes = is_calendar_view(url), _echoes(url)
        # Masking is slow, and most real pages show that they are new without it.
        pieces = {piece for piece in set(text.split()) if hash(piece) not in self._pieces}
        _remember(self._pieces, set(map(hash, pieces)))
        plain = (p for p in pieces if p.isalpha() and p.islower() and p not in echoes)
        if any(without_dates(piece, is_calendar=False).strip() for piece in plain):
            return True
        masked = without_dates(stable_text(text), is_calendar=is_calendar).lower()
        lines = [
            [word for word in _WORD.findall(line) if word not in echoes]
            for line in masked.split("\n")
        ]
        words = _remember(self._words, {hash(word) for line in lines for word in line})
        triples = (zip(line, line[1:], line[2:], strict=False) for line in lines)
        phrases = _remember(self._phrases, {hash(phrase) for line in triples for phrase in line})
        return words > 0 or phrases >= _MIN_NEW_PHRASES


def _echoes(url: str) -> set[str]:
    words = set(_WORD.findall(unquote(url).lower())) if is_deep(url) else set()
    if (number := page_number(url)) is not None:
        words.update(map(str, range(abs(number) - _NEARBY_PAGES, abs(number) + _NEARBY_PAGES + 1)))
    return words


def _remember(known: set[int], hashes: set[int]) -> int:
    """Returns how many were new."""
    if len(known) > _MAX_REMEMBERED:
        known.clear()
    before = len(known)
    known |= hashes
    return len(known) - before
