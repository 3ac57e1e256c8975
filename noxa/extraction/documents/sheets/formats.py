"""A cell's stored value to the text that the sheet shows."""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache, partial

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from xlfmt import format_value

from noxa.extraction.html.parsing import Element

Formatter = Callable[[str], str]

_ISO_DATE = "yyyy-mm-dd"
# These take their order of day and month from the reader's computer, so we use one that is plain.
_BUILTIN = {
    **BUILTIN_FORMATS,
    **dict.fromkeys([14, *range(27, 32), 36, *range(50, 59)], _ISO_DATE),
    **dict.fromkeys(range(32, 36), "h:mm:ss"),
    22: f"{_ISO_DATE} hh:mm",
}
_LITERAL_OR_DOT = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]|(\.)(?!0)')
_ERA_YEAR = re.compile(r"\[\$-[^\]]*\].*(?<![\\a-z])g*e(?![-+a-z])")
_REMEMBERED_VALUES = 4096


def read_formatters(styles: Element | None, counts_from_1904: bool) -> dict[str | None, Formatter]:
    """By the index of a cell's style."""
    codes = dict(_BUILTIN)
    if styles is None:
        return {}
    for custom in styles.iterfind("{*}numFmts/{*}numFmt"):
        codes[int(custom.get("numFmtId", 0))] = custom.get("formatCode", "")
    by_code: dict[str, Formatter] = {}
    formatters: dict[str | None, Formatter] = {}
    for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
        code = codes.get(int(style.get("numFmtId", 0)), "")
        if code.lower() not in ("", "general", "@"):
            if code not in by_code:
                show = partial(_formatted, _understood(code), counts_from_1904)
                by_code[code] = lru_cache(_REMEMBERED_VALUES)(show)
            formatters[str(index)] = by_code[code]
    if "0" in formatters:
        formatters[None] = formatters["0"]
    return formatters


def general(stored: str) -> str:
    """To Excel's 15 digits, as a column that is wide enough shows it."""
    if stored.isdecimal():
        return stored
    try:
        text = f"{float(stored):.15G}"
    except ValueError:
        return stored
    # Excel turns to an exponent only for smaller numbers than Python does.
    return f"{Decimal(text):f}" if "E-0" in text else text


def _understood(code: str) -> str:
    """The format, spelled so that xlfmt reads it as Excel does."""
    if not is_date_format(code):
        return code
    if _ERA_YEAR.search(code):
        return _ISO_DATE
    # It would take the dots of dd.mm.yyyy for decimal points, and drop them.
    return _LITERAL_OR_DOT.sub(lambda match: r"\." if match[1] else match[0], code)


def _formatted(code: str, counts_from_1904: bool, stored: str) -> str:
    try:
        text = str(format_value(float(stored), code, date1904=counts_from_1904)).strip()
    except (ArithmeticError, LookupError, ValueError):
        return general(stored)
    # Only a format with sections can mean to show nothing.
    return general(stored) if text.startswith("####") or not (text or ";" in code) else text
