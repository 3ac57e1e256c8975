"""Footnotes and sidenotes: marks in the text, matched with the notes that they stand for."""

from __future__ import annotations

import re
from functools import cached_property
from urllib.parse import unquote

from lxml import etree

from noxa.core.patterns import lazy_pattern
from noxa.extraction.html.conventions import footnote_marker
from noxa.extraction.html.parsing import Element, text_of
from noxa.extraction.html.tags import BLOCK_TAGS, HEADING_TAGS
from noxa.extraction.nodes import (
    Block,
    Footnote,
    FootnoteReference,
    Inline,
    ItemList,
    Paragraph,
    Styled,
)
from noxa.extraction.render.text import plain_line
from noxa.extraction.structure.line import tidy
from noxa.extraction.structure.lists import take_number
from noxa.extraction.structure.walker import MAX_NESTING, Handler, Walker

SIDENOTE_CLASSES = frozenset(
    "sidenote marginnote footnoteContent footnote-content ltx_note_content".split()
)
_BACK_MARK = lazy_pattern(r"[↩↑^⤴↵⏎⬑←\ufe0e\ufe0f]+\d*|(?i:back|return)|")
_NOTE_NAME = lazy_pattern(
    r"(?:foot|end|side)-?note|noteref|cite_note|(?<![a-z])(?:fn|ftn|edn)", re.I
)
_NUMBERED_ID = lazy_pattern(r"(?:footnote|endnote|fn)[-_:]?(\d{1,3})")
# After these a raised number is a note's mark. After a digit or a unit it is an exponent.
_BEFORE_MARK = lazy_pattern(r"(?:[^\W\d_]{4}|[.,;:!?”’\"])\s?$")
# What is left of a mark once the link back has been taken out of it.
_EMPTIED_MARK = lazy_pattern(r"\[\s*\]|\(\s*\)|[.:^](?=\s|$)")
_NOTE_TAGS = frozenset({"li", "p", "div", "aside", "dd", "dt", "section", "table", "span"})
_MAX_NOTE_LENGTH = 5000
_NAMED_LINKS = etree.XPath("descendant::a[@name]")
_WITH_IDS = etree.XPath("descendant::*[@id]")


class Notes:
    """The notes of one page. A note stays where it is, or comes last if the walk missed it."""

    def __init__(self, walker: Walker, root: Element, reaches_outside: bool) -> None:
        self._walker = walker
        self._root = root
        self._reaches_outside = reaches_outside
        self._labels: dict[Element, str] = {}
        self._taken: set[str] = set()
        self._unread: dict[Element, str] = {}
        self._notes_by_target: dict[Element, Element | None] = {}
        self._parted: set[Element] = set()
        self._is_in_note = False

    def read_mark(self, link: Element, href: str, text: str) -> bool:
        """Deal with a short link if it leads to a note or back from one."""
        address, _, name = href.partition("#")
        mark = footnote_marker(text)
        if self._is_in_note and (_BACK_MARK.fullmatch(text) or (mark and not self._has_text())):
            return link.find(".//img") is None or "back" in link.get("class", "")
        if not mark or not _is_set_as_mark(link, text):
            return False
        target = self._target(link, unquote(name))
        if target is None or (address and not self._is_own_page(href) and not _names_note(link)):
            return False
        if target not in self._notes_by_target:
            self._part_shared_paragraph(target)
            self._notes_by_target[target] = _note_at(target)
        return self._refer(link, self._notes_by_target[target], mark)

    def read_bare_mark(self, raised: Element) -> bool:
        """Deal with a raised number that has no link, if a note further down starts with it."""
        text, line = (raised.text or "").strip(), self._walker.line
        if not text.isdecimal() or not line:
            return False
        if type(before := line[-1]) is str and not _BEFORE_MARK.search(before[-6:]):
            return False
        return self._refer(raised, self._numbered_notes.get(text), text)

    def read_sidenote(self, element: Element) -> None:
        line = self._walker.line
        if self._walker.skipping or (line and type(line[-1]) is FootnoteReference):
            return
        # A number just before the note, in an element that holds both, is its mark.
        parent = element.getparent()
        text = (parent.text or "").strip() if parent is not None and parent[0] is element else ""
        is_marked = (
            text.isdecimal() and len(line) > self._wrapper_start() and text == str(line[-1]).strip()
        )
        if is_marked:
            line.pop()
        line.append(FootnoteReference(self._label(element, text if is_marked else "")))

    def finish(self) -> None:
        while self._unread:
            self._walker.skipping = False
            for note in list(self._unread):
                self._read_note(self._walker, note)

    def _part_shared_paragraph(self, target: Element) -> None:
        paragraph = target.getparent()
        if paragraph is not None and target.tag == "a" and paragraph not in self._parted:
            self._parted.add(paragraph)
            _give_each_line_a_block(paragraph)

    def _wrapper_start(self) -> int:
        return max((wrapper.start for wrapper in self._walker.wrappers.values()), default=0)

    def _has_text(self) -> bool:
        pieces = self._walker.line
        return bool(self._walker.blocks) or any(
            type(piece) is not str or any(map(str.isalnum, piece)) for piece in pieces
        )

    def _is_own_page(self, href: str) -> bool:
        resolver = self._walker.resolver
        return resolver.resolve(href.partition("#")[0]) == resolver.resolve("")

    def _refer(self, mark: Element, note: Element | None, text: str) -> bool:
        if note is None or self._walker.skipping:
            return False
        if note not in self._labels:
            ancestors = set(note.iterancestors())
            if not self._reaches_outside and ancestors.isdisjoint(self._walker.selection.roots):
                return False
            if note in mark.iterancestors() or not _comes_after(note, mark, self._order):
                return False
            self._walker.claimed[note] = self._read_note
            if note.tag == "dd" and (term := note.getprevious()) is not None and term.tag == "dt":
                self._walker.claimed[term] = Walker.drop
        self._walker.line.append(FootnoteReference(self._label(note, text)))
        return True

    def _label(self, note: Element, mark: str) -> str:
        if note not in self._labels:
            label = mark.replace(" ", "-")
            if not label[:1].isalnum() or label in self._taken:
                label = f"note-{len(self._labels) + 1}"
            while label in self._taken:
                label += "x"
            self._taken.add(label)
            self._labels[note] = label
            self._unread[note] = mark
        return self._labels[note]

    def _read_note(self, walker: Walker, note: Element) -> None:
        if note not in self._unread:
            return
        walker.flush()
        if walker.nesting >= MAX_NESTING - 1 or walker.open_table or walker.in_heading:
            return
        mark = self._unread.pop(note)
        if note.tag == "li" and walker.open_list:
            take_number(walker.open_list, note)
        blocks = _without_mark(self._whole(note), mark)
        walker.blocks.append(Footnote(self._labels[note], blocks))

    def _whole(self, note: Element) -> list[Block]:
        """The note's blocks, whatever the choice of content made of them: its mark was chosen."""
        walker = self._walker
        for element in note.iter():
            walker.selection.dropped_opening_runs.discard(element)
            if element is not note:
                walker.selection.dropped_following_runs.discard(element)
                if walker.claimed.get(element) is Walker.drop:
                    del walker.claimed[element]
        was_in_note, self._is_in_note = self._is_in_note, True
        walker.nesting += 1
        blocks: list[Block] = []
        walker.block(note, into=blocks)
        walker.nesting -= 1
        self._is_in_note = was_in_note
        return blocks

    def _target(self, link: Element, name: str) -> Element | None:
        parent = link.getparent()
        if not name and parent is not None:
            # A script would follow an id that the mark holds in a data attribute.
            names = (v for e in (link, parent) for k, v in e.items() if k.startswith("data-"))
            return next((self._targets[name] for name in names if name in self._targets), None)
        for candidate in (name, f"user-content-{name}"):
            if candidate in self._targets:
                return self._targets[candidate]
        return self._word_notes.get(name)

    @cached_property
    def _targets(self) -> dict[str, Element]:
        named = {link.get("name"): link for link in _NAMED_LINKS(self._root)}
        return named | {element.get("id"): element for element in reversed(_WITH_IDS(self._root))}

    @cached_property
    def _word_notes(self) -> dict[str, Element]:
        """Editors drop the targets of Word's notes, but the link back from each still names it."""
        names = ((link.get("href", "").partition("#")[2], link) for link in self._root.iter("a"))
        return {name.replace("ref", ""): link for name, link in names if "nref" in name}

    @cached_property
    def _numbered_notes(self) -> dict[str, Element]:
        notes: dict[str, Element] = {}
        for name, element in self._targets.items():
            if (match := _NUMBERED_ID.fullmatch(name)) and element.tag in ("li", "p"):
                notes[match[1]] = element
        for mark in self._root.iter("sup", "strong", "b"):
            if (text := (mark.text or "").strip()).isdecimal():
                block = _block_opened_by(mark)
                if (
                    block is not None
                    and block.tag == "p"
                    and (mark.tag == "sup" or _is_below_rule(block))
                ):
                    notes.setdefault(text, block)
        return notes

    @cached_property
    def _order(self) -> dict[Element, int]:
        return {element: index for index, element in enumerate(self._root.iter())}


def sidenote_role(element: Element) -> Handler | None:
    return _read_sidenote if element.tag == "span" and text_of(element).strip() else None


def _read_sidenote(walker: Walker, element: Element) -> None:
    walker.notes.read_sidenote(element)


def _is_set_as_mark(link: Element, text: str) -> bool:
    """A bare number in the line is a cross-reference, such as to an equation."""
    parent = link.getparent()
    is_raised = parent is not None and parent.tag in ("sup", "cite")
    is_bracketed = text[0] in "[*†‡"
    return is_raised or is_bracketed or link.find(".//sup") is not None or _names_note(link)


def _names_note(link: Element) -> bool:
    return any(_NOTE_NAME.search(value) for _, value in link.items())


def _comes_after(note: Element, mark: Element, order: dict[Element, int]) -> bool:
    # A note that was cut out of a paragraph is newer than the order; its first child is not.
    position = order.get(note) or (order.get(note[0], 0) if len(note) else 0)
    return position > order.get(mark, 0)


def _note_at(target: Element) -> Element | None:
    """The element that holds the whole of the note that starts at the target."""
    if target.tag in BLOCK_TAGS or len(text_of(target).strip()) > 12:
        note: Element | None = target
    else:
        note = _block_opened_by(target)
    if note is not None and note.tag == "dt":
        note = note.getnext()
    elif note is not None and footnote_marker(text_of(note).strip().rstrip(".")):
        note = note.getparent()
    if note is not None and note.tag == "p" and (item := note.getparent()) is not None:
        note = item if item.tag == "li" and item[0] is note else note
    if (
        note is None
        or note.tag not in _NOTE_TAGS
        or next(note.iter(*HEADING_TAGS), None) is not None
    ):
        return None
    return note if 0 < len(text_of(note).strip()) <= _MAX_NOTE_LENGTH else None


def _block_opened_by(element: Element) -> Element | None:
    """The nearest block round the element, if no text comes before the element in it."""
    for parent in element.iterancestors():
        for previous in element.itersiblings(preceding=True):
            if (previous.tail or "").strip() or any(map(str.isalnum, text_of(previous))):
                return None
        if any(map(str.isalnum, parent.text or "")):
            return None
        if parent.tag in BLOCK_TAGS:
            return parent
        element = parent
    return None


def _is_below_rule(paragraph: Element) -> bool:
    for count, previous in enumerate(paragraph.itersiblings(preceding=True)):
        if previous.tag == "hr" or previous.tag in HEADING_TAGS or count > 100:
            return previous.tag == "hr"
    return False


def _starts_line(element: Element) -> bool:
    previous = element.getprevious()
    follows_break = (
        previous is not None and previous.tag == "br" and not (previous.tail or "").strip()
    )
    return follows_break and element.tag == "a" and bool(element.get("name") or element.get("id"))


def _give_each_line_a_block(paragraph: Element) -> None:
    """Part notes that share one paragraph, with only line breaks between them."""
    lines: list[list[Element]] = [[]]
    for child in paragraph:
        if _starts_line(child):
            lines.append([])
        lines[-1].append(child)
    for line in lines if len(lines) > 1 else ():
        etree.SubElement(paragraph, "div").extend(line)


def _without_mark(blocks: list[Block], mark: str) -> list[Block]:
    """A note often starts by repeating its mark."""
    if len(blocks) == 1 and type(only := blocks[0]) is ItemList and len(only.items) == 1:
        blocks = only.items[0]
    if not blocks or type(first := blocks[0]) is not Paragraph or not mark:
        return blocks
    repeated = re.compile(rf"\W{{0,2}}?{re.escape(mark)}(?:[\]).:]+(?!\d)|$)")
    nodes = tidy(_less_opening(first.children, repeated))[1]
    return [Paragraph(nodes), *blocks[1:]] if nodes else blocks[1:]


def _less_opening(nodes: list[Inline], repeated: re.Pattern[str]) -> list[Inline]:
    first, rest = nodes[0], nodes[1:]
    if type(first) is str:
        match = repeated.match(first) or _EMPTIED_MARK.match(first)
        return [first[match.end() :], *rest] if match else nodes
    unstyled = first.children if type(first) is Styled else [first]
    if repeated.fullmatch(plain_line(unstyled)):
        return _less_opening(rest, _EMPTIED_MARK) if rest else rest
    if type(first) is Styled and (inner := tidy(_less_opening(first.children, repeated))[1]):
        return [Styled(first.style, inner), *rest]
    return nodes
