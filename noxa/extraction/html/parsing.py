"""Bytes or text to one lxml tree that has lost nothing."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any, TypeAlias

from lxml import etree

from noxa.core.decoding import decode_as_utf8
from noxa.core.limits import MAX_TREE_NODES
from noxa.core.text import without_controls
from noxa.extraction.bounds import check_tree_nodes
from noxa.extraction.html.long_tables import BATCH_TYPE, set_rows_aside

Element: TypeAlias = etree._Element

# No tree is deeper than this, which is where libxml2 stops, so code may recurse over it.
MAX_DEPTH = 256
# Of a branch that is too deep, this many levels stay at the top and as many at the bottom.
_KEPT_LEVELS = 100

# lxml parses these characters but refuses to store them again, which would trap whoever edits
# the tree. Those that separate words become spaces.
_SEPARATORS = bytes.maketrans(b"\x0b\x0c\x1c\x1d\x1e\x1f", b"      ")
_CONTROLS = bytes([*range(0x09), *range(0x0E, 0x1C)])
_CONTROL_REFERENCE = re.compile(
    rb"&#(?:0*(?:[1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d)"
    rb"|[xX]0*(?i:[1-8bcef]|1[\da-f]|fff[ef])(?![\da-fA-F]));?"
)

_HEAD_TAGS = frozenset("base link meta noscript script style template title".split())
_RAW_TEXT_TAGS = frozenset("iframe noembed noframes plaintext script style xmp".split())
# libxml2 does not know that these have no content, and puts what follows them inside.
_NEWER_VOID_TAGS = ("embed", "keygen", "source", "track", "wbr")
_PHRASE_TAGS = {*"a b big code em font i s small span strong tt u".split(), *_NEWER_VOID_TAGS}


def parse_html(text: str) -> Element:
    """Return the `<html>` element, which always has a `<body>` that holds all the content.

    The tree has no comments, no control characters and at most MAX_DEPTH levels.
    """
    markup = text.replace("\ufffe", "").replace("\uffff", "").encode("utf-8", "replace")
    root = _parse(_CONTROL_REFERENCE.sub(b" ", markup.translate(_SEPARATORS, _CONTROLS)))
    _empty_void_elements(root)
    return root


def parse_for_reading(body: bytes | str, content_type: str | None, url: str | None) -> Element:
    """A quicker `parse_html(decode(...))` for a tree that will only be read.

    Control characters stay in it, and a `<source>` or `<wbr>` may hold what follows it. Most rows
    of a very long table are in batches, which `parse_batch` opens.
    """
    markup = decode_as_utf8(body, content_type, url)
    shortened, count = set_rows_aside(markup)
    root = _parse(shortened)
    # What looked like rows may have stood in a comment or a script.
    if count and len(row_batches(root)) != count:
        return _parse(markup)
    return root


def row_batches(element: Element) -> list[Element]:
    return list(filter(is_row_batch, element.iter("script")))


def is_row_batch(script: Element) -> bool:
    parent = script.getparent() if script.get(b"type") == BATCH_TYPE else None
    return parent is not None and parent.tag in ("table", "tbody")


def parse_batch(batch: Element) -> Element:
    """A table, in a tree of its own, whose children are the rows that were set aside."""
    return next(_parse(f"<table>{batch.text or ''}".encode()).iter("table"))


def restore_rows(element: Element) -> None:
    """Put the rows back, for a reader that needs the whole element at once."""
    nodes = 0
    for batch in row_batches(element):
        rows = parse_batch(batch)
        check_tree_nodes(nodes := nodes + sum(1 + len(part.attrib) for part in rows.iter()))
        for row in list(rows):
            batch.addprevious(row)
        batch.clear(keep_tail=True)


def _parse(markup: bytes) -> Element:
    markup = markup.replace(b"\0", b"")
    if b"<!--$?--><template" in markup:
        # React ends a placeholder with a comment, which would not survive parsing.
        markup = markup.replace(b"<!--/$-->", b'<template id="/$"></template>')
    # No element or attribute takes fewer than two bytes.
    if len(markup) > 2 * MAX_TREE_NODES:
        _run(_parser(huge_tree=True, target=_NodeCounter()), markup)
    parser = _parser()
    root: Element | None = _run(parser, markup)
    if parser.error_log.filter_from_fatals():
        shallow: str = _run(_parser(huge_tree=True, target=_Flattener()), markup)
        root = _run(_parser(huge_tree=True), shallow.encode())
    if root is None:
        root = parser.makeelement("html")
    _gather_in_body(root)
    if templates := list(root.iter("template")):
        _open_shadow_roots(templates)
        _place_streamed_content(root, templates)
    return root


def text_of(element: Element) -> str:
    """All the text inside the element, as it stands in the source."""
    if len(element):
        return etree.tostring(element, method="text", encoding="unicode", with_tail=False)
    return element.text or ""


def document_title(titles: Iterable[Element]) -> str:
    """The text of `<title>`. Drawings have such an element too, which is only their tooltip."""
    for title in titles:
        if next(title.iterancestors("svg"), None) is None:
            return text_of(title)
    return ""


def _parser(**options: Any) -> etree.HTMLParser:
    parser: etree.HTMLParser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, collect_ids=False, **options
    )
    return parser


def _run(parser: etree.HTMLParser, markup: bytes) -> Any:
    result = etree.fromstring(markup, parser)
    # The parser recovers from any error, and would return as much as it had read.
    if parser.error_log.filter_types([etree.ErrorTypes.ERR_NO_MEMORY]):
        raise MemoryError
    return result


class _NodeCounter:
    """A parser target that refuses a document before its tree is built."""

    def __init__(self) -> None:
        self._count = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._count += 1 + len(attributes)
        check_tree_nodes(self._count)

    def close(self) -> None:
        pass


class _Flattener:
    """A parser target that writes the document again without the middle of its deepest branches."""

    def __init__(self) -> None:
        self._markup: list[str] = []
        self._open: list[tuple[str, int]] = []
        self._heights = [0]

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        written = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
        self._open.append((tag, len(self._markup)))
        self._heights.append(0)
        self._markup.append(f"<{tag}{written}>")

    def end(self, tag: str) -> None:
        tag, start = self._open.pop()
        height = self._heights.pop() + 1
        self._heights[-1] = max(self._heights[-1], height)
        if len(self._open) > _KEPT_LEVELS and height > _KEPT_LEVELS:
            boundary = "" if tag in _PHRASE_TAGS else "<div></div>"
            self._markup[start] = boundary
            self._markup.append(boundary)
        elif tag != "br":
            self._markup.append(f"</{tag}>")

    def data(self, text: str) -> None:
        is_raw = self._open and self._open[-1][0] in _RAW_TEXT_TAGS
        self._markup.append(text if is_raw else escape(text, quote=False))

    def close(self) -> str:
        return "".join(self._markup)


def _empty_void_elements(root: Element) -> None:
    for void in list(root.iter(*_NEWER_VOID_TAGS)):
        after, void.tail, void.text = void.tail or "", void.text, None
        last = void
        for child in list(void):
            last.addnext(child)
            last = child
        last.tail = (last.tail or "") + after or None


def _gather_in_body(root: Element) -> None:
    """Move into `<body>` what a browser shows there and libxml2 leaves elsewhere."""
    body = next(root.iterchildren("body"), None)
    if body is None:
        body = etree.SubElement(root, "body")
    before: list[Element] = []
    for sibling in reversed(list(body.itersiblings(preceding=True))):
        if sibling.tag == "head":
            before += [child for child in sibling if child.tag not in _HEAD_TAGS]
        elif sibling.tag not in _HEAD_TAGS:
            before.append(sibling)
    if before:
        before[-1].tail = without_controls((before[-1].tail or "") + (body.text or ""))
        body.text = None
        for element in reversed(before):
            body.insert(0, element)
    if body.tail and not body.tail.isspace():
        etree.SubElement(body, "span").text = without_controls(body.tail)
        body.tail = None
    for late in [*body.itersiblings(), *root.itersiblings()]:
        body.append(late)
        for frame in list(late.iter("html", "body", "head")):
            frame.tag = "div"


def _open_shadow_roots(templates: list[Element]) -> None:
    """A browser shows the content of such a template without any script."""
    for template in templates:
        if template.get("shadowrootmode") is not None:
            template.tag = "span"


def _place_streamed_content(root: Element, templates: list[Element]) -> None:
    """Do what React's inline scripts would: put each late segment where its placeholder is."""
    for placeholder, segment in _streamed_pairs(root, templates):
        ancestors = list(placeholder.iterancestors())
        del segment.attrib["hidden"]
        if segment not in ancestors and len(ancestors) + _height(segment) < MAX_DEPTH:
            _drop_fallback(placeholder)
            placeholder.addnext(segment)


def _drop_fallback(placeholder: Element) -> None:
    """Take away what was to be shown while the segment was on its way."""
    fallback = [placeholder]
    for sibling in placeholder.itersiblings() if "B:" in placeholder.attrib["id"] else ():
        if sibling.tag == "template":
            for element in fallback if sibling.get("id") == "/$" else ():
                element.clear()
            return
        fallback.append(sibling)


def _streamed_pairs(root: Element, templates: list[Element]) -> list[tuple[Element, Element]]:
    placeholders = {
        name.replace("B:", "S:").replace("P:", "S:"): template
        for template in templates
        if "B:" in (name := template.get("id", "")) or "P:" in name
    }
    if not placeholders:
        return []
    segments = root.iterfind(".//div[@hidden][@id]")
    return [(placeholders[s.attrib["id"]], s) for s in segments if s.get("id") in placeholders]


def _height(element: Element) -> int:
    level, height = [element], 0
    while level:
        level = [child for parent in level for child in parent]
        height += 1
    return height
