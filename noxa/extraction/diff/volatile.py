"""Masks what differs with every request or build of a page: timestamps and nonces."""

from __future__ import annotations

import re
from itertools import zip_longest
from operator import attrgetter
from typing import Any

from noxa.core.patterns import lazy_pattern
from noxa.extraction.diff.lines import comparable_lines

_MASK = "\ufffc"

_MONTH = r"[^\W\d_]{3,10}\.?"
_DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d{4}年\d\d?月\d\d?日"
    rf"|\d\d?(?:\.|st|nd|rd|th)? {_MONTH},? \d{{4}}|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}})"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_BETWEEN = r"(?:T|,? (?:at |um |à )?)"
_ZONE = r"(?: ?[ap]m\b)?(?: ?(?:Z|UTC|GMT)\b)?(?: ?[+-]\d\d:?\d\d)?"
_CLOCK = rf"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?{_ZONE}"
# People schedule by the minute. Only a machine's clock gives seconds.
_MACHINE_CLOCK = rf"\d\d?:\d\d:(?!00(?![.,]0*[1-9]))\d\d(?:[.,]\d+)?{_ZONE}"
_TIME_LABEL = (
    r"\b(?:generated|rendered|served|cached|built|updated|modified|refreshed|retrieved"
    r"|timestamp|(?:server|current|local) time|time now|aktualisiert|mis à jour|actualizado)"
    r"(?: (?:on|at|in|am|le|el|is))?[ :*_]{1,6}"
)
_TOKEN_LABEL = (
    r"\b(?:nonce|[cx]srf(?:[ _-]?token)?|(?:request|trace|session|ray|correlation)[ _-]?id)"
    r"[ :=*_`\\]{1,6}"
)
_QUERY_LABEL = (
    r"[?&;](?:\w{0,20}(?:nonce|token|sessid|sessionid)|x-(?:amz|goog)-[\w-]{1,20}"
    r"|signature|sig|expires|sid|timestamp)="
)
_VOLATILE = lazy_pattern(
    rf"""({_TIME_LABEL})(?:{_WEEKDAY}{_DATE}(?:{_BETWEEN}{_CLOCK})?|{_CLOCK}|\d{{10,19}}(?:\.\d+)?\b"""
    r"|\d+\.\d+ ?(?:ms|s|seconds)\b|\d+ ?ms\b)"
    rf"|({_TOKEN_LABEL})(?=[\w+/=\\-]{{0,200}}\d)[\w+/=\\-]{{4,200}}"
    rf"|({_QUERY_LABEL})[^&#\s)>]+"
    # A cache buster is a time or a hash, where a short number is a version or a position.
    r"|([?&](?:_|t|ts|cb|cachebust\w{0,3}|v|ver)=)(?:\d{10,19}|[0-9a-f]{16,64})\b"
    rf"|\b{_WEEKDAY}{_DATE}{_BETWEEN}{_MACHINE_CLOCK}"
    r"|\b(?:\d+|an?) (?:second|minute|hour|day|week|month|year)s? ago\b",
    re.I,
)
_TIMESTAMP = lazy_pattern(rf"{_WEEKDAY}{_DATE}{_BETWEEN}{_CLOCK}", re.I)
_VOLATILE_KEY = lazy_pattern(
    r"modified|updated|generated|timestamp|nonce|token|[cx]srf|(?:request|trace|session|build)_?id"
    # Shops move this forward every day.
    r"|priceValidUntil",
    re.I,
)
# These times are what the page is about.
_SCHEDULE_KEY = lazy_pattern(r"start|end|door|valid|arrival|departure|check|deadline|expire", re.I)
_RANDOM_ID = lazy_pattern(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{13,64}", re.I)


def differ_in_volatile_parts_only(before: str, after: str) -> bool:
    """For two versions of markdown. In code every difference counts."""
    old, new = (filter(attrgetter("text"), comparable_lines(text)) for text in (before, after))
    return all(
        a == b or (a and b and not a.is_code and stable_text(a.text) == stable_text(b.text))
        for a, b in zip_longest(old, new)
    )


def stable_data(value: Any, key: str = "") -> Any:
    """JSON-LD without its volatile parts. `key` is the name that the value stands under."""
    if isinstance(value, dict):
        kept = (name for name in value if not _VOLATILE_KEY.search(name))
        return {name: stable_data(value[name], name) for name in kept}
    if isinstance(value, list):
        return [stable_data(item, key) for item in value]
    if not isinstance(value, str) or _SCHEDULE_KEY.search(key):
        return value
    if key == "@id":
        return _RANDOM_ID.sub(_MASK, stable_text(value))
    return _MASK if _TIMESTAMP.fullmatch(value) else stable_text(value)


def stable_text(text: str) -> str:
    return _VOLATILE.sub(lambda found: "".join(filter(None, found.groups())) + _MASK, text)
