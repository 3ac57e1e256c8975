"""What a page's head and address say about its content."""

from __future__ import annotations

import re

from msgspec import Struct

from noxa.extraction.parsing import Element

_MAX_LENGTH = 300
_PATH = re.compile(r"(?:[^/?#]*//[^/?#]*)?([^?#]{0,120})")


class Hints(Struct, frozen=True):
    # Blocks that share words with these two are likely to be content.
    title: str = ""
    description: str = ""
    # Words that tell the type of page: its path, its Open Graph type and its generator.
    kind: str = ""


def read_hints(root: Element, title: str | None, url: str | None) -> Hints:
    path = _PATH.match(url or "")
    description, kind = "", path[1] if path else ""
    head = root.find("head")
    for meta in () if head is None else head.iterchildren("meta"):
        name = meta.get("property") or meta.get("name")
        if name in ("description", "og:description"):
            description = description or meta.get("content", "")
        elif name in ("og:type", "generator") and len(kind) < _MAX_LENGTH:
            # The prefix keeps og:type "article" apart from a class of that name.
            kind += f" q{meta.get('content', '').partition(' ')[0].lower()}"
    # NUL is what separates strings when they are cut into words.
    return Hints(
        *(text[:_MAX_LENGTH].replace("\0", "") for text in (title or "", description, kind))
    )
