"""The footnotes of kept text stay, wherever the page puts them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain
from urllib.parse import unquote

from lxml import etree

from noxa.extraction.html.conventions import footnote_marker
from noxa.extraction.html.parsing import Element, text_of
from noxa.extraction.selection import marks as mark
from noxa.extraction.selection.draft import Draft, Reason
from noxa.extraction.selection.outline import WHOLE

_NOTES_NAME = re.compile(r"(?:foot|end)-?notes?\b", re.I)
_MAX_NOTE_LENGTH = 3000
_SELLING_TYPES = ("product", "collection", "service")
_SMALL_PRINT_SHARE = 0.3
# libxml2 takes quadratic time over the union of the two.
_IDS, _ANCHOR_NAMES = etree.XPath("descendant::*/@id"), etree.XPath("descendant::a/@name")


def keep_footnotes(draft: Draft) -> None:
    referring = (
        (draft.kept & draft.has(mark.FRAGMENT_LINK | mark.SUPERSCRIPT)).nonzero()[0].tolist()
    )
    if not referring:
        return
    kept_sizes = draft.kept_sizes()
    rows = {*_named_notes(draft), *_targets(draft, _note_fragments(draft, referring))}
    # A note follows its reference, unlike a body whose class only says that it has footnotes.
    notes = [row for row in rows if draft.outline.firsts[row] > referring[0]]
    # What outweighs the text of a page that sells something is small print.
    added = (draft.sizes[notes] - kept_sizes[notes]).sum()
    if draft.page_type in _SELLING_TYPES and added > _SMALL_PRINT_SHARE * kept_sizes[-1]:
        return
    for row in sorted(notes):
        draft.keep(row, Reason.FOOTNOTE)


def _named_notes(draft: Draft) -> list[int]:
    names, pairs = draft.outline.names, draft.outline.row_names
    if "note" not in "".join(names).lower():
        return []
    numbers = {number for number, name in enumerate(names) if _NOTES_NAME.search(name)}
    return [row for row, number in zip(pairs[::2], pairs[1::2], strict=True) if number in numbers]


def _note_fragments(draft: Draft, rows: list[int]) -> set[str]:
    """Where the links of these blocks lead whose text is a footnote marker."""
    outline = draft.outline
    holders = {
        row if outline.forms[row] == WHOLE else draft.parents[row]
        for row in rows
        if outline.marks[row] & mark.FRAGMENT_LINK
    }
    fragments = set()
    read_from = draft.tree.size
    for row in sorted(holders, reverse=True):
        if row < read_from:
            read_from = outline.firsts[row]
            for link in outline.elements[row].iter("a"):
                href = link.get("href", "")
                if href[:1] == "#" and footnote_marker(text_of(link)):
                    fragments.add(unquote(href[1:]))
    return fragments


def _targets(draft: Draft, fragments: set[str]) -> Iterator[int]:
    """The rows that these fragments lead to."""
    if not fragments:
        return
    outline = draft.outline
    rows: dict[Element, int] = {
        element: row for row, element in enumerate(outline.elements) if outline.forms[row] == WHOLE
    }
    for name in chain(_IDS(outline.elements[-1]), _ANCHOR_NAMES(outline.elements[-1])):
        if name in fragments:
            element = name.getparent()
            while element not in rows:
                element = element.getparent()
            if draft.sizes[rows[element]] < _MAX_NOTE_LENGTH:
                yield rows[element]
