"""Blocks as GitHub-flavoured markdown. docs/output.md describes the dialect."""

from __future__ import annotations

import re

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
)
from noxa.extraction.render.inline import longest_backticks, write_inline, write_label, write_tex

_CELL_MARKUP = re.compile(r"[\\`*_\[\]<&~$|]")
_MAX_LIST_NUMBER = 999_999_999
_BLOCK_START = re.compile(
    r"""\d{1,9}(?=[.)](?:\ |$))
      | (?=\#{1,6}(?:\ |$) | > | [-+](?:\ |$) | =+\ *$ | [|:\ ]*-[-|:\ ]*$
          | \[[\ xX]\](?:\ |$) | \[!\w+\](?!\())""",
    re.VERBOSE,
)
_LINK_DEFINITION = re.compile(r"\[(?:\\.|[^\[\]\\])*\]:", re.S)
_CLOSING_HASHES = re.compile(r"(?<![^ ])#+$")
_LANGUAGE = re.compile(r"[\w+#.-]+")


def write_markdown(blocks: list[Block]) -> str:
    return join_blocks(blocks, in_item=False)


def join_blocks(blocks: list[Block], in_item: bool) -> str:
    parts: list[str] = []
    previous: Block | None = None
    other_marker = False
    for block in blocks:
        if type(block) is Paragraph:
            part = write_paragraph(block.children)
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
            part = write_block(block)
        if part:
            if previous is not None:
                parts.append(_gap(previous, block, part, in_item))
            parts.append(part)
            previous = block
    return "".join(parts)


def write_block(block: Block) -> str:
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
            return "\n".join(table_lines(block))
        case Quote():
            return quoted(write_markdown(_untitled(block)), block.callout)
        case Math():
            return f"$$\n{tex}\n$$" if (tex := _display_tex(block.tex)) else ""
        case Footnote():
            return hanging(f"{write_label(block.label)}: ", write_markdown(block.blocks), 4)
        case Verbatim():
            return block.source
        case Rule():
            return "---"
        case PageStart():
            return f"<!-- page {block.number} -->"


def write_paragraph(nodes: list[Inline]) -> str:
    if nodes and type(nodes[0]) is Checkbox:
        return f"{write_inline(nodes[:1])} {write_paragraph(nodes[1:])}".rstrip()
    text = write_inline(nodes).strip()
    if "\n" in text:
        text = "\\\n".join(_guard(line) for raw in text.split("\n") if (line := raw.strip()))
    elif not text[:1].isalpha():
        text = _guard(text)
    return "\\" + text if text[:1] == "[" and _LINK_DEFINITION.match(text) else text


def _guard(line: str) -> str:
    """Escape the start of a line of text that would otherwise open a block."""
    match = _BLOCK_START.match(line)
    return f"{match[0]}\\{line[match.end() :]}" if match else line


def code_fence(code: Code) -> str:
    return "`" * max(3, longest_backticks(code.code) + 1)


def code_language(code: Code) -> str:
    return code.language if code.language and _LANGUAGE.fullmatch(code.language) else ""


def table_lines(table: Table) -> list[str]:
    """The header, the delimiter row and then one line for each row of data."""
    if not table.rows or not table.rows[0]:
        return []
    width = len(table.rows[0])
    if isinstance(table.rows, PlainRows):
        lines = [f"| {row} |" for row in map(_write_plain_row, table.rows.texts)]
    else:
        lines = [f"| {' | '.join(map(_write_cell, row))} |" for row in table.rows]
    if not table.has_header:
        lines.insert(0, "|" + "  |" * width)
    lines.insert(1, "|" + " --- |" * width)
    return lines


def _write_plain_row(texts: list[str]) -> str:
    if _CELL_MARKUP.search("".join(texts)) is None:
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


def _gap(previous: Block, block: Block, markdown: str, in_item: bool) -> str:
    if type(previous) is Verbatim and type(block) is Verbatim:
        return ""
    if in_item and type(block) is ItemList and type(previous) is Paragraph:
        may_interrupt = block.start in (None, 1) and markdown.partition("\n")[0][2:].strip()
        return "\n" if may_interrupt else "\n\n"
    return "\n\n"


def _write_heading(heading: Heading) -> str:
    text = write_inline(heading.children).replace("\n", " ").strip()
    if text.endswith("#"):
        text = _CLOSING_HASHES.sub(r"\\\g<0>", text)
    return f"{'#' * min(max(heading.level, 1), 6)} {text}" if text else ""


def _write_list(items: ItemList, other_marker: bool) -> str:
    return "\n".join(
        hanging(marker, join_blocks(item, in_item=True), len(marker))
        for marker, item in zip(list_markers(items, other_marker), items.items, strict=True)
    )


def _write_cell(nodes: list[Inline]) -> str:
    return write_inline(nodes).replace("|", r"\|").replace("\n", "<br>") if nodes else ""


def _display_tex(tex: str) -> str:
    """One line of TeX, since a second could begin with what markdown reads as a block."""
    line = write_tex(" ".join(tex.split()))
    return "{}" + line if _BLOCK_START.match(line) or line.startswith(("*", "~~~", "_")) else line
