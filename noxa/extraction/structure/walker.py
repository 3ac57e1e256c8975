"""The one walk from elements to blocks. What each element means is left to its handler."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from msgspec import Struct

from noxa.core.text import one_line
from noxa.extraction.html.parsing import Element
from noxa.extraction.html.region import Selection
from noxa.extraction.html.tags import BLOCK_TAGS
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.nodes import Block, Inline, Paragraph
from noxa.extraction.structure.line import BREAK, split_at_newlines, tidy
from noxa.extraction.structure.tex import may_hold_formula, split_at_formulas, typesets_text

if TYPE_CHECKING:
    from noxa.extraction.structure.footnotes import Notes
    from noxa.extraction.structure.lists import OpenList
    from noxa.extraction.structure.tables import OpenTable

Handler: TypeAlias = Callable[["Walker", Element], None]
# Looks closer at an element that an attribute made suspect; None leaves it to its tag's handler.
Role: TypeAlias = Callable[[Element], Handler | None]
Wrap: TypeAlias = Callable[[list[Inline]], list[Inline]]

# markdown-it, the most used parser, drops the text of lists and quotes that nest deeper.
MAX_NESTING = 9


class Rules(Struct, frozen=True):
    by_tag: Mapping[object, Handler]
    by_attribute: Mapping[str, Callable[[str], Role | None]]
    for_other_tags: Handler


class Wrapper(Struct):
    """An open link or style. It wraps the line from `start` on, anew in each block inside it."""

    wrap: Wrap
    start: int


class Walker:
    def __init__(self, rules: Rules, selection: Selection, resolver: UrlResolver) -> None:
        self._by_tag = rules.by_tag
        self._by_attribute = rules.by_attribute
        self._for_other_tags = rules.for_other_tags
        self.selection = selection
        self._dropped_opening_runs = selection.dropped_opening_runs
        self._dropped_following_runs = selection.dropped_following_runs
        self.resolver = resolver
        self.blocks: list[Block] = []
        # Always the same list, so that loops can hold on to it.
        self.line: list[Inline] = []
        # By kind, "link" or a style, and outermost first. No kind opens inside itself.
        self.wrappers: dict[str, Wrapper] = {}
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
        for child in element[:]:
            if child in self.claimed:
                handler = self.claimed[child]
            else:
                for name, value in child.items():
                    if (
                        name in self._by_attribute
                        and (role := self._by_attribute[name](value))
                        and (special := role(child))
                    ):
                        handler = special
                        break
                else:
                    handler = self._by_tag.get(child.tag, self._for_other_tags)
            handler(self, child)
            if (text := child.tail) and (line or not text.isspace()):
                line.append(text)

    def block(self, element: Element, into: list[Block] | None = None) -> None:
        """Read a block element. Its blocks follow those read so far, unless they go `into`."""
        if self.line:
            self.flush()
        outer = self.blocks
        if into is not None:
            self.blocks = into
        if len(element) or self.wrappers or self.keeps_newlines:
            self.skipping = element in self._dropped_opening_runs
            self.children(element)
            if self.line:
                self.flush()
        elif (text := element.text) and element not in self._dropped_opening_runs:
            self._add_text(text)
        self.skipping = element in self._dropped_following_runs
        self.blocks = outer

    def replace(self, element: Element, block: Block | None) -> None:
        """Add a block that stands for the whole of the element."""
        is_block = element.tag in BLOCK_TAGS
        is_dropped = element in self._dropped_opening_runs if is_block else self.skipping
        self.flush()
        if block is not None and not is_dropped:
            self.blocks.append(block)
        if is_block:
            self.skipping = element in self._dropped_following_runs

    def drop(self, element: Element) -> None:
        if (tag := element.tag) in BLOCK_TAGS:
            if self.open_table and tag in ("td", "th"):
                self.open_table.add_cell(element, [])
            if self.line:
                self.flush()
            self.skipping = element in self._dropped_following_runs

    def ignore(self, element: Element) -> None:
        pass

    def discard(self, blocks: list[Block]) -> None:
        """Called with blocks that were read and then found not to be content."""

    def wrapped(self, element: Element, kind: str, wrap: Wrap) -> None:
        self.wrappers[kind] = Wrapper(wrap, len(self.line))
        self.children(element)
        self._close(self.wrappers.pop(kind))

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
            for wrapper in reversed(self.wrappers.values()):
                self._close(wrapper)
                wrapper.start = 0
        if line and not self.skipping:
            if self.keeps_newlines:
                for nodes in split_at_newlines(line):
                    self._add_paragraph(nodes)
            elif len(line) > 1:
                if nodes := tidy(line)[1]:
                    self._add_paragraph(nodes)
            elif type(only := line[0]) is str:
                self._add_text(only)
            elif only is not BREAK:
                self.blocks.append(Paragraph([only]))
        line.clear()

    def _add_text(self, source: str) -> None:
        """Add a paragraph that is text alone, as most are."""
        text = one_line(source)
        if "$" in text or "\\" in text:
            self._add_paragraph([text])
        elif text:
            self.blocks.append(Paragraph([text]))

    def _add_paragraph(self, nodes: list[Inline]) -> None:
        for node in nodes:
            if type(node) is str and ("$" in node or "\\" in node) and self._is_typeset(node):
                self.blocks += split_at_formulas(nodes)
                return
        self.blocks.append(Paragraph(nodes))

    def _is_typeset(self, text: str) -> bool:
        return may_hold_formula(text) and self._typesets_text

    @cached_property
    def _typesets_text(self) -> bool:
        return typesets_text(self.selection.roots[0].getroottree().getroot())

    def _close(self, wrapper: Wrapper) -> None:
        line = self.line
        if len(line) > wrapper.start and not self.skipping:
            pieces = line[wrapper.start :]
            del line[wrapper.start :]
            if len(pieces) == 1 and type(pieces[0]) is not str and pieces[0] is not BREAK:
                line += wrapper.wrap(pieces)
                return
            before, nodes, after = tidy(pieces)
            if before:
                line.append(before)
            if nodes:
                line += wrapper.wrap(nodes)
            if after:
                line.append(after)
