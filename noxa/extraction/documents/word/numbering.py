"""The numbers that Word would show before list items and headings, which it does not store."""

from __future__ import annotations

import re
from typing import NamedTuple

from noxa.extraction.documents.word.markup import W, child, number, value
from noxa.extraction.documents.word.styles import Style
from noxa.extraction.html.parsing import Element

_LEVELS = 9
_PLACEHOLDER = re.compile(r"%([1-9])")
_ONE_COUNTER = re.compile(r"%[1-9][.)]?")
_ROMAN = list(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        "m cm d cd c xc l xl x ix v iv i".split(),
        strict=True,
    )
)
_MAX_SPELLED = 4000


class Marker(NamedTuple):
    level: int
    # None for a bullet.
    number: int | None
    # As shown, such as "2.1" or "(b)"; empty for a bullet.
    label: str
    # Whether the label is a lone counter, for which a numbered list can stand.
    is_simple: bool


class _Level(NamedTuple):
    format: str
    template: str
    start: int
    is_legal: bool


class Numbering:
    def __init__(self, root: Element | None) -> None:
        def by_id(tag: str, key: str) -> dict[str | None, Element]:
            return {} if root is None else {e.get(W + key): e for e in root.iterchildren(W + tag)}

        self._lists = by_id("num", "numId")
        self._schemes = by_id("abstractNum", "abstractNumId")
        self._linked = {value(scheme, "styleLink"): key for key, scheme in self._schemes.items()}
        self._levels: dict[str, tuple[str | None, dict[int, _Level]]] = {}
        # The lists of one scheme count on together, unless one is told to start again.
        self._counters: dict[str | None, dict[int, int]] = {}

    def next_marker(self, style: Style) -> Marker | None:
        if style.list_id is None or style.list_id not in self._lists:
            return None
        if style.list_id not in self._levels:
            self._levels[style.list_id] = self._start_list(self._lists[style.list_id])
        scheme, levels = self._levels[style.list_id]
        index = style.list_level or 0
        if (level := levels.get(index)) is None:
            return Marker(index, None, "", is_simple=True)
        counters = self._counters.setdefault(scheme, {})
        counters[index] = counters.get(index, level.start - 1) + 1
        for deeper in range(index + 1, _LEVELS):
            counters.pop(deeper, None)
        if level.format == "bullet":
            return Marker(index or style.list_depth, None, "", is_simple=True)

        def counter(match: re.Match[str]) -> str:
            shown = levels.get(place := int(match[1]) - 1, level)
            return _spelled(
                counters.get(place, shown.start), "" if level.is_legal else shown.format
            )

        if not (label := _PLACEHOLDER.sub(counter, level.template).strip()):
            return None
        is_simple = bool(_ONE_COUNTER.fullmatch(level.template))
        return Marker(index or style.list_depth, counters[index], label, is_simple)

    def _start_list(self, element: Element) -> tuple[str | None, dict[int, _Level]]:
        key = value(element, "abstractNumId")
        if link := value(self._schemes.get(key), "numStyleLink"):
            key = self._linked.get(link, key)
        scheme = self._schemes.get(key)
        definitions = [] if scheme is None else scheme.findall(f"{W}lvl")
        definitions += element.findall(f"{W}lvlOverride/{W}lvl")
        levels = {int(level.get(f"{W}ilvl", 0)): _read_level(level) for level in definitions}
        for override in element.iterchildren(f"{W}lvlOverride"):
            index, start = int(override.get(f"{W}ilvl", 0)), number(override, "startOverride")
            if start is not None and index in levels:
                levels[index] = levels[index]._replace(start=start)
                self._counters.get(key, {}).pop(index, None)
        return key, levels


def _read_level(level: Element) -> _Level:
    start = number(level, "start")
    return _Level(
        value(level, "numFmt") or "decimal",
        (value(level, "lvlText") or "")[:100],
        1 if start is None else start,
        child(level, "isLgl") is not None,
    )


def _spelled(count: int, number_format: str) -> str:
    if number_format == "none":
        return ""
    text = f"{count:02}" if number_format == "decimalZero" else str(count)
    if 0 < count < _MAX_SPELLED and number_format.endswith("Letter"):
        text = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
    elif 0 < count < _MAX_SPELLED and number_format.endswith("Roman"):
        text = ""
        for worth, letters in _ROMAN:
            times, count = divmod(count, worth)
            text += letters * times
    return text.upper() if number_format.startswith("upper") else text
