"""Bring a document into the shape that the later stages expect."""

from __future__ import annotations

from noxa.extraction.html.parsing import Element
from noxa.extraction.readability.images import use_noscript_images
from noxa.extraction.readability.tree import break_after, is_phrasing, parent_of, sweep, trim_end

_NEWER_BLOCK_TAGS = "article aside details figure footer header hgroup main nav section".split()


def prepare(root: Element) -> None:
    _add_table_bodies(root)
    _end_paragraphs_at_sections(root)
    use_noscript_images(root)
    sweep(root, ("script", "noscript", "style"))
    for line_break in list(root.iter("br")):
        if break_after(line_break) is not None:
            _start_paragraph(line_break)
    for font in root.iter("font"):
        font.tag = "span"


def _add_table_bodies(root: Element) -> None:
    """Browsers put bare rows in a `<tbody>`, and scores depend on the number of levels."""
    for table in list(root.iter("table")):
        body = None
        for child in list(table):
            if child.tag != "tr":
                body = None
                continue
            if body is None:
                body = table.makeelement("tbody")
                child.addprevious(body)
            body.append(child)


def _end_paragraphs_at_sections(root: Element) -> None:
    """Browsers end a paragraph where one of these starts. libxml2 is older than they are."""
    for section in list(root.iter(*_NEWER_BLOCK_TAGS)):
        if (paragraph := parent_of(section)).tag == "p":
            moved = [section, *section.itersiblings()]
            moved[-1].tail = (moved[-1].tail or "") + (paragraph.tail or "")
            paragraph.tail = None
            for element in reversed(moved):
                paragraph.addnext(element)


def _start_paragraph(paragraph: Element) -> None:
    """Turn a run of line breaks into a paragraph with the text up to the next run or block."""
    parent = parent_of(paragraph)
    texts = [paragraph.tail or ""]
    while (extra := break_after(paragraph)) is not None:
        paragraph.tail = extra.tail
        texts.append(extra.tail or "")
        parent.remove(extra)
    paragraph.clear()
    paragraph.tag = "p"
    paragraph.text = "".join(texts)
    while (following := paragraph.getnext()) is not None and is_phrasing(following):
        if following.tag == "br" and break_after(following) is not None:
            break
        paragraph.append(following)
    trim_end(paragraph)
    if parent.tag == "p":
        parent.tag = "div"
