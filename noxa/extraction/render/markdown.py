"""Blocks as GitHub-flavoured markdown. docs/output.md describes the dialect."""

from __future__ import annotations

import re

from noxa.core.patterns import lazy_pattern
from noxa.extraction.nodes import (
    Block,
    Checkbox,
    Code,
    Footnote,
    Heading,
    Inline,
    ItemList,
    Math,
    PageStart,
    Paragraph,
    PlainRows,
    Quote,
    Rule,
    Styled,
    Table,
    Verbatim,
    plain_cells,
)
from noxa.extraction.render.escaping import is_plain, longest_backticks, write_label, write_tex
from noxa.extraction.render.inline import write_inline
from noxa.extraction.render.sanitise import reads_as_script_address

_MAX_LIST_NUMBER = 999_999_999
_BLOCK_OPENERS = frozenset("0123456789#>-+=|:[")
_BLOCK_START = lazy_pattern(
    r"""[0-9]{1,9}(?=[.)](?:\ |$))
      | (?=\#{1,6}(?:\ |$) | > | [-+](?:\ |$) | =+\ *$ | [|:\ ]*-[-|:\ ]*$
          | \[[\ xX]\](?:\ |$) | \[!\w+\](?!\())""",
    re.VERBOSE,
)
_LINK_DEFINITION = lazy_pattern(r"\[(?:\\.|[^\[\]\\])*\]:", re.S)
_CLOSING_HASHES = lazy_pattern(r"(?<![^ ])#+$")
_LANGUAGE = lazy_pattern(r"[\w+#.-]+")


def write_markdown(blocks: list[Block]) -> str:
    return _join_blocks(blocks, in_item=False)


def _join_blocks(blocks: list[Block], in_item: bool) -> str:
    if len(blocks) == 1 and type(only := blocks[0]) is Paragraph:
        return write_paragraph(only.children)
    return "".join(write_parts(blocks, in_item)[1])


def write_parts(blocks: list[Block], in_item: bool = False) -> tuple[list[Block], list[str]]:
    """The blocks that show anything, and their markdown with a gap between each and the next."""
    shown: list[Block] = []
    parts: list[str] = []
    previous: Block | None = None
    other_marker = False
    for block in blocks:
        if type(block) is Paragraph:
            part = write_paragraph(block.children)
        elif type(block) is Heading:
            part = _write_heading(block)
        elif type(block) is ItemList:
            # Only a change of marker keeps two lists in a row from reading as one.
            follows_its_like = type(previous) is ItemList and (
                (previous.start is None) == (block.start is None)
            )
            other_marker = follows_its_like and not other_marker
            part = _write_list(block, other_marker)
        elif type(block) is Rule and previous is None:
            # There it divides nothing, and would read as front matter or fuse with a bullet.
            continue
        else:
            part = _write_block(block)
        if not part:
            continue
        if previous is not None:
            may_be_close = in_item or type(block) is Verbatim
            parts.append(_gap(previous, block, part) if may_be_close else "\n\n")
        parts.append(part)
        shown.append(previous := block)
    return shown, parts


def _write_block(block: Block) -> str:
    match block:
        case Paragraph():
            return write_paragraph(block.children)
        case Heading():
            return _write_heading(block)
        case Code():
            fence = code_fence(block)
            return f"{fence}{code_language(block)}\n{block.code}\n{fence}"
        case ItemList():
            return _write_list(block, other_marker=False)
        case Table():
            return "\n".join(_table_lines(block))
        case Quote():
            return quoted(write_markdown(_untitled(block)), block.callout)
        case Math():
            return f"$$\n{tex}\n$$" if (tex := _display_tex(block.tex)) else ""
        case Footnote():
            return _write_footnote(block)
        case Verbatim():
            return block.source
        case Rule():
            return "---"
        case PageStart():
            return f"<!-- page {block.number} -->"


def _write_footnote(note: Footnote) -> str:
    text = write_markdown(note.blocks)
    # A renderer without footnotes takes the note for the address of a link.
    guard = "&#8203;" if reads_as_script_address(text) else ""
    return hanging(f"{write_label(note.label)}: ", guard + text, 4)


def write_paragraph(nodes: list[Inline]) -> str:
    text = write_inline(nodes).strip()
    if text[:1].isalpha() and "\n" not in text:
        return text
    if nodes and type(nodes[0]) is Checkbox:
        return f"{write_inline(nodes[:1])} {write_paragraph(nodes[1:])}".rstrip()
    if "\n" in text:
        text = "\\\n".join(map(_guard, filter(None, map(str.strip, text.split("\n")))))
    else:
        text = _guard(text)
    return (
        "\\" + text if text[:1] == "[" and "]:" in text and _LINK_DEFINITION.match(text) else text
    )


def _guard(line: str) -> str:
    """Escape the start of a line of text that would otherwise open a block."""
    match = _BLOCK_START.match(line) if line[:1] in _BLOCK_OPENERS else None
    return f"{match[0]}\\{line[match.end() :]}" if match else line


def code_fence(code: Code) -> str:
    return "`" * max(3, longest_backticks(code.code) + 1)


def code_language(code: Code) -> str:
    return code.language if code.language and _LANGUAGE.fullmatch(code.language) else ""


def _table_lines(table: Table) -> list[str]:
    """The header, the delimiter row and then one line for each row of data."""
    if not table.rows or not table.rows[0]:
        return []
    width = len(table.rows[0])
    if isinstance(table.rows, PlainRows):
        lines = [f"| {row} |" for row in map(_write_plain_row, table.rows.texts)]
    else:
        lines = [f"| {row} |" for row in map(_write_row, table.rows)]
    if not table.has_header:
        lines.insert(0, "|" + "  |" * width)
    lines.insert(1, "|" + " --- |" * width)
    return lines


def _write_row(cells: list[list[Inline]]) -> str:
    texts = plain_cells(cells)
    return " | ".join(map(_write_cell, cells)) if texts is None else _write_plain_row(texts)


def _write_plain_row(texts: list[str]) -> str:
    if is_plain("".join(texts)):
        return " | ".join(texts)
    return " | ".join([_write_cell([text]) for text in texts])


def list_markers(items: ItemList, other_marker: bool = False) -> list[str]:
    count = len(items.items)
    if items.start is None:
        return ["* " if other_marker else "- "] * count
    start = max(0, min(items.start, _MAX_LIST_NUMBER - count))
    return [f"{number}{')' if other_marker else '.'} " for number in range(start, start + count)]


def hanging(marker: str, text: str, indent: int) -> str:
    """The text after a marker, with its later lines indented."""
    if "\n" not in text:
        return marker + text if text else marker.rstrip()
    first, *rest = text.split("\n")
    margin = " " * indent
    return "\n".join([marker + first, *[margin + line if line else "" for line in rest]])


def quoted(text: str, callout: str | None) -> str:
    if callout and text:
        is_prose = text[0].isalpha() or text.startswith("**")
        text = f"[!{callout.upper()}]" + ("\n" if is_prose else "\n\n") + text
    return "\n".join(f"> {line}" if line else ">" for line in text.split("\n")) if text else ""


def _untitled(quote: Quote) -> list[Block]:
    """The blocks of an admonition, less a title that only names its kind again."""
    match quote.blocks:
        case [Paragraph([Styled("strong", [str(title)])]), _, *_] if title.lower() == quote.callout:
            return quote.blocks[1:]
    return quote.blocks


def _gap(previous: Block, block: Block, markdown: str) -> str:
    if type(previous) is Verbatim and type(block) is Verbatim:
        return ""
    if type(block) is ItemList and type(previous) is Paragraph:
        may_interrupt = block.start in (None, 1) and markdown.partition("\n")[0][2:].strip()
        return "\n" if may_interrupt else "\n\n"
    return "\n\n"


def _write_heading(heading: Heading) -> str:
    text = write_inline(heading.children).replace("\n", " ").strip()
    if text.endswith("#"):
        text = _CLOSING_HASHES.sub(r"\\\g<0>", text)
    return f"{'#' * min(max(heading.level, 1), 6)} {text}" if text else ""


def _write_list(items: ItemList, other_marker: bool) -> str:
    markers = list_markers(items, other_marker)
    texts = [_join_blocks(item, in_item=True) for item in items.items]
    return "\n".join(map(hanging, markers, texts, map(len, markers)))


def _write_cell(nodes: list[Inline]) -> str:
    return write_inline(nodes).replace("|", r"\|").replace("\n", "<br>") if nodes else ""


def _display_tex(tex: str) -> str:
    """One line of TeX, since a second could begin with what markdown reads as a block."""
    line = write_tex(" ".join(tex.split()))
    return "{}" + line if _BLOCK_START.match(line) or line.startswith(("*", "~~~", "_")) else line
