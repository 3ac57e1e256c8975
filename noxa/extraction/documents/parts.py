"""One XML part of an Office file, read whole or piece by piece, and never as too large a tree."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import IO, Any

from lxml import etree

from noxa.extraction.bounds import check_tree_nodes
from noxa.extraction.html.parsing import Element

_READ_BYTES = 256 * 1024
_OPTIONS: dict[str, Any] = {"resolve_entities": False, "remove_comments": True, "remove_pis": True}
# "Strict Open XML" is the same format in other namespaces.
_STRICT_NAMESPACES = {
    b"http://purl.oclc.org/ooxml/%s/%s" % names: (
        b"http://schemas.openxmlformats.org/%s/2006/%s" % names
    )
    for names in [
        (b"wordprocessingml", b"main"),
        (b"officeDocument", b"relationships"),
        (b"officeDocument", b"math"),
    ]
}


class Part:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        # The elements and attributes that were read since the last ones were let go.
        self._held = 0

    def read(self) -> bytes:
        """The next piece of markup, which is empty at the end."""
        markup = self._file.read(_READ_BYTES)
        if b"purl.oclc.org/ooxml" in markup:
            for strict, usual in _STRICT_NAMESPACES.items():
                markup = markup.replace(strict, usual)
        self._held += _count_elements(markup) + markup.count(b'="') + markup.count(b"='")
        check_tree_nodes(self._held)
        return markup

    def count_elements(self) -> int:
        return sum(map(_count_elements, iter(lambda: self._file.read(_READ_BYTES), b"")))

    def tree(self) -> Element:
        parser = etree.XMLParser(**_OPTIONS)
        for markup in iter(self.read, b""):
            parser.feed(markup)
        root: Element = parser.close()
        return root

    def elements(self, *names: str) -> Iterator[Element]:
        """The elements with these local names, each of which is let go once it has been used."""
        parser = etree.XMLPullParser(tag=[f"{{*}}{name}" for name in names], **_OPTIONS)
        for markup in iter(self.read, b""):
            parser.feed(markup)
            for _, element in parser.read_events():
                yield element
                self.let_go(element)
        parser.close()

    def let_go(self, element: Element) -> None:
        """Empty the element and remove those before it. The parser may still need it in place."""
        element.clear()
        parent = element.getparent()
        while parent is not None and (previous := element.getprevious()) is not None:
            parent.remove(previous)
        self._held = 0


class GrowingTree:
    """A part's tree, which is parsed only as far as it has been walked."""

    def __init__(self, part: Part, watched_tags: Collection[str]) -> None:
        self._part = part
        self._parser = etree.XMLPullParser(["start"], tag=list(watched_tags), **_OPTIONS)
        self._is_whole = False
        # By local name, the first element with each of the watched tags so far.
        self._seen: dict[str, Element] = {}

    def find(self, name: str) -> Element | None:
        """The first watched element of this local name. Its content may be still to come."""
        while name not in self._seen and not self._is_whole:
            self._parse_more()
        return self._seen.get(name)

    def children(self, parent: Element, unfinished_tag: str | None = None) -> Iterator[Element]:
        """Each child once it is whole, or as it opens if it has that tag. Each is then let go."""
        while (child := next(iter(parent), None)) is None and self._is_open(parent):
            self._parse_more()
        while child is not None:
            if child.tag != unfinished_tag:
                self._finish(child)
            yield child
            self._finish(child)
            self._part.let_go(child)
            child = child.getnext()

    def _finish(self, element: Element) -> None:
        while self._is_open(element):
            self._parse_more()

    def _is_open(self, element: Element) -> bool:
        """Only what follows an element shows that it has ended."""
        if self._is_whole or element.getnext() is not None:
            return False
        return all(ancestor.getnext() is None for ancestor in element.iterancestors())

    def _parse_more(self) -> None:
        if markup := self._part.read():
            self._parser.feed(markup)
        else:
            self._parser.close()
            self._is_whole = True
        for _, element in self._parser.read_events():
            self._seen.setdefault(etree.QName(element).localname, element)


def _count_elements(markup: bytes) -> int:
    return markup.count(b"<") - markup.count(b"</")
