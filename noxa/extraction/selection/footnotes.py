"""The footnotes of kept text stay, wherever the page puts them."""

from __future__ import annotations

import re
from urllib.parse import unquote

from lxml import etree

from noxa.extraction.parsing import Element, text_of
from noxa.extraction.selection import marks as mark
from noxa.extraction.selection.draft import Draft, Reason
from noxa.extraction.selection.outline import WHOLE

_MARKER = re.compile(r"\s*[\[(]?(?:(?:note )?\d{1,3}|[a-z]|[*†‡§¹²³⁴⁵⁶⁷⁸⁹⁰]{1,3})[\])]?\s*")
_NOTES_NAME = re.compile(r"(?:foot|end)-?notes?\b", re.I)
_MAX_NOTE_LENGTH = 3000
_TARGETS = etree.XPath(".//@id | .//a/@name")


def keep_footnotes(draft: Draft) -> None:
    referring = (
        draft.kept & (draft.marks & (mark.FRAGMENT_LINK | mark.SUPERSCRIPT) != 0)
    ).nonzero()[0]
    if not len(referring):
        return
    first = int(referring[0])
    _keep_named_notes(draft, first)
    if fragments := _note_fragments(draft, referring.tolist()):
        _keep_targets(draft, fragments, first)


def _keep_named_notes(draft: Draft, first: int) -> None:
    outline = draft.outline
    if "note" not in "".join(outline.names).lower():
        return
    numbers = {number for number, name in enumerate(outline.names) if _NOTES_NAME.search(name)}
    for row, number in zip(outline.row_names[::2], outline.row_names[1::2], strict=True):
        # The body or an article may have a class that only says that it has footnotes.
        if number in numbers and outline.firsts[row] > first:
            draft.keep(row, Reason.FOOTNOTE)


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
                if href[:1] == "#" and _MARKER.fullmatch(text_of(link)):
                    fragments.add(unquote(href[1:]))
    return fragments


def _keep_targets(draft: Draft, fragments: set[str], first: int) -> None:
    outline = draft.outline
    rows: dict[Element, int] = {
        element: row for row, element in enumerate(outline.elements) if outline.forms[row] == WHOLE
    }
    for name in _TARGETS(outline.elements[-1]):
        if name in fragments:
            element = name.getparent()
            while element is not None and element not in rows:
                element = element.getparent()
            row = -1 if element is None else rows[element]
            if row > first and outline.firsts[row] > first and draft.sizes[row] < _MAX_NOTE_LENGTH:
                draft.keep(row, Reason.FOOTNOTE)
