"""The rich text of headless content systems, as HTML: Contentful's, and Sanity's Portable Text."""

from __future__ import annotations

from itertools import groupby
from typing import Any

from noxa.extraction.islands.markup import inline_text, tag
from noxa.extraction.metadata.json_ld import as_list

_CONTENTFUL_TAGS = {
    "paragraph": "p",
    "unordered-list": "ul",
    "ordered-list": "ol",
    "list-item": "li",
    "blockquote": "blockquote",
    "hr": "hr",
    "table": "table",
    "table-row": "tr",
    "table-cell": "td",
    "table-header-cell": "th",
} | {f"heading-{level}": f"h{level}" for level in range(1, 7)}
_MARK_TAGS = {
    "bold": "strong",
    "strong": "strong",
    "italic": "em",
    "em": "em",
    "code": "code",
    "superscript": "sup",
    "subscript": "sub",
    "strikethrough": "del",
    "strike-through": "del",
}
_PORTABLE_STYLES = frozenset("h1 h2 h3 h4 h5 h6 blockquote".split())


def rich_text(value: Any) -> str | None:
    """The HTML of the value, or None if it is not rich text."""
    if isinstance(value, dict) and "nodeType" in value and "content" in value:
        return _contentful(value)
    if isinstance(value, list) and any(_at(block, "_type") == "block" for block in value):
        return _portable_text(value)
    return None


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _marked(text: Any, marks: list[Any]) -> str:
    html = inline_text(text)
    for name in {_MARK_TAGS.get(str(mark)): None for mark in marks}:
        html = tag(name, html) if name else html
    return html


def _contentful(node: Any) -> str:
    kind = str(_at(node, "nodeType"))
    if kind == "text":
        return _marked(node.get("value"), [_at(m, "type") for m in as_list(node.get("marks"))])
    inner = "".join(map(_contentful, as_list(_at(node, "content"))))
    if kind == "hyperlink":
        return tag("a", inner, href=_at(node, "data", "uri"))
    fields = _at(node, "data", "target", "fields")
    if kind == "embedded-asset-block" and str(_at(fields, "file", "contentType"))[:6] == "image/":
        alt = fields.get("description") or fields.get("title")
        return tag("p", tag("img", src=_at(fields, "file", "url"), alt=alt))
    if kind == "embedded-entry-block" and isinstance(_at(fields, "code"), str):
        return _code_block(fields)
    return tag(_CONTENTFUL_TAGS[kind], inner) if kind in _CONTENTFUL_TAGS else inner


def _code_block(fields: dict[str, Any]) -> str:
    code = inline_text(fields["code"]).replace("<br>", "\n")
    language = fields.get("language")
    return tag("pre", tag("code", code, **{"class": language and f"language-{language}"}))


def _portable_text(blocks: list[Any]) -> str:
    parts = []
    for list_kind, group in groupby(blocks, key=lambda block: _at(block, "listItem")):
        if list_kind:
            items = "".join(tag("li", _spans(block)) for block in group)
            parts.append(tag("ol" if list_kind == "number" else "ul", items))
        else:
            parts += map(_portable_block, group)
    return "".join(parts)


def _portable_block(block: Any) -> str:
    if isinstance(_at(block, "code"), str):
        return _code_block(block)
    style = str(_at(block, "style"))
    return tag(style if style in _PORTABLE_STYLES else "p", _spans(block))


def _spans(block: Any) -> str:
    links = {str(_at(m, "_key")): _at(m, "href") for m in as_list(_at(block, "markDefs"))}
    parts = []
    for span in as_list(_at(block, "children")):
        marks = as_list(_at(span, "marks"))
        html = _marked(_at(span, "text"), marks)
        href = next(filter(None, (links.get(str(mark)) for mark in marks)), None)
        parts.append(tag("a", html, href=href) if href else html)
    return "".join(parts)
