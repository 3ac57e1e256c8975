"""The one walk from elements to blocks. What each element means is left to its handler."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from msgspec import Struct

from noxa.extraction.characters import one_line
from noxa.extraction.nodes import Block, Inline, InlineCode, Paragraph
from noxa.extraction.parsing import Element
from noxa.extraction.selected import Selection
from noxa.extraction.structure.line import split_at_newlines, tidy
from noxa.extraction.structure.tex import split_at_formulas, typesets_text
from noxa.extraction.tags import BLOCK_TAGS
from noxa.extraction.urls import UrlResolver

if TYPE_CHECKING:
    from noxa.extraction.structure.footnotes import Notes
    from noxa.extraction.structure.lists import OpenList
    from noxa.extraction.structure.tables import OpenTable

Handler: TypeAlias = Callable[["Walker", Element], None]
# Looks closer at an element that an attribute made suspect; None leaves it to its tag's handler.
Role: TypeAlias = Callable[[Element], Handler | None]

# markdown-it, the most used parser, drops the text of lists and quotes that nest deeper.
MAX_NESTING = 9


class Rules(Struct, frozen=True):
    by_tag: Mapping[str, Handler]
    by_attribute: Mapping[str, Callable[[str], Role | None]]


class Wrapper(Struct):
    """An open link or style. It wraps the line from `start` on, anew in each block inside it."""

    kind: str
    wrap: Callable[[list[Inline]], list[Inline]]
    start: int


class Walker:
    def __init__(self, rules: Rules, selection: Selection, resolver: UrlResolver) -> None:
        self.rules = rules
        self.selection = selection
        self.resolver = resolver
        self.blocks: list[Block] = []
        # Always the same list, so that loops can hold on to it.
        self.line: list[Inline] = []
        self.wrappers: list[Wrapper] = []
        # Whether the run of text that is being read was dropped.
        self.skipping = False
        # Elements whose handler was settled before the walk came to them.
        self.claimed: dict[Element, Handler] = dict.fromkeys(selection.dropped, Walker.drop)
        self.nesting = 0
        self.in_heading = False
        self.drops_buttons = False
        self.keeps_newlines = False
        self.open_list: OpenList | None = None
        self.open_table: OpenTable | None = None
        self.notes: Notes

    def children(self, element: Element) -> None:
        line = self.line
        if (text := element.text) and (line or not text.isspace()):
            line.append(text)
        if not (children := element[:]):
            return
        by_tag, by_attribute, claimed = self.rules.by_tag, self.rules.by_attribute, self.claimed
        for child in children:
            if child in claimed:
                handler = claimed[child]
            else:
                handler = by_tag.get(child.tag) or by_tag["span"]  # type: ignore[arg-type]
                for name, value in child.items():
                    if (
                        name in by_attribute
                        and (role := by_attribute[name](value))
                        and (special := role(child))
                    ):
                        handler = special
                        break
            handler(self, child)
            if (text := child.tail) and (line or not text.isspace()):
                line.append(text)

    def block(self, element: Element) -> None:
        if self.line:
            self.flush()
        self.skipping = element in self.selection.dropped_opening_runs
        self.children(element)
        if self.line:
            self.flush()
        self.skipping = element in self.selection.dropped_following_runs

    def contained(self, element: Element) -> list[Block]:
        """Read a block element, and return its blocks instead of adding them."""
        if self.line:
            self.flush()
        outer = self.blocks
        inner: list[Block] = []
        self.blocks = inner
        self.skipping = element in self.selection.dropped_opening_runs
        self.children(element)
        if self.line:
            self.flush()
        self.skipping = element in self.selection.dropped_following_runs
        self.blocks = outer
        return inner

    def replace(self, element: Element, block: Block | None) -> None:
        """Add a block that stands for the whole of the element."""
        is_block = element.tag in BLOCK_TAGS
        is_dropped = element in self.selection.dropped_opening_runs if is_block else self.skipping
        self.flush()
        if block is not None and not is_dropped:
            self.blocks.append(block)
        if is_block:
            self.skipping = element in self.selection.dropped_following_runs

    def drop(self, element: Element) -> None:
        if element.tag in ("td", "th") and self.open_table:
            self.open_table.add_cell(element, [])
        if element.tag in BLOCK_TAGS:
            self.replace(element, None)

    def ignore(self, element: Element) -> None:
        pass

    def wrapped(self, element: Element, wrapper: Wrapper) -> None:
        self.wrappers.append(wrapper)
        self.children(element)
        self._close(self.wrappers.pop())

    def is_inside(self, kind: str) -> bool:
        return kind in [wrapper.kind for wrapper in self.wrappers]

    def add(self, node: Inline, source: str) -> None:
        """Add a node made of the text `source`, whose whitespace at either end stays outside."""
        if source[0].isspace():
            self.line.append(" ")
        self.line.append(node)
        if source[-1].isspace():
            self.line.append(" ")

    def flush(self) -> None:
        """End the paragraph."""
        line = self.line
        if self.wrappers:
            for wrapper in reversed(self.wrappers):
                self._close(wrapper)
                wrapper.start = 0
        if line and not self.skipping:
            if self.keeps_newlines:
                for nodes in split_at_newlines(line):
                    self._add_paragraph(nodes)
            elif len(line) == 1 and type(text := line[0]) is str:
                if text := one_line(text):
                    self._add_paragraph([text])
            elif nodes := tidy(line)[1]:
                self._add_paragraph(nodes)
        line.clear()

    def _add_paragraph(self, nodes: list[Inline]) -> None:
        for node in nodes:
            if type(node) is str and ("$" in node or "\\" in node) and self._typesets_text:
                self.blocks += split_at_formulas(nodes)
                return
        self.blocks.append(Paragraph(nodes))

    @cached_property
    def _typesets_text(self) -> bool:
        return typesets_text(self.selection.roots[0].getroottree().getroot())

    def _close(self, wrapper: Wrapper) -> None:
        line = self.line
        if len(line) > wrapper.start and not self.skipping:
            pieces = line[wrapper.start :]
            del line[wrapper.start :]
            if len(pieces) == 1 and type(pieces[0]) is InlineCode:
                line += wrapper.wrap(pieces)
                return
            before, nodes, after = tidy(pieces)
            if before:
                line.append(before)
            if nodes:
                line += wrapper.wrap(nodes)
            if after:
                line.append(after)
