"""Tells a calendar's views by their URLs, and what is left of a text without its dates."""

from __future__ import annotations

import re

from noxa.core.patterns import lazy_pattern

_YEAR_AND_MONTH = r"[12]\d{3}(?:[-/_]|%2F)(?:W\d\d?|\d\d?(?:(?:[-/_]|%2F)\d\d?)?)(?!\d)"
_VIEW = lazy_pattern(
    rf"""[/=_-]{_YEAR_AND_MONTH}(?:\.\w+|/)?(?:$|[?&])
    | [?&;](?:[\w%]*(?:_|-|%5B))?(?:date|day|week|month|year|yr)(?:%5D)?=-?\d
    | /(?:calendar|kalender|calendrier|calendario|agenda)(?:\.\w+)?[/?][^#]*?(?<=[/=])-?\d+/?(?:$|&)
    """,
    re.I | re.VERBOSE,
)
# In other languages the names are not masked, and so count as new once each.
_NAME = r"""\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?
    |sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?
    |(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?)\b"""
_DATE = lazy_pattern(
    rf"""{_NAME}(?:[ .,]+\d{{1,4}}\b)* | \b{_YEAR_AND_MONTH}
    | \b\d\d?[./]\d\d?[./]\d{{4}}\b | \d{{4}}年""",
    re.I | re.VERBOSE,
)
_PART_OF_DATE = lazy_pattern(
    rf"{_NAME}|(?<!\d)(?<!\d[.,:])\d{{1,4}}(?:st|nd|rd|th)?(?![.,:]?\d)", re.I | re.VERBOSE
)


def is_calendar_view(url: str) -> bool:
    """Whether it names a day, a month or a year and nothing within it, as a post's slug would."""
    return _VIEW.search(url) is not None


def without_dates(text: str, *, is_calendar: bool) -> str:
    """In a calendar, any short number may be a day or a year."""
    text = _DATE.sub(" ", text)
    return _PART_OF_DATE.sub(" ", text) if is_calendar else text
