"""Rank the colours that a page uses, and name the part that each plays."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

from coloraide import Color

from noxa.core.brand import BrandColor, Usage
from noxa.extraction.brand.style_counts import Place, StyleCounts
from noxa.extraction.brand.values import colours_in

_WHITE = "#FFFFFF"
_MAX_COLOURS = 10
_MAX_BRAND_COLOURS = 6
_MAX_CANDIDATES = 200
# How much one use says about the brand. Many uses count as the logarithm of their number.
_WEIGHTS: dict[Place, float] = {
    "logo": 5,
    "button": 5,
    "banner": 4,
    "heading": 2.5,
    "link": 2.5,
    "surface": 2,
    "text": 1,
    "line": 1,
}
_THEME_SCORE = 12
_MIN_SCORE = 0.4
_NAMED_ROLE = re.compile(
    r"--(?:[a-z]+-)?(?:colou?r-)?(brand|primary|secondary|accent)(?:-colou?r)?"
)
_NAME_SCORES = {"brand": 10, "primary": 10, "secondary": 3, "accent": 1}
# In Oklab: the least chroma of a colour that is not a grey, and the distance that an eye notices.
_MIN_CHROMA = 0.04
_SAME_DISTANCE = 0.025
_FILLED: tuple[Place, ...] = ("surface", "banner", "button")


def choose_palette(
    styles: StyleCounts, themes: list[str], unused: Counter[str]
) -> list[BrandColor]:
    """`themes` are what the site calls its colour. `unused` only fill places that are left."""
    scores = {
        colour: sum(_WEIGHTS[place] * math.log2(1 + count) for place, count in uses.items())
        for colour, uses in styles.uses.items()
    }
    roles = _named_roles(styles.variables)
    for colour, role in roles.items():
        # A framework names a primary colour whether or not the site wants it.
        scores[colour] = scores.get(colour, 0) + _NAME_SCORES[role] * min(1, scores.get(colour, 0))
    for colour in dict.fromkeys(themes):
        scores[colour] = scores.get(colour, 0) + _THEME_SCORE
    used = sorted((c for c in scores if scores[c] >= _MIN_SCORE), key=lambda c: -scores[c])
    spare = sorted(unused, key=lambda c: (-_NAME_SCORES.get(roles.get(c, ""), 0), -unused[c]))

    usages: dict[str, Usage] = {}
    if background := _background(styles):
        usages[background] = "background"
    if text := _commonest(styles.text_colours):
        usages.setdefault(text, "text")
    candidates = _distinct([*used, *filter(_is_vivid, spare)][:_MAX_CANDIDATES], usages)
    vivid = [colour for colour in candidates if _is_vivid(colour)][:_MAX_BRAND_COLOURS]
    if not any(colour in used for colour in vivid):
        vivid[:0] = _plain_primary(candidates, styles, themes)
    usages = _brand_usages(vivid, roles) | usages
    for colour in candidates:
        if (
            colour not in usages
            and not _is_vivid(colour)
            and (usage := _plain_usage(colour, styles))
        ):
            usages[colour] = usage
    counts = styles.counts + Counter(themes)
    return [
        BrandColor(colour, usage, counts[colour] or unused[colour])
        for colour, usage in list(usages.items())[:_MAX_COLOURS]
    ]


def _named_roles(variables: Mapping[str, str]) -> dict[str, str]:
    roles: dict[str, str] = {}
    for name, value in variables.items():
        if match := _NAMED_ROLE.fullmatch(name.lower().replace("_", "-")):
            for colour in colours_in(value) or colours_in(f"hsl({value})"):
                roles[colour] = max(
                    match[1], roles.get(colour, "accent"), key=_NAME_SCORES.__getitem__
                )
    return roles


def _commonest(amounts: Mapping[str | None, float]) -> str | None:
    return max(amounts, key=amounts.__getitem__, default=None)


def _background(styles: StyleCounts) -> str | None:
    # Where no rule paints the page it is white, which is worth saying if the site uses white.
    unpainted = _WHITE if _WHITE in styles.uses else None
    return styles.page_background or _commonest(styles.backgrounds) or unpainted


def _brand_usages(vivid: list[str], roles: dict[str, str]) -> dict[str, Usage]:
    """By rank, unless the site's own names say which is second and which an accent."""
    others = sorted(vivid[1:], key=lambda colour: roles.get(colour) != "secondary")
    secondary = next((colour for colour in others if roles.get(colour) != "accent"), None)
    usages: dict[str, Usage] = dict.fromkeys(vivid[:1], "primary")
    if secondary:
        usages[secondary] = "secondary"
    return usages | {colour: "accent" for colour in others if colour != secondary}


def _plain_primary(candidates: list[str], styles: StyleCounts, themes: list[str]) -> list[str]:
    """A brand in black and white shows its black in its theme or its buttons."""
    dark = (colour for colour in candidates if _oklab(colour)[0] < 0.5)
    return [c for c in dark if c in themes or styles.uses[c]["button"] >= 1][:1]


def _plain_usage(colour: str, styles: StyleCounts) -> Usage | None:
    uses = styles.uses[colour]
    filled = sum(uses[place] for place in _FILLED)
    written = uses["text"] + uses["link"] + uses["heading"]
    if not filled and not written:
        return None
    return "background" if filled * 4 >= written else "text"


def _distinct(colours: list[str], taken: Iterable[str]) -> list[str]:
    kept = list(taken)
    start = len(kept)
    for colour in colours:
        if all(math.dist(_oklab(colour), _oklab(other)) > _SAME_DISTANCE for other in kept):
            kept.append(colour)
    return kept[start:]


def _is_vivid(colour: str) -> bool:
    lightness, a, b = _oklab(colour)
    return math.hypot(a, b) >= _MIN_CHROMA * (2 if lightness > 0.9 else 1)


@lru_cache(maxsize=1024)
def _oklab(colour: str) -> list[float]:
    return Color(colour).convert("oklab").coords()
