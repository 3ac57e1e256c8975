"""Text as it may be stored and shown: no control characters, and whitespace in order."""

from __future__ import annotations

import re
from typing import Any

import msgspec

_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff"
_CONTROL = re.compile(f"[{_CONTROLS}]")
# Soft hyphens and zero-width spaces only guide line breaking, and they split words for a search.
_INVISIBLE = re.compile(rf"[{_CONTROLS}\xad\u200b\u2060\ufeff\u202d\u202e]")
# JSON writers escape the other control characters, and leave these as they are.
_UNESCAPED_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")


def without_controls(text: str) -> str:
    """The text less what a terminal would obey. Tabs and newlines stay."""
    return _CONTROL.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str) -> str:
    """The text with single spaces for whitespace, none at its ends, and nothing invisible."""
    if text.isprintable() and "  " not in text:
        return text.strip()
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(_INVISIBLE.sub("", line).split())


def json_without_controls(values: list[Any]) -> list[Any]:
    written = msgspec.json.encode(values)
    cleaned = _UNESCAPED_CONTROL.sub(b"", written).replace(b"\x7f", b"")
    return values if cleaned == written else list(msgspec.json.decode(cleaned))
