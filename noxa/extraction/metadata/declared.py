"""Everything that a page declares about itself, gathered in one pass over the tree."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

from noxa.extraction.metadata.json_ld import Graph, read_json_ld, text_value
from noxa.extraction.parsing import Element, text_of

_GATHERED_TAGS = ("meta", "link", "script", "title", "h1", "h2", "time", "abbr")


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
        for name in names:
            for content in self._contents.get(name, ()):
                if text := text_value(content):
                    return text
        return None


class Declared:
    def __init__(self, root: Element) -> None:
        self.root = root
        self.elements: dict[str, list[Element]] = {tag: [] for tag in _GATHERED_TAGS}
        for element in root.iter(*_GATHERED_TAGS):
            self.elements[str(element.tag)].append(element)
        self.meta = MetaTags(self.elements["meta"])
        self.structured_data = read_json_ld(self.elements["script"])
        self.graph = Graph(self.structured_data)
        self.title = text_value(document_title(self.elements["title"]))


def document_title(titles: Iterable[Element]) -> str:
    """The text of `<title>`. Drawings have such an element too, which is only their tooltip."""
    for title in titles:
        if next(title.iterancestors("svg"), None) is None:
            return text_of(title)
    return ""


def host_and_path(url: str | None) -> tuple[str, str]:
    try:
        parts = urlsplit(url or "")
    except ValueError:
        return "", ""
    return (parts.hostname or "").rstrip("."), parts.path
