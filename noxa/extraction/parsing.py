"""Bytes or text to one lxml tree that has lost nothing."""

from __future__ import annotations

from typing import TypeAlias

from lxml import etree
from w3lib.encoding import html_to_unicode

Element: TypeAlias = etree._Element


def decode(body: bytes | str, content_type: str | None = None, url: str | None = None) -> str:
    if isinstance(body, str):
        return body
    return html_to_unicode(content_type, body, url=url)[1]


def parse_html(text: str) -> Element:
    """Return the `<html>` element, which always has a `<body>`. Comments are left out."""
    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False
    )
    root = etree.fromstring(text.encode("utf-8", "replace"), parser)
    if root is None:
        root = etree.Element("html")
    if root.find("body") is None:
        etree.SubElement(root, "body")
    return root
