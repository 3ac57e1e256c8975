"""The colours and the font that a CSS value names."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

import tinycss2
from coloraide import Color

_MIN_OPACITY = 0.5
_FALLBACKS = frozenset(
    """serif sans-serif sans monospace cursive fantasy math emoji fangsong system-ui system
    -apple-system blinkmacsystemfont inherit initial unset revert revert-layer none normal auto
    default""".split()
)
_ICON_FONT = re.compile(
    r"(?<!lex)(?<!rub)(?<!sil)icon|awesome|glyph|icomoon|fontello|symbols?\b|emoji|dings"
    r"|etmodules|^fa(?:$|[- \d])"
    r"|^(?:star|slick|woocommerce|feather|videojs|themify|entypo)$",
    re.I,
)
# Build tools rename a font, as in "__Open_Sans_3f9a1c" and "Inter Variable".
_BUILT_NAME = re.compile(r"__(.+?)(?:_Fallback)?_[\da-f]{6}|(.+?)[- ](?:Fallback|Variable|var)")
_HASH = re.compile(r"[\da-f]{20}")
_CUT = re.compile(
    r"(?<=\w{3})(?:[-_ ]?(?:semi|extra)?(?:bold|italic|regular|medium|light))+$", re.I
)
# As in "Limelight" and "Shadows Into Light".
_ENDS_IN_THE_WORD_LIGHT = re.compile(r"[A-Z][a-z]+light$|Into Light$")


@lru_cache(maxsize=4096)
def colours_in(value: str) -> tuple[str, ...]:
    """As "#RRGGBB", without those that are mostly transparent."""
    found: list[str] = []
    for token in tinycss2.parse_component_value_list(value, skip_comments=True):
        if token.type == "function" and token.lower_name.endswith("gradient"):
            found += colours_in(tinycss2.serialize(token.arguments))
        elif (colour := _colour(token)) and colour.alpha() >= _MIN_OPACITY:
            found.append(
                colour.convert("srgb").to_string(hex=True, alpha=False, fit="clip").upper()
            )
    return tuple(dict.fromkeys(found))


def _colour(token: Any) -> Color | None:
    if token.type not in ("hash", "ident", "function"):
        return None
    try:
        if token.type == "function" and token.lower_name == "light-dark":
            return _colour(_parted(token.arguments)[0][0])
        if token.type == "function" and token.lower_name == "color-mix":
            return _mixed(*_parted(token.arguments))
        return Color(f"#{token.value}" if token.type == "hash" else token.serialize())
    except (ValueError, TypeError, AttributeError, LookupError, ArithmeticError):
        return None


def _mixed(method: list[Any], *sides: list[Any]) -> Color | None:
    first, second = (next(filter(None, map(_colour, side)), None) for side in sides)
    a, b = (next((t.value for t in side if t.type == "percentage"), None) for side in sides)
    a = a if a is not None else 50 if b is None else 100 - b
    b = 100 - a if b is None else b
    return first and second and first.mix(second, b / (a + b), space=method[1].lower_value)


def _parted(tokens: list[Any]) -> list[list[Any]]:
    parts: list[list[Any]] = [[]]
    for token in tokens:
        if token == ",":
            parts.append([])
        elif token.type != "whitespace":
            parts[-1].append(token)
    return parts


@lru_cache(maxsize=1024)
def first_font(value: str, is_shorthand: bool = False) -> str | None:
    """The family that a list asks for. Those after it are only what to fall back on."""
    families = _parted(tinycss2.parse_component_value_list(value, skip_comments=True))
    # Site builders name an uploaded font by a hash, and put its own name further on.
    tokens = next((f for f in families if not _HASH.search(tinycss2.serialize(f))), [])
    sizes = [i for i, token in enumerate(tokens) if token.type not in ("ident", "string")]
    if is_shorthand:
        tokens = tokens[sizes[-1] + 1 :] if sizes else []
        if tokens and tokens[0].type == "ident" and tokens[0].lower_value == "normal":
            tokens = tokens[1:]
    elif sizes:
        return None
    return font_name(" ".join(token.value for token in tokens))


def font_name(name: str) -> str | None:
    name = " ".join(name.split())
    if built := _BUILT_NAME.fullmatch(name):
        name = (built[1] or built[2]).replace("_", " ")
    name = name.removeprefix("orig_")
    if not _ENDS_IN_THE_WORD_LIGHT.search(name):
        name = _CUT.sub("", name)
    is_generic = name.lower() in _FALLBACKS or name.lower().startswith("ui-")
    return None if is_generic or _ICON_FONT.search(name) or not name.isprintable() else name or None
