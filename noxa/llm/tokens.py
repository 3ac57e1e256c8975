"""Count tokens without a tokenizer, erring high in most scripts, and cut text to a count."""

from __future__ import annotations

import string
from zlib import adler32

# Twentieths of a token for each byte of UTF-8. A character's cost sits on its first byte.
_UNIT = 20
_COSTS = [
    (range(0x80), 16),
    (string.punctuation.encode(), 11),
    (string.ascii_lowercase.encode(), 9),
    # Tokenizers favour English, and these letters tell it from other languages.
    (b"cehnorst", 3),
    (b"jkqxyz", 20),
    (string.digits.encode(), 18),
    (b" ", 2),
    (range(0xC2, 0xE0), 24),
    (range(0xD0, 0xD2), 13),  # Cyrillic
    (range(0xD4, 0xD7), 42),  # Armenian
    (range(0xE0, 0xF0), 28),
    (b"\xe0", 40),  # Indic scripts, Thai
    (b"\xe1", 56),  # Burmese, Georgian, Ethiopic, Khmer
    (range(0xF0, 0xF8), 64),
]
_COST_OF_BYTE = {byte: cost for group, cost in _COSTS for byte in group}
_COST_TABLE = bytes(_COST_OF_BYTE.get(byte, 0) for byte in range(256))
_MAX_CHARACTERS_PER_TOKEN = _UNIT // min(_COST_OF_BYTE.values())
_SUMMED_BYTES = 65_520 // max(_COST_OF_BYTE.values())
# From the best place to cut to the worst.
_BOUNDARIES = ["\n\n", "\n", ". ", "。", " "]


def count_tokens(text: str) -> int:
    costs = text.encode("utf-8", "replace").translate(_COST_TABLE)
    return -(-_sum_of_bytes(costs) // _UNIT)


def _sum_of_bytes(costs: bytes) -> int:
    """Half of an Adler-32 checksum is the sum of the bytes, if that is under 65,521.

    It makes `count_tokens` three times as fast as `sum` does: 0.17 ms for 140 KB, against 0.55.
    """
    starts = range(0, len(costs), _SUMMED_BYTES)
    return sum(adler32(costs[start : start + _SUMMED_BYTES], 0) & 0xFFFF for start in starts)


def fits(text: str, tokens: int) -> bool:
    return len(text) <= tokens * _MAX_CHARACTERS_PER_TOKEN and count_tokens(text) <= tokens


def shortened(text: str, tokens: int) -> str:
    return text if fits(text, tokens) else f"{text[: fitting_end(text, tokens - 2)]}…"


def fitting_end(text: str, tokens: int, start: int = 0) -> int:
    """Where a piece that begins at `start` must end to fit, at the best boundary near its end."""
    low, high = start + 1, min(len(text), start + tokens * _MAX_CHARACTERS_PER_TOKEN)
    if high == len(text) and count_tokens(text[start:]) <= tokens:
        return high
    while low < high:
        middle = (low + high + 1) // 2
        if count_tokens(text[start:middle]) <= tokens:
            low = middle
        else:
            high = middle - 1
    for boundary in _BOUNDARIES:
        if (found := text.rfind(boundary, (start + low) // 2, low)) >= 0:
            return found + len(boundary)
    return low
