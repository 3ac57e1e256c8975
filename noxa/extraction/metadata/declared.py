"""Everything that a page declares about itself, gathered in one pass over the tree."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from noxa.core.sites import host_and_path
from noxa.extraction.html.links import is_inert
from noxa.extraction.html.parsing import Element, document_title
from noxa.extraction.metadata.json_ld import Graph, read_json_ld, text_value

_GATHERED_TAGS = ("meta", "link", "script", "title", "h1", "h2", "time", "abbr", "article")


class MetaTags:
    """The contents of `<meta>` elements by lower-case name, property or itemprop."""

    def __init__(self, elements: Iterable[Element]) -> None:
        self._named: dict[str, list[Element]] = {}
        for element in elements:
            get = element.get
            if name := get(b"property") or get(b"name") or get(b"itemprop") or get(b"http-equiv"):
                self._named.setdefault(name.strip().lower(), []).append(element)

    def all(self, *names: str) -> list[str]:
        if self._named.keys().isdisjoint(names):
            return []
        return list(filter(None, map(_content, self.elements(*names))))

    def elements(self, *names: str) -> list[Element]:
        return [tag for name in self.present(names) for tag in self._named[name]]

    def present(self, names: Iterable[str]) -> Iterator[str]:
        return filter(self._named.__contains__, names)

    def first(self, *names: str) -> str | None:
        for name in names:
            if name in self._named:
                for tag in self._named[name]:
                    if text := _content(tag):
                        return text
        return None


def _content(tag: Element) -> str | None:
    return text_value(tag.get(b"content"))


class Declared:
    def __init__(self, root: Element, url: str | None) -> None:
        self.root, self.url = root, url
        elements: dict[Any, list[Element]] = {tag: [] for tag in _GATHERED_TAGS}
        for element in root.iter(_GATHERED_TAGS):
            elements[element.tag].append(element)
        self.elements = elements
        self.meta = MetaTags(elements["meta"])
        self.structured_data = read_json_ld(elements["script"])
        self.graph = Graph(self.structured_data)
        self.title = text_value(document_title(elements["title"]))
        self.host, self.path = host_and_path(url or self.meta.first("og:url"))
        self.link_relations = [(link.get(b"rel", "").lower(), link) for link in elements["link"]]

    def links(self, relation: str) -> list[Element]:
        """The `<link>` elements in force that have this among their relations."""
        return [
            link
            for relations, link in self.link_relations
            if relation in relations and relation in relations.split() and not is_inert(link)
        ]
