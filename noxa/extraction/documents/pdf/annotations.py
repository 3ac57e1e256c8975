"""What lies over a page and is not drawn by it: links, and the values of a form's fields."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from msgspec.structs import replace
from pypdf import PageObject
from pypdf.generic import DictionaryObject

from noxa.extraction.documents.pdf.drawing import Run, entry
from noxa.extraction.documents.pdf.fonts import DEFAULT_FONT, Font
from noxa.extraction.html.urls import UrlResolver, is_safe

_WORD = re.compile(r"\S+")
_HIDDEN_FLAG = 2
_FIELD_TEXT_SIZE = 10.0

_Box = tuple[float, float, float, float]


def annotated(runs: list[Run], page: PageObject, resolver: UrlResolver) -> list[Run]:
    """The upright runs with their links, and a run for each filled field."""
    links: dict[int, list[tuple[float, float, str]]] = {}
    fields: list[Run] = []
    for annotation, (left, top, right, bottom) in _annotations(page):
        if isinstance(address := entry(annotation, "/A", "/URI"), str):
            if (href := resolver.resolve(address)) and is_safe(href):
                for level in range(round(top), round(min(bottom, top + 100)) + 1):
                    links.setdefault(level, []).append((left, right, href))
        elif entry(annotation, "/Subtype") == "/Widget" and (text := _value(annotation)):
            size = min(_FIELD_TEXT_SIZE, max(bottom - top, 1))
            end = min(right, left + len(text) * size / 2)
            y = min((top + bottom) / 2 + size / 3, top + 1.5 * size)
            fields.append(Run(text, left, end, y, size, Font(DEFAULT_FONT), True))
    if links:
        runs = [
            part for run in runs for part in _linked(run, links.get(round(run.y - run.size / 3)))
        ]
    return runs + fields


def _annotations(page: PageObject) -> Iterator[tuple[DictionaryObject, _Box]]:
    listed = entry(page, "/Annots")
    for reference in listed if isinstance(listed, list) else ():
        annotation = reference.get_object()
        box = entry(annotation, "/Rect")
        corners = [value.get_object() for value in box] if isinstance(box, list) else []
        if len(corners) == 4 and all(isinstance(value, int | float) for value in corners):
            (left, right), (low, high) = sorted(corners[::2]), sorted(corners[1::2])
            yield annotation, (left, -high, right, -low)


def _value(widget: DictionaryObject) -> str:
    if int(entry(widget, "/F") or 0) & _HIDDEN_FLAG:
        return ""
    if (state := entry(widget, "/AS")) is not None:
        return "☐" if state == "/Off" else "☒"
    value: Any = entry(widget, "/V") or entry(widget, "/Parent", "/V")
    values = value if isinstance(value, list) else [value]
    return " ".join(", ".join(item for item in values if isinstance(item, str)).split())


def _linked(run: Run, links: list[tuple[float, float, str]] | None) -> Iterator[Run]:
    """The run, cut between words where a link covers only some of them."""
    if not links:
        yield run
        return
    pitch = (run.right - run.left) / len(run.text)

    def href_of(word: re.Match[str]) -> str | None:
        middle = run.left + pitch * (word.start() + word.end()) / 2
        return next((href for left, right, href in links if left <= middle <= right), None)

    for href, group in groupby(_WORD.finditer(run.text), href_of):
        words = list(group)
        start, end = words[0].start(), words[-1].end()
        yield replace(
            run,
            text=run.text[start:end],
            left=run.left + pitch * start,
            right=run.left + pitch * end,
            follows_space=run.follows_space or start > 0,
            href=href,
        )
