"""What Next.js streams in `self.__next_f.push(…)` calls: React elements as JSON rows."""

from __future__ import annotations

import re
from html import escape
from typing import Any

from noxa.extraction.html.parsing import Element
from noxa.extraction.islands.fields import ProseReader
from noxa.extraction.islands.markup import tag
from noxa.extraction.metadata.loose_json import MAX_DEPTH, read_value

_PUSH = "__next_f.push("
# A row is JSON up to the end of the line, or text of a stated length in bytes.
_ROW = re.compile(rb"([0-9a-f]*):(?:T([0-9a-f]{1,8}),|([^\n]*)\n?)|[^\n]*\n?")
_REFERENCE = re.compile(r"\$[L@]?([0-9a-f]+)")
_TAG_NAME = re.compile(r"[a-z][a-z0-9]*")
_FRAME_TAGS = frozenset({"html", "body"})
_SILENT_TAGS = frozenset("head link meta script style svg template title noscript".split())
_ATTRIBUTES = {"className": "class", "colSpan": "colspan", "rowSpan": "rowspan"} | {
    name: name for name in ("id", "href", "src", "alt", "role")
}
# What the router would show if something went wrong, or until the page is there.
_STAND_INS = frozenset("notFound forbidden unauthorized error fallback loading template G".split())


def flight_html(root: Element, prose: ProseReader) -> str:
    chunks = []
    for script in root.iter("script"):
        for call in (script.text or "").split(_PUSH)[1:]:
            match read_value(call):
                case [1, str(chunk)]:
                    chunks.append(chunk)
    return _Payload(_rows("".join(chunks).encode()), prose).html()


def _rows(payload: bytes) -> dict[str, Any]:
    rows: dict[str, Any] = {}
    position = 0
    while position < len(payload) and (row := _ROW.match(payload, position)):
        position = row.end()
        if row[2]:
            start, position = position, position + int(row[2], 16)
            rows[row[1].decode()] = payload[start:position].decode(errors="replace")
        elif row[3] and row[3].startswith((b"[", b"{", b'"')):
            rows[row[1].decode()] = read_value(row[3].decode(errors="replace"))
    return rows


def _is_element(value: Any) -> bool:
    return type(value) is list and len(value) >= 4 and value[0] == "$" and type(value[3]) is dict


class _Payload:
    def __init__(self, rows: dict[str, Any], prose: ProseReader) -> None:
        self._rows = rows
        self._prose = prose

    def html(self) -> str:
        # Row 0 is the root. Each row is used once, so references can neither loop nor multiply.
        names = sorted(self._rows, key=lambda name: name != "0")
        return "".join(self._data(self._linked(f"${name}", 0)) for name in names)

    def _linked(self, value: Any, depth: int) -> Any:
        """The value with the rows that it refers to in their places."""
        if depth > 2 * MAX_DEPTH:
            return None
        if isinstance(value, str) and value.startswith("$") and len(value) > 1:
            if reference := _REFERENCE.fullmatch(value):
                return self._linked(self._rows.pop(reference[1], None), depth + 1)
            return value[1:] if value.startswith("$$") else None
        if isinstance(value, list):
            return [self._linked(item, depth + 1) for item in value]
        if isinstance(value, dict):
            linked = {key: self._linked(item, depth + 1) for key, item in value.items()}
            return {key: item for key, item in linked.items() if key not in _STAND_INS}
        return value

    def _data(self, value: Any) -> str:
        """Anything but an element's children, where most strings are not meant to be shown."""
        if _is_element(value):
            return self._element(value[1], value[3])
        if not _holds_element(value):
            return self._prose.read(value)
        return "".join(map(self._data, value.values() if isinstance(value, dict) else value))

    def _children(self, value: Any) -> str:
        if type(value) in (str, int, float):
            return escape(str(value), quote=False)
        if isinstance(value, list) and not _is_element(value):
            return "".join(map(self._children, value))
        return self._data(value)

    def _element(self, name: Any, props: dict[str, Any]) -> str:
        is_tag = isinstance(name, str) and _TAG_NAME.fullmatch(name)
        if is_tag and name in _SILENT_TAGS:
            return ""
        inner = self._children(props.pop("children", None))
        if not is_tag:
            if isinstance(props.get("href"), str):
                return tag("a", inner, href=props["href"])
            return self._data(props) + inner
        match props.get("dangerouslySetInnerHTML"):
            case {"__html": str(html)}:
                inner = html
        attributes = {_ATTRIBUTES[key]: str(props[key]) for key in _ATTRIBUTES if props.get(key)}
        return tag("div" if name in _FRAME_TAGS else name, inner, **attributes)


def _holds_element(value: Any) -> bool:
    pending = [value]
    while pending:
        if _is_element(current := pending.pop()):
            return True
        if isinstance(current, dict | list):
            pending += current.values() if isinstance(current, dict) else current
    return False
