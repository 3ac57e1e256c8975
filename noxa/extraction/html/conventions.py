"""How pages commonly write a footnote's marker, and name a logo."""

from __future__ import annotations

import re

from noxa.core.patterns import lazy_pattern

# Not in "catalogo", "logout", "logon" or "Logopädie".
LOGO_NAME = lazy_pattern(
    r"logo(?<!catalogo)(?<!analogo)(?<!dialogo)(?!ut|n\b|p[aäeé]+d|th[eé]rap)|wordmark", re.I
)

_MARKER = lazy_pattern(
    r"\s*[\[(]?\s*((?:(?:note|nb|n) ?)?\d{1,4}|[a-z]|[ivx]{1,5}|[*†‡§⁰¹²³⁴⁵⁶⁷⁸⁹]{1,3})\s*[\])]?\s*"
)
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


def footnote_marker(text: str) -> str | None:
    """The number, letter or sign of a text such as "[12]" or "†"; None for any other text."""
    match = _MARKER.fullmatch(text)
    return match[1].translate(_LOWERED) if match else None
