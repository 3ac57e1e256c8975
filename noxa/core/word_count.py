"""The number of words in a text, in scripts with and without spaces."""

from __future__ import annotations

import re

from noxa.core.patterns import lazy_pattern
from noxa.core.scripts import IDEOGRAPHS, UNSPACED_LETTERS

_IDEOGRAPHS = lazy_pattern(f"[{IDEOGRAPHS}]+")
_UNSPACED_LETTERS = lazy_pattern(f"[{UNSPACED_LETTERS}]+")
_UNSPACED_PUNCTUATION = lazy_pattern(r"[\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f]")
_LETTERS_PER_UNSPACED_WORD = 5
# In UTF-8 those scripts start with one of these bytes, which are far quicker to look for.
_LEAD_BYTES = b"\xe0\xe1\xe3\xe4\xe5\xe6\xe7\xe8\xe9"
# The en space to the hair space, the line and paragraph separators, and two narrow spaces.
_TYPOGRAPHIC_SPACE = re.compile(rb"\xe2(?:\x80[\x80-\x8a\xa8\xa9\xaf]|\x81\x9f)")
_SPACE_OR_X = bytes(ord(" " if byte < 128 and chr(byte).isspace() else "x") for byte in range(256))


def count_words(text: str) -> int:
    """Words between spaces. Each Chinese or Japanese character counts, as in word processors."""
    encoded = text.replace("\xa0", " ").replace("\x85", " ").encode("utf-8", "replace")
    if not text.isascii():
        if any(map(encoded.__contains__, _LEAD_BYTES)):
            return _count_in_any_script(text)
        encoded = _TYPOGRAPHIC_SPACE.sub(b" ", encoded)
    # Counting the starts of words makes no string of each, as splitting would.
    return (b" " + encoded).translate(_SPACE_OR_X).count(b" x")


def _count_in_any_script(text: str) -> int:
    ideographs = sum(map(len, _IDEOGRAPHS.findall(text)))
    runs = _UNSPACED_LETTERS.findall(text)
    unspaced_words = sum(-(-len(run) // _LETTERS_PER_UNSPACED_WORD) for run in runs)
    for pattern in (_IDEOGRAPHS, _UNSPACED_LETTERS, _UNSPACED_PUNCTUATION):
        text = pattern.sub(" ", text)
    return ideographs + unspaced_words + len(text.split())
