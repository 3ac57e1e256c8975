"""What an element's attributes suggest: that it is content, clutter or not shown at all."""

from __future__ import annotations

import re
from functools import lru_cache

from noxa.extraction.html.parsing import Element


def _any_of(fragments: str) -> re.Pattern[str]:
    return re.compile("|".join(fragments.split()))


_CLUTTER = _any_of(
    """-ad- ad-break agegate ai2html banner breadcrumbs combx comment community cover-wrap disqus
    extra footer gdpr header legends menu pager pagination popup related remark replies rss shoutbox
    sidebar skyscraper social sponsor supplemental yom-remote"""
)
_REDEEMING = _any_of("and article body column content main mathjax shadow")
_GOOD = _any_of("article blog body content entry main page pagination post story text")
_BAD = _any_of(
    r"""-ad- banner com- combx comment contact footer gdpr \x20hid\x20 hidden masthead media meta
    outbrain promo related scroll share shopping shoutbox sidebar skyscraper sponsor tags widget"""
)
_BYLINE = _any_of("author byline dateline writtenby")
_SHARING = re.compile(r"(?<![a-z0-9])share(?:daddy)?(?![a-z0-9])")
_DECLARATION = re.compile(r"(?:^|;)\s*(display|visibility)\s*:\s*([\w-]+)", re.I)
_NAME_WEIGHT = 25

CLUTTER_ROLES = frozenset("alert alertdialog complementary dialog menu menubar navigation".split())


def names_of(element: Element) -> str:
    return f"{element.get('class', '')} {element.get('id', '')}"


@lru_cache(maxsize=4096)
def suggests_clutter(names: str) -> bool:
    names = names.lower()
    return bool(_CLUTTER.search(names)) and not _REDEEMING.search(names)


@lru_cache(maxsize=4096)
def suggests_byline(names: str) -> bool:
    return bool(_BYLINE.search(names.lower()))


def suggests_sharing(names: str) -> bool:
    return bool(_SHARING.search(names.lower()))


def name_weight(element: Element) -> int:
    """From -50 to 50: the class and the id each count for or against."""
    return _weight(element.get("class", "")) + _weight(element.get("id", ""))


@lru_cache(maxsize=4096)
def _weight(name: str) -> int:
    name = f" {name.lower()} "
    return _NAME_WEIGHT * (bool(_GOOD.search(name)) - bool(_BAD.search(name)))


def is_invisible(attributes: dict[str, str], *, by_visibility: bool = True) -> bool:
    if "hidden" in attributes:
        return True
    if "style" in attributes:
        style = {k.lower(): v.lower() for k, v in _DECLARATION.findall(attributes["style"])}
        if style.get("display") == "none" or (
            by_visibility and style.get("visibility") == "hidden"
        ):
            return True
    # Wikipedia hides the pictures of its formulas from screen readers only.
    is_formula = "fallback-image" in attributes.get("class", "")
    return attributes.get("aria-hidden") == "true" and not is_formula
