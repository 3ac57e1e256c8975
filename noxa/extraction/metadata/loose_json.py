"""JSON as pages embed it, read into values that every encoder can write again."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from html import unescape
from typing import Any

from noxa.core.patterns import lazy_pattern

# Deeper containers become null. Encoders recurse, and some stop at 200 levels.
MAX_DEPTH = 100

_BETWEEN_VALUES = lazy_pattern(r"[\s,;]*(?=[{\[])")
_SURROGATE_HINT = lazy_pattern(r"\\u[dD][89a-fA-F]")
_SURROGATE = lazy_pattern(
    r"\\\\|\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|(\\ud[89a-f][\da-f]{2})", re.I
)
_WRAPPER = lazy_pattern(r"(?:\s+|<!--|<!\[CDATA\[|/\*.*?\*/|//[ \t]*<!\[CDATA\[|//[^\n]*)*+", re.S)
# A quote ends a string only where JSON could go on after it: any other was left unescaped.
_STRING_END = (
    r"""\s*+(?:[:}\]]|,\s*+(?:["'{}\[\],\d-]|/[/*]|true|false|null|[@\w$]++\s*+:|$)|/[/*]|$)"""
)
_TOKEN = lazy_pattern(
    rf"""(?P<double>"(?:[^"\\]++|\\.?|"(?!{_STRING_END}|[ \t]*+\n\s*+"))*+"?)
    |(?P<single>'(?:[^'\\]++|\\.?|'(?!{_STRING_END}))*+'?)
    |(?P<comment>//[^\n]*+|/\*.*?(?:\*/|$))
    |(?P<word>[@\w$.+-]++)
    |[{{}}\[\]:]""",
    re.S | re.X,
)
_ESCAPE_OR_QUOTE = lazy_pattern(
    r"""(\\["\\/bfnrt]|\\u[\da-fA-F]{4})|\\x([\da-fA-F]{2})|\\'|["\\]"""
)
_LITERAL = lazy_pattern(r"true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")


def _integer(digits: str) -> int | str:
    """Past 64 bits a number is an identifier, and as text it keeps every digit."""
    return int(digits) if len(digits) < 21 and -(2**63) <= int(digits) < 2**63 else digits


def _real(digits: str) -> float | str:
    return number if math.isfinite(number := float(digits)) else digits


_DECODER = json.JSONDecoder(
    strict=False, parse_int=_integer, parse_float=_real, parse_constant=lambda name: None
)


def read_values(text: str) -> list[Any]:
    """The objects and arrays of a script that holds data, mended where they are not quite JSON."""
    text = text[_WRAPPER.match(text).end() :]  # type: ignore[union-attr]
    if "&quot;" in text and '"' not in text:
        text = unescape(text)
    for attempt in (str, _mended):
        try:
            return list(_values(attempt(text)))
        except ValueError:
            continue
        except RecursionError:
            break
    return []


def read_value(text: str) -> Any:
    """The valid JSON value that the text starts with, or None."""
    try:
        return _decode(_without_lone_surrogates(text.lstrip()), 0)[0]
    except (ValueError, RecursionError):
        return None


def _values(text: str) -> Iterator[Any]:
    text = _without_lone_surrogates(text)
    position = 0
    while gap := _BETWEEN_VALUES.match(text, position):
        value, position = _decode(text, gap.end())
        yield value


def _decode(text: str, start: int) -> tuple[Any, int]:
    value, end = _DECODER.raw_decode(text, start)
    if text.count("{", start, end) + text.count("[", start, end) > MAX_DEPTH:
        _cut_deep_branches(value)
    return value, end


def _without_lone_surrogates(text: str) -> str:
    if not _SURROGATE_HINT.search(text):
        return text
    return _SURROGATE.sub(lambda match: "\ufffd" if match[1] else match[0], text)


def _cut_deep_branches(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH - 1):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    for parent in level:
        for key, child in list(parent.items() if type(parent) is dict else enumerate(parent)):
            if isinstance(child, dict | list):
                parent[key] = None


def _mended(text: str) -> str:
    """Write the text again token by token, with the commas, quotes and brackets it should have."""
    written: list[str] = []
    closers: list[str] = []
    for match in _TOKEN.finditer(text):
        token, last = match[0], written[-1] if written else "["
        if match.lastgroup == "comment" or not (closers or token in "{["):
            continue
        if token in "}]":
            written += ["null", closers.pop()] if last == ":" else [closers.pop()]
            continue
        if token != ":" and last not in "{[:":
            written.append(",")
        elif token == ":" and written[-2:-1] == [":"]:
            # What looked like a value is the next key: a template left the value out.
            written[-1:] = ["null", ",", last]
        if token in "{[":
            closers.append("}" if token == "{" else "]")
        written.append(_as_json(token, match.lastgroup))
    return "".join(written + closers[::-1])


def _as_json(token: str, kind: str | None) -> str:
    if kind is None or (kind == "word" and _LITERAL.fullmatch(token)):
        return token
    if kind == "word":
        return "null" if token in ("undefined", "NaN") else f'"{token}"'
    return f'"{_ESCAPE_OR_QUOTE.sub(_valid_escape, token[1:].removesuffix(token[0]))}"'


def _valid_escape(match: re.Match[str]) -> str:
    if match[2]:
        return f"\\u00{match[2]}"
    return match[1] or ("'" if match[0] == "\\'" else f"\\{match[0]}")


def read_script_string(literal: str) -> str:
    """The text of a JavaScript string literal, given with its quotes."""
    return read_value(literal) or read_value(_as_json(literal, "single")) or ""
