"""Choose the content of a page."""

from __future__ import annotations

from noxa.extraction.parsing import Element
from noxa.extraction.selected import Selection


def choose_content(root: Element, title: str | None, url: str | None) -> Selection:
    """What to keep of the page under `root`. The tree is not changed."""
    body = root.find("body")
    top = root if body is None else body
    return Selection([top], set(top.iter("nav", "aside", "footer")))
