"""Everything that a page declares about itself, gathered in one pass over the tree."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

from noxa.extraction.metadata.json_ld import Graph, read_json_ld, text_value
from noxa.extraction.parsing import Element, text_of


class MetaTags:
    """The contents of `<meta>` elements by lower-case name, property or itemprop."""

    def __init__(self, elements: Iterable[Element]) -> None:
        self._contents: dict[str, list[str]] = {}
        for element in elements:
            get = element.get
            if content := get("content"):
                name = get("property") or get("name") or get("itemprop") or get("http-equiv")
                if name:
                    self._contents.setdefault(name.strip().lower(), []).append(content)

    def all(self, *names: str) -> Iterator[str]:
        for name in names:
            if name in self._contents:
                yield from filter(None, map(text_value, self._contents[name]))

    def first(self, *names: str) -> str | None:
        return next(self.all(*names), None)


class Declared:
    def __init__(self, root: Element) -> None:
        self.root = root
        self.meta = MetaTags(root.iter("meta"))
        self.structured_data = read_json_ld(root.iter("script"))
        self.graph = Graph(self.structured_data)
        self.title = text_value(document_title(root))


def document_title(root: Element) -> str:
    """The text of `<title>`. Drawings have such an element too, which is only their tooltip."""
    for title in root.iter("title"):
        if next(title.iterancestors("svg"), None) is None:
            return text_of(title)
    return ""


def host_and_path(url: str | None) -> tuple[str, str]:
    try:
        parts = urlsplit(url or "")
    except ValueError:
        return "", ""
    return (parts.hostname or "").rstrip("."), parts.path
