"""A page's metadata as YAML front matter."""

from __future__ import annotations

import sys

import msgspec
import yaml

from noxa.core.page import Page


def front_matter(page: Page) -> str:
    """The known fields between two `---` lines, and the blank line that precedes the content."""
    fields = msgspec.structs.asdict(page.metadata) | {"url": page.metadata.url or page.url}
    known = {name: value for name, value in fields.items() if value not in (None, "")}
    # Folded lines could put a page's "---" at the start of one, where it would end the block.
    one_line = {
        name: " ".join(value.split()) if isinstance(value, str) else value
        for name, value in known.items()
    }
    block = yaml.safe_dump(one_line, allow_unicode=True, sort_keys=False, width=sys.maxsize)
    return f"---\n{block}---\n\n"
