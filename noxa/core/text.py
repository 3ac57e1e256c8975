"""Text as it may be stored and shown: no control characters, and whitespace in order."""

from __future__ import annotations

import re
from typing import Any

import msgspec

from noxa.core.patterns import lazy_pattern

_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff"
_CONTROL = lazy_pattern(f"[{_CONTROLS}]")
# Soft hyphens and zero-width spaces only guide line breaking, and they split words for a search.
_INVISIBLE = lazy_pattern(rf"[{_CONTROLS}\xad\u200b\u2060\ufeff\u202d\u202e]")
# Editors keep an empty line open with a joiner that joins nothing.
_LONE_JOINER = lazy_pattern(r"(?<![^ ])\u200d+(?![^ ])")
_LINE_END = re.compile(r"\n\s*")
# JSON writers escape the other control characters, and leave these as they are.
_UNESCAPED_CONTROL = lazy_pattern(rb"\xc2[\x80-\x9f]")


def without_controls(text: str) -> str:
    """The text less what a terminal would obey. Tabs and newlines stay."""
    return _CONTROL.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str) -> str:
    """The text with single spaces for whitespace, none at its ends, and nothing invisible."""
    text = text.strip()
    return text if text.isprintable() and "  " not in text else collapsed(text).strip()


def collapsed(text: str) -> str:
    """Like `one_line`, for a part of a line: whitespace at either end leaves a space."""
    if "\n" in text:
        text = _LINE_END.sub(" ", text)
    if not text.isprintable():
        text = _printable(text)
    while "  " in text:
        text = text.replace("  ", " ")
    return text


def _printable(text: str) -> str:
    """Each step is slower than the one before, and more rarely needed."""
    text = text.replace("\xa0", " ").replace("\t", " ")
    if text.isprintable():
        return text
    # The bars keep a space at either end.
    text = " ".join(f"|{text}|".split())[1:-1]
    if text.isprintable():
        return text
    text = _INVISIBLE.sub("", text)
    return _LONE_JOINER.sub("", text) if "\u200d" in text else text


def json_without_controls(values: list[Any]) -> list[Any]:
    written = msgspec.json.encode(values)
    cleaned = _UNESCAPED_CONTROL.sub(b"", written).replace(b"\x7f", b"")
    return values if cleaned == written else list(msgspec.json.decode(cleaned))
