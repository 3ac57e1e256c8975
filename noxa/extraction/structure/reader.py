"""One walk from the chosen elements to blocks."""

from __future__ import annotations

from noxa.extraction.characters import one_line
from noxa.extraction.nodes import Block, Code, Heading, Paragraph
from noxa.extraction.parsing import Element, text_of
from noxa.extraction.selected import Selection
from noxa.extraction.tags import BLOCK_TAGS, HEADING_TAGS, UNSEEN_TAGS, is_hidden
from noxa.extraction.urls import UrlResolver


def read_blocks(selection: Selection, resolver: UrlResolver) -> list[Block]:
    blocks: list[Block] = []
    line: list[str] = []
    skipping = False

    def flush(skip_next: bool, element: Element | None = None) -> None:
        nonlocal skipping
        if (text := one_line("".join(line))) and not skipping:
            if element is not None and element.tag in HEADING_TAGS:
                blocks.append(Heading(int(element.tag[1]), [text], element.get("id")))
            else:
                blocks.append(Paragraph([text]))
        line.clear()
        skipping = skip_next

    def visit(element: Element) -> None:
        if element.tag in UNSEEN_TAGS or is_hidden(element):
            return
        if is_block := element.tag in BLOCK_TAGS:
            flush(element in selection.dropped_opening_runs)
        if element in selection.dropped:
            pass
        elif element.tag == "pre":
            blocks.append(Code(text_of(element).strip("\n")))
        else:
            line.append(" " if element.tag == "br" else element.text or "")
            for child in element:
                visit(child)
                line.append(child.tail or "")
        if is_block:
            flush(element in selection.dropped_following_runs, element)

    for root in selection.roots:
        visit(root)
        flush(False)
    return blocks
