"""The bytes of a text file as text."""

from __future__ import annotations

from noxa.core.decoding import decode
from noxa.core.patterns import lazy_pattern

_COLOUR_CODE = lazy_pattern(r"\x1b\[[\d;]{0,40}[mK]")


def decode_text(body: bytes | str, content_type: str | None = None, url: str | None = None) -> str:
    # Output that was saved from a terminal may still hold its colours.
    return _COLOUR_CODE.sub("", decode(body, content_type, url, is_markup=False))
