"""The names and the small conventions of WordprocessingML."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from noxa.extraction.html.parsing import Element

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
ALTERNATIVES = "{http://schemas.openxmlformats.org/markup-compatibility/2006}AlternateContent"
VALUE = f"{W}val"

_WRAPPERS = frozenset(
    W + name for name in "sdtContent customXml smartTag ins moveTo dir bdo".split()
)


def contents(parent: Iterable[Element]) -> Iterator[Element]:
    """The children, with those that only wrap others opened. Insertions count as accepted."""
    for child in parent:
        tag = child.tag
        if tag in _WRAPPERS:
            yield from contents(child)
        elif tag == f"{W}sdt":
            if child.find(f"{W}sdtPr/{W}showingPlcHdr") is None:
                yield from contents(child)
        elif tag == ALTERNATIVES:
            # The same thing twice, for new programs and for old.
            yield from contents(child[0]) if len(child) else ()
        else:
            yield child


def child(parent: Element | None, name: str) -> Element | None:
    return None if parent is None else next(parent.iterchildren(W + name), None)


def value(parent: Element | None, name: str) -> str | None:
    found = child(parent, name)
    return None if found is None else found.get(VALUE)


def number(parent: Element | None, name: str) -> int | None:
    text = value(parent, name) or ""
    return int(text) if text.isdecimal() and len(text) < 10 else None


def is_on(switch: Element | None) -> bool:
    return switch is not None and switch.get(VALUE) not in ("0", "false", "off", "none")
