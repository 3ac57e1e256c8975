"""Cuts many short strings into words at once, as numbers."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Indexes: TypeAlias = NDArray[np.intp]
Keys: TypeAlias = NDArray[np.uint64]

SPACE, LOWER, UPPER, DIGIT, PUNCTUATION, END = range(6)
_KEY_BYTES = 8
_KEY_MASKS = np.array([(1 << 8 * size) - 1 for size in range(_KEY_BYTES + 1)], np.uint64)
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def _kind_of(byte: int) -> int:
    character = chr(byte)
    if byte == 0:
        return END
    if byte >= 0x80 or character.islower():
        return LOWER
    if character.isupper():
        return UPPER
    if character.isdigit():
        return DIGIT
    return SPACE if byte <= 0x20 or character in "-_" else PUNCTUATION


def _is_cut(before: int, after: int) -> bool:
    """Whether a word ends or starts between two bytes. "sideBar2" is three words."""
    return after in (PUNCTUATION, END) or (before != after and (before, after) != (UPPER, LOWER))


_KINDS = bytes(map(_kind_of, range(256)))
_CUTS = bytes(_is_cut(*divmod(pair, 8)) for pair in range(256))
_FOLDED = bytes(range(256)).lower().translate(bytes.maketrans(b"123456789", b"000000000"))


def cut_words(strings: list[str]) -> tuple[Keys, NDArray[np.uint8], Indexes]:
    """Each word's key and kind, and the index of each string's last word.

    A key is the word's first eight bytes, in lower case and with every digit a zero. Each
    punctuation mark is a word, and every string ends with an empty word of the kind END.
    """
    data = "\0".join((" " + strings[0], *strings[1:], " " * _KEY_BYTES)).encode("utf-8", "replace")
    kinds = np.frombuffer(data.translate(_KINDS), np.uint8)
    pairs = kinds[:-1] * np.uint8(8) + kinds[1:]
    cuts = np.frombuffer(pairs.tobytes().translate(_CUTS), np.bool_).nonzero()[0]
    words = kinds[1:].take(cuts).astype(np.bool_).nonzero()[0]
    starts = cuts.take(words)
    lengths = cuts[1:].take(words) - starts
    windows = np.ndarray(len(data) - _KEY_BYTES, "<u8", data.translate(_FOLDED), 1, (1,))
    word_kinds = kinds[1:].take(starts)
    keys = windows[starts] & _KEY_MASKS.take(lengths, mode="clip")
    return keys, word_kinds, (word_kinds == END).nonzero()[0]


def buckets(keys: Keys, bits: int) -> Indexes:
    """Spread the keys evenly over the numbers below 2**bits."""
    return (keys * _SCRAMBLE >> np.uint64(64 - bits)).view(np.int64)
