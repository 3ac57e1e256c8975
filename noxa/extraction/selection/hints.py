"""What a page's head and address say about its content."""

from __future__ import annotations

import re

from msgspec import Struct

from noxa.extraction.metadata.declared import Declared

_MAX_LENGTH = 300
_URL = re.compile(r"(?:[^/?#]*//(?:(\w+)\.(?=[\w-]+\.))?[^/?#]*)?([^#]{0,120})")


class Hints(Struct, frozen=True):
    # Blocks that share words with these two are likely to be content.
    title: str = ""
    description: str = ""
    # Words that tell the type of page: its subdomain and path, and the types it declares.
    address: str = ""
    declared: str = ""


def read_hints(declared: Declared, title: str | None) -> Hints:
    meta, graph = declared.meta, declared.graph
    parts = _URL.match(declared.url or "")
    address = f"{parts[1] or ''} {parts[2]}" if parts else ""
    description = meta.first("description", "og:description") or graph.text("description")
    names = {*graph.types, *(name.partition(" ")[0] for name in meta.all("og:type", "generator"))}
    # The prefix keeps the type "article" apart from a class of that name.
    types = " ".join(sorted({f"q{name.lower()}" for name in names}))
    texts = (title or "", description or "", address, types)
    # NUL is what separates strings when they are cut into words.
    return Hints(*(text[:_MAX_LENGTH].replace("\0", "") for text in texts))
