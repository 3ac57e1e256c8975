"""Quotations, and admonitions: the boxed notes and warnings of documentation."""

from __future__ import annotations

from noxa.core.patterns import lazy_pattern
from noxa.extraction.html.parsing import Element
from noxa.extraction.nodes import Block, Heading, Paragraph, Quote
from noxa.extraction.render.text import plain_line
from noxa.extraction.structure.line import emboldened
from noxa.extraction.structure.walker import MAX_NESTING, Handler, Walker

_KINDS = {
    name: kind
    for kind, names in {
        "note": "note info information seealso notice abstract summary example question todo",
        "tip": "tip hint success",
        "important": "important",
        "warning": "warning warn attention deprecated",
        "caution": "caution danger error failure bug",
    }.items()
    for name in names.split()
}
_BOX_NAME = lazy_pattern(
    r"(?:theme-|markdown-|gh-|bd-|docs?-)?(?:admonition(?:block)?|callout|alert|notecard)"
    r"|custom-block|starlight-aside"
)
# DocBook names a box by its kind alone.
_BARE_NAMES = frozenset({"note", "tip", "important", "warning", "caution"})
_BOX_TAGS = frozenset({"div", "aside", "section", "blockquote", "details", "p"})
_WORD = lazy_pattern(r"[a-z]+")
_MAX_BOX_BLOCKS = 30


def names_callout(classes: list[str]) -> bool:
    return any(name in _BARE_NAMES or _BOX_NAME.fullmatch(name) for name in classes)


def callout_role(element: Element) -> Handler | None:
    return read_callout if element.tag in _BOX_TAGS else None


def read_quote(walker: Walker, element: Element) -> None:
    if walker.nesting >= MAX_NESTING:
        return walker.block(element)
    walker.nesting += 1
    blocks: list[Block] = []
    walker.block(element, into=blocks)
    walker.nesting -= 1
    if blocks:
        walker.blocks.append(Quote(blocks))
    return None


def read_callout(walker: Walker, element: Element) -> None:
    if walker.nesting >= MAX_NESTING:
        return walker.block(element)
    walker.nesting += 1
    blocks: list[Block] = []
    walker.block(element, into=blocks)
    walker.nesting -= 1
    if not blocks or _is_article(blocks) or _is_callout(blocks):
        walker.blocks += blocks
        return None
    first = blocks[0]
    if type(first) is Heading or (type(first) is Paragraph and _has_title(element, blocks)):
        blocks[0] = Paragraph(emboldened(first.children))
    walker.blocks.append(Quote(blocks, _kind(element, first)))
    return None


def _is_article(blocks: list[Block]) -> bool:
    """A site of notes or tips gives the same names to whole pages."""
    levels = [block.level for block in blocks if type(block) is Heading]
    return len(blocks) > _MAX_BOX_BLOCKS or len(levels) > 1 or 1 in levels


def _is_callout(blocks: list[Block]) -> bool:
    return len(blocks) == 1 and type(only := blocks[0]) is Quote and only.callout is not None


def _has_title(box: Element, blocks: list[Block]) -> bool:
    opening = [*box[:1], *(box[0][:1] if len(box) else [])]
    return len(blocks) > 1 and any(
        word in element.get("class", "").lower()
        for element in opening
        for word in ("title", "heading")
    )


def _kind(box: Element, first: Block) -> str:
    names = f"{box.get('data-callout', '')} {box.get('class', '')} {box.get('data-type', '')}"
    title = plain_line(first.children) if isinstance(first, Paragraph | Heading) else ""
    words = [*_WORD.findall(names.lower()), title.lower().rstrip(":")]
    return next((_KINDS[word] for word in words if word in _KINDS), "note")
