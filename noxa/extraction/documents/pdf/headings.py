"""Which passages are headings, and of what level: from the outline, else from the type."""

from __future__ import annotations

import re
from collections import Counter, defaultdict

from noxa.extraction.documents.pdf.paragraphs import Item, Passage, is_bold
from noxa.extraction.nodes import PageStart

# By page, the titles that the outline has there, each with its depth from 1.
Outline = dict[int, list[tuple[str, int]]]

_MAX_LINES = 3
_MAX_LENGTH = 200
_MIN_ENLARGEMENT = 1.13
_NUMBERING = re.compile(r"(?:\d{1,2}|[A-Z])(?:\.\d{1,2})*\.? +(?=[^\W\d_])")
_LABEL = re.compile(r"^(?:\w+ )?(?:\d+|[A-Z]|[IVX]+)(?:\.\d+)*[.:]? +")
_NOT_LETTERS = re.compile(r"[\W_]+")

_Type = tuple[float, bool]


def heading_levels(items: list[Item], outline: Outline, body_size: float) -> dict[int, int]:
    """The level of each heading, by the `id` of its passage."""
    short = [item for item in items if isinstance(item, Passage) and _is_short(item)]
    listed = _listed(short, outline)
    large = {id(p) for p in short if id(p) not in listed and _stands_out(p, body_size)}
    by_type = _heading_something(items, large, listed)
    depths: dict[_Type, Counter[int]] = defaultdict(Counter)
    for passage in short:
        if id(passage) in listed:
            depths[_type(passage)][listed[id(passage)]] += 1
    # A title in larger type than all that the outline lists stands above all of that.
    has_title = bool(depths) and any(_type(p)[0] > max(depths)[0] for p in by_type)
    levels: dict[_Type, int] = {}
    level = 0
    for kind in sorted({*map(_type, by_type), *depths}, reverse=True):
        if kind in depths:
            level = depths[kind].most_common(1)[0][0] + has_title
        else:
            level = 1 if depths and kind > max(depths) else level + 1
        levels[kind] = level
    found = {key: depth + has_title for key, depth in listed.items()}
    found.update((id(passage), levels[_type(passage)]) for passage in by_type)
    return {key: min(level, 6) for key, level in found.items()}


def _heading_something(items: list[Item], large: set[int], listed: dict[int, int]) -> list[Passage]:
    """Large type with nothing under it, such as the authors on a title page, heads no section."""
    found = []
    content = [item for item in items if not isinstance(item, PageStart)]
    largest = max((p.size for p in content if isinstance(p, Passage) and id(p) in large), default=0)
    for item, below in zip(content, [*content[1:], None], strict=False):
        if isinstance(item, Passage) and id(item) in large:
            is_followed = isinstance(below, Passage) and (id(below) in large or id(below) in listed)
            is_empty = is_followed and isinstance(below, Passage) and below.size >= item.size
            if not is_empty or item.size == largest or _NUMBERING.match(item.text):
                found.append(item)
    return found


def _type(passage: Passage) -> _Type:
    return round(passage.size * 2) / 2, is_bold(passage.lines[0])


def _is_short(passage: Passage) -> bool:
    if passage.is_code or len(passage.lines) > _MAX_LINES:
        return False
    return len(passage.text) <= _MAX_LENGTH and sum(map(str.isalpha, passage.text)) > 1


def _stands_out(passage: Passage, body_size: float) -> bool:
    text = passage.text
    if text.endswith((",", ";")) or (text.endswith(".") and len(text) > 60) or text[0] in "•●▪":
        return False
    if len(passage.breaks) > 1 and passage.size < 1.5 * body_size:
        return False
    if passage.size >= _MIN_ENLARGEMENT * body_size:
        return True
    if not is_bold(passage.lines[0]) or passage.breaks or passage.size < 0.97 * body_size:
        return False
    is_entry = text.rpartition(" ")[2].isdigit() or text.endswith((".", ":"))
    return not is_entry and (passage.size > 1.05 * body_size or bool(_NUMBERING.match(text)))


def _listed(passages: list[Passage], outline: Outline) -> dict[int, int]:
    by_text: dict[tuple[int, str], list[Passage]] = defaultdict(list)
    for passage in passages if outline else ():
        for key in _keys(passage.text):
            by_text[passage.page, key].append(passage)
    depths: dict[int, int] = {}
    for page, titles in outline.items():
        for title, depth in titles:
            matches = [p for key in _keys(title) for p in by_text.get((page, key), ())]
            if free := [passage for passage in matches if id(passage) not in depths]:
                depths[id(max(free, key=_type))] = depth
    return depths


def _keys(title: str) -> list[str]:
    """The outline may leave out the number that the page prints, or the other way round."""
    spellings = (title, _LABEL.sub("", title))
    return list(dict.fromkeys(_NOT_LETTERS.sub("", text).casefold() for text in spellings))
