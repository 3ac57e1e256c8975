"""Cut blocks into pieces of markdown that fit a size and are each whole markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator

from noxa.extraction.bounds import RepeatBudget
from noxa.extraction.nodes import (
    Block,
    Code,
    Footnote,
    Heading,
    Inline,
    ItemList,
    Paragraph,
    Quote,
    Rule,
    Styled,
    Table,
    Verbatim,
)
from noxa.extraction.render.escaping import write_label
from noxa.extraction.render.inline import write_inline
from noxa.extraction.render.markdown import (
    code_fence,
    code_language,
    hanging,
    list_markers,
    quoted,
    write_markdown,
    write_paragraph,
    write_parts,
)
from noxa.extraction.render.packing import packed
from noxa.extraction.render.sanitise import sanitise_markdown
from noxa.extraction.render.text import TextWriter

_MAX_LABEL_LENGTH = 80
# With less room than this inside a fence or marker, the text is cut without it.
_MIN_ROOM = 8
# From the best place to cut a text to the worst. Each piece keeps the whitespace after it.
_SENTENCE_END = re.compile(r"(?<=[.!?;:] )|(?<=[。！？；])")
_WORD_END = re.compile(r"(?<=\s)(?=\S)")
_CUTS = [re.compile(r"(?<=\n\n)(?!\n)"), re.compile(r"(?<=\n)"), _SENTENCE_END, _WORD_END]
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
_DELIMITER_ROW = re.compile(r"(?=.*\|)[|: ]*-[-|: ]*")


def split_safely(blocks: list[Block], size: int, budget: RepeatBudget) -> Iterator[str]:
    """Like `split_blocks`. A cut can part code from what made it code, so each piece is checked."""
    pieces = split_blocks(blocks, size, budget)
    if len(pieces) == 1 and Verbatim not in map(type, blocks):
        yield pieces[0]
        return
    for piece in pieces:
        if len(safe := sanitise_markdown(piece, keeps_plain_tags=True)) <= size:
            yield safe
        else:
            # Escaping at most doubles a text.
            for half in _split_prose(piece, size // 2):
                yield sanitise_markdown(half, keeps_plain_tags=True)


def split_blocks(blocks: list[Block], size: int, budget: RepeatBudget) -> list[str]:
    """Pieces of at most `size` characters that together hold all of the blocks."""
    shown, parts = write_parts(blocks)
    if len(whole := "".join(parts).strip("\r\n")) <= size:
        return [whole] if whole.strip() else []
    pieces: list[str] = []
    leads: list[int] = []
    lead_length = 0
    for block, part in zip(shown, parts[::2], strict=True):
        markdown = part.strip("\r\n")
        if not markdown.strip() or type(block) is Rule:
            continue
        # A heading should not be left alone in its piece, so what follows it is cut shorter.
        room = size - lead_length if lead_length < size // 2 else size
        is_kept_whole = isinstance(block, Code | Table | Verbatim) and len(markdown) <= size
        if len(markdown) <= room or is_kept_whole:
            pieces.append(markdown)
        else:
            pieces += _split_block(block, markdown, room, budget)
        if _is_heading(block) or _introduces(block, markdown):
            leads.append(len(pieces) - 1)
        lead_length = lead_length + len(markdown) + 2 if _is_heading(block) else 0
    return list(packed(pieces, "\n\n", size, leads))


def _is_heading(block: Block) -> bool:
    return type(block) is Heading or (type(block) is Verbatim and block.heading is not None)


def _introduces(block: Block, markdown: str) -> bool:
    """A term, a label or a sentence that ends in a colon belongs with what comes next."""
    is_label = len(markdown) <= _MAX_LABEL_LENGTH and markdown[-1].isalnum()
    return type(block) is Paragraph and (is_label or markdown.endswith((":", "：", "**")))


def _split_block(block: Block, markdown: str, size: int, budget: RepeatBudget) -> list[str]:
    pieces: list[str] | None = None
    match block:
        case Paragraph():
            pieces = _split_line(block.children, size)
        case Code():
            fence = code_fence(block)
            pieces = _split_code(fence + code_language(block), block.code, fence, size, budget)
        case Table():
            pieces = _split_table(markdown.split("\n"), size, budget)
        case ItemList():
            pieces = _split_list(block, size, budget)
        case Quote():
            pieces = _split_quote(block, size, budget)
        case Footnote():
            pieces = _split_hanging(f"{write_label(block.label)}: ", block.blocks, 4, size, budget)
        case Verbatim():
            pieces = _split_source(markdown, block.blocks, size, budget)
    return pieces or _split_prose(markdown, size)


def _split_text(text: str, size: int, level: int = 0) -> Iterator[str]:
    """Pieces that concatenate to exactly the text, cut at the best places there are."""
    if len(text) <= size:
        yield text
    elif level == len(_CUTS):
        yield from (text[start : start + size] for start in range(0, len(text), size))
    else:
        parts = filter(None, _CUTS[level].split(text))
        fitting = [piece for part in parts for piece in _split_text(part, size, level + 1)]
        yield from packed(fitting, "", size)


def _split_prose(text: str, size: int) -> list[str]:
    return [piece.strip("\r\n").rstrip() for piece in _split_text(text, size) if piece.strip()]


def _split_line(nodes: list[Inline], size: int) -> list[str]:
    """Cut between sentences, or else words, and never inside a link or a code span that fits."""
    pieces: list[str] = []
    for group in _grouped(list(_sentences(nodes, size)), size):
        markdown = write_paragraph(group)
        pieces += [markdown] if len(markdown) <= size else _split_prose(markdown, size)
    return [piece for piece in pieces if piece]


def _sentences(nodes: list[Inline], size: int) -> Iterator[list[Inline]]:
    sentence: list[Inline] = []
    for node in nodes:
        if type(node) is Styled and _length([node]) > size:
            node_parts = _grouped(list(_sentences(node.children, size - 4)), size - 4)
            sentence += [Styled(node.style, part) for part in node_parts]
        elif type(node) is not str:
            sentence.append(node)
        else:
            *ended, rest = _SENTENCE_END.split(node)
            for text in ended:
                yield from _fitting([*sentence, text], size)
                sentence = []
            sentence.append(rest)
    yield from _fitting(sentence, size)


def _fitting(sentence: list[Inline], size: int) -> Iterator[list[Inline]]:
    if _length(sentence) <= size:
        yield sentence
        return
    for node in sentence:
        if type(node) is not str:
            yield [node]
            continue
        for word in _WORD_END.split(node):
            # Escaping at most doubles a text.
            step = len(word) if _length([word]) <= size else size // 2 - 1
            step = max(step, 1)
            yield from ([word[start : start + step]] for start in range(0, len(word), step))


def _grouped(parts: list[list[Inline]], size: int) -> Iterator[list[Inline]]:
    group: list[Inline] = []
    length = 0
    for part in parts:
        part_length = _length(part)
        if group and length + part_length > size:
            yield group
            group, length = [], 0
        group += part
        length += part_length
    yield group


def _length(nodes: list[Inline]) -> int:
    """The most that the nodes can add to a paragraph, whatever stands beside them."""
    markdown = write_inline(nodes)
    may_need_guard = not markdown[:1].isalpha()
    return len(markdown) + sum(map(markdown.count, "\n$*_~`")) + may_need_guard


def _split_code(
    opening: str, code: str, closing: str, size: int, budget: RepeatBudget
) -> list[str] | None:
    """Cut at blank lines, or else between lines, and fence each piece."""
    room = size - len(opening) - len(closing) - 2
    if room < _MIN_ROOM:
        return None
    # The newline before a closing fence is the one that ended the piece's last line.
    parts = [part.removesuffix("\n") for part in _split_text(code, room)]
    budget.spend(len(parts) * (len(opening) + len(closing)))
    return [f"{opening}\n{part}\n{closing}" for part in parts if part.strip()]


def _split_table(lines: list[str], size: int, budget: RepeatBudget) -> list[str]:
    """Every piece repeats the header. A row too long to fit under it is written out as prose."""
    header, rows = "\n".join(lines[:2]), lines[2:]
    room = size - len(header) - 1
    pieces: list[str] = []
    for part in packed(rows, "\n", room):
        budget.spend(len(header))
        if len(part) <= room:
            pieces.append(f"{header}\n{part}")
        else:
            pieces += _split_prose(_labelled_cells(lines[0], part), size)
    return pieces


def _labelled_cells(header: str, row: str) -> str:
    names, cells = (re.split(r"(?<!\\)\|", line.strip().strip("|")) for line in (header, row))
    names += [""] * (len(cells) - len(names))
    cells += [""] * (len(names) - len(cells))
    pairs = (filter(None, map(str.strip, pair)) for pair in zip(names, cells, strict=True))
    return "\n\n".join(filter(None, map(": ".join, pairs)))


def _split_list(items: ItemList, size: int, budget: RepeatBudget) -> list[str]:
    pieces: list[str] = []
    for marker, item in zip(list_markers(items), items.items, strict=True):
        whole = hanging(marker, write_markdown(item), len(marker))
        if len(whole) <= size:
            pieces.append(whole)
        else:
            pieces += _split_hanging(marker, item, len(marker), size, budget)
    return list(packed(pieces, "\n", size))


def _split_hanging(
    marker: str, blocks: list[Block], indent: int, size: int, budget: RepeatBudget
) -> list[str]:
    """The marker goes on the first piece, if there is room; the rest stand on their own."""
    is_prose = bool(blocks) and type(blocks[0]) is Paragraph and size - len(marker) >= _MIN_ROOM
    if not is_prose:
        return split_blocks(blocks, size, budget)
    pieces = split_blocks(blocks[:1], size - len(marker), budget)
    if pieces and len(marked := hanging(marker, pieces[0], indent)) <= size:
        pieces[0] = marked
    return list(packed([*pieces, *split_blocks(blocks[1:], size, budget)], "\n\n", size))


def _split_quote(quote: Quote, size: int, budget: RepeatBudget) -> list[str]:
    """Pieces stay quoted, except those with so many lines that the marks would not fit."""
    marks = len(quoted("-", quote.callout))
    pieces: list[str] = []
    for block in quote.blocks:
        is_prose = type(block) is Paragraph and size - marks >= _MIN_ROOM
        for piece in split_blocks([block], size - marks if is_prose else size, budget):
            marked = quoted(piece, quote.callout)
            pieces.append(marked if len(marked) <= size else piece)
    return pieces


def _split_source(
    source: str, meaning: list[Block], size: int, budget: RepeatBudget
) -> list[str] | None:
    """Cut a stretch of a markdown file that is or holds code or a table."""
    lines = source.replace("\r\n", "\n").split("\n")
    if fence := _FENCE.match(lines[0]):
        is_closed = len(lines) > 1 and lines[-1].strip().startswith(fence[1])
        code = "\n".join(lines[1 : -1 if is_closed else None])
        return _split_code(lines[0], code, fence[1], size, budget)
    if len(lines) > 2 and _DELIMITER_ROW.fullmatch(lines[1]):
        return _split_table(lines, size, budget)
    writer = TextWriter()
    writer.blocks(meaning)
    return split_blocks(meaning, size, budget) if writer.code_blocks else None
