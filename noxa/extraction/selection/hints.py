"""What a page's head and address say about its content."""

from __future__ import annotations

import re

from msgspec import Struct

from noxa.extraction.parsing import Element

_MAX_LENGTH = 300
_MAX_JSON_LD_LENGTH = 4000
_URL = re.compile(r"(?:[^/?#]*//(?:(\w+)\.(?=[\w-]+\.))?[^/?#]*)?([^#]{0,120})")
_SCHEMA_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"(\w+)"')


class Hints(Struct, frozen=True):
    # Blocks that share words with these two are likely to be content.
    title: str = ""
    description: str = ""
    # Words that tell the type of page: its subdomain and path, and the types it declares.
    address: str = ""
    declared: str = ""


def read_hints(root: Element, title: str | None, url: str | None) -> Hints:
    parts = _URL.match(url or "")
    address = f"{parts[1] or ''} {parts[2]}" if parts else ""
    description, declared = "", []
    head = root.find("head")
    for meta in () if head is None else head.iterchildren("meta"):
        name = meta.get(b"property") or meta.get(b"name")
        if name in ("description", "og:description"):
            description = description or meta.get("content", "")
        elif name in ("og:type", "generator"):
            declared.append(meta.get("content", "").partition(" ")[0])
    for script in root.iter("script"):
        if script.get(b"type") == "application/ld+json":
            declared += _SCHEMA_TYPE.findall(script.text or "", 0, _MAX_JSON_LD_LENGTH)
    # The prefix keeps the type "article" apart from a class of that name.
    types = " ".join(dict.fromkeys(f"q{name.lower()}" for name in declared))
    texts = (title or "", description, address, types)
    # NUL is what separates strings when they are cut into words.
    return Hints(*(text[:_MAX_LENGTH].replace("\0", "") for text in texts))
