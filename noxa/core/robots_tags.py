"""The directives of `<meta name="robots">` and of the `X-Robots-Tag` header."""

from __future__ import annotations

import re
from collections.abc import Iterable

ROBOTS_AGENTS = ("robots", "noxa")

_MEANINGS = {"noindex": ["noindex"], "nofollow": ["nofollow"], "none": ["noindex", "nofollow"]}
_WITH_A_VALUE = re.compile(r"(?:max-[a-z-]{1,20}|unavailable_after)\s*+[:=]?\s*+[^\s,;]*+")
# A name starts with a letter, so the time of day in a date is none.
_WORD = re.compile(r"(?<![\w/.*-])([a-z*][\w/.*-]*+)(\s*+:)?")


def read_robots_tags(values: Iterable[str]) -> set[str]:
    """Which of `noindex` and `nofollow` the values address to noxa or to every crawler."""
    found: set[str] = set()
    for value in values:
        is_for_us = True
        for word, colon in _WORD.findall(_WITH_A_VALUE.sub("", value.lower())):
            if colon:
                is_for_us = word.partition("/")[0] in (*ROBOTS_AGENTS, "*")
            elif is_for_us:
                found.update(_MEANINGS.get(word, ()))
    return found
