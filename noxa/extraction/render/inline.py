"""A line of inline nodes as markdown that reads back to the same text."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator
from itertools import groupby, takewhile
from operator import attrgetter
from typing import Any

from noxa.core.patterns import lazy_pattern
from noxa.extraction.nodes import (
    Checkbox,
    FootnoteReference,
    Hyperlink,
    Inline,
    InlineCode,
    InlineMath,
    LineBreak,
    Picture,
    Styled,
)
from noxa.extraction.render.escaping import (
    bare_link,
    code_span,
    escape,
    escape_whole_line,
    is_plain,
    pairs_dollars,
    write_label,
    write_tex,
    write_url,
)

_DELIMITERS = {"emphasis": "*", "strong": "**", "strike": "~~"}
_TAGS = {"superscript": "sup", "subscript": "sub"}
_ENDS_LABEL = lazy_pattern(r"[^\[\]]*\]:")


def write_inline(nodes: list[Inline]) -> str:
    """Markdown for the nodes, with a bare newline for each line break."""
    if len(nodes) == 1 and type(text := nodes[0]) is str:
        return text if is_plain(text) else escape_whole_line(text)
    markdown = _write(nodes, (), dollars=False)
    if "$" in markdown and pairs_dollars(markdown):
        return _write(nodes, (), dollars=True)
    return markdown


def _write(nodes: list[Inline], within: tuple[str, ...], dollars: bool) -> str:
    """`within` names the styles, and "link", that are open around the nodes."""
    if len(nodes) == 1:
        if type(only := nodes[0]) is str:
            return only if is_plain(only) else escape(only, dollars, in_brackets="link" in within)
        if type(only) is InlineCode and "]:" not in only.code:
            return code_span(only.code)
    if within:
        nodes = _unwrapped(nodes, within)
    parts: list[str] = []
    delimited: list[tuple[int, Styled]] = []
    previous: Inline | None = None
    for node in nodes:
        if type(node) is str:
            if type(previous) is str or not node:
                return _write(_merged(nodes), within, dollars)
            part = node if is_plain(node) else escape(node, dollars, in_brackets="link" in within)
            if part[0] in "(:" and type(previous) is FootnoteReference:
                part = "\\" + part
        elif type(node) is InlineCode:
            if type(previous) is InlineCode:
                return _write(_merged(nodes), within, dollars)
            part = code_span(node.code)
        elif type(node) is Styled:
            if type(previous) is Styled and previous.style == node.style:
                return _write(_merged(nodes), within, dollars)
            part = _write(node.children, (*within, node.style), dollars)
            if tag := _TAGS.get(node.style):
                part = f"<{tag}>{part}</{tag}>"
            else:
                delimited.append((len(parts), node))
        else:
            part = _write_node(node, within, dollars)
            if parts and (last := parts[-1][-1:]) in ("!", "^") and part[:1] == "[":
                # These would turn a link into an image, or into an inline footnote.
                parts[-1] = f"{parts[-1][:-1]}\\{last}"
        parts.append(part)
        previous = node
    if delimited and (repairs := _delimit(parts, delimited, within)):
        repaired = [new for index, node in enumerate(nodes) for new in repairs.get(index, [node])]
        return _write(repaired, within, dollars)
    return "".join(parts)


def _write_node(node: Inline, within: tuple[str, ...], dollars: bool) -> str:
    if type(node) is Hyperlink:
        label = _write(node.children, (*within, "link"), dollars)
        label = "\\" + label if label[:1] == "^" else label
        return f"[{label}]({write_url(node.href)})" if label else bare_link(node.href)
    if type(node) is LineBreak:
        return "\n"
    match node:
        case Picture():
            return f"![{escape(node.alt, dollars, in_brackets=True)}]({write_url(node.src)})"
        case InlineMath():
            return f"${tex}$" if (tex := write_tex(" ".join(node.tex.split()))) else ""
        case FootnoteReference():
            return write_label(node.label)
    return "[x]" if node == Checkbox(is_checked=True) else "[ ]"


def _merged(nodes: list[Inline]) -> list[Inline]:
    """The nodes with like neighbours joined, whose markup would otherwise run together."""
    merged: list[Inline] = []
    present: Iterator[Any] = filter(None, nodes)
    for kind, like in groupby(present, type):
        if kind is str:
            merged.append("".join(like))
        elif kind is InlineCode:
            merged.append(InlineCode("".join([node.code for node in like])))
        elif kind is Styled:
            for style, styled in groupby(like, attrgetter("style")):
                merged.append(Styled(style, [child for node in styled for child in node.children]))
        else:
            merged += like
    return merged


def _unwrapped(nodes: list[Inline], within: tuple[str, ...]) -> list[Inline]:
    """The nodes with no style or link inside its own kind."""
    bare: list[Inline] = []
    for node in nodes:
        if type(node) is str:
            bare.append(node)
        elif (type(node) is Styled and node.style in within) or (
            type(node) is Hyperlink and "link" in within
        ):
            bare += _unwrapped(node.children, within)
        elif type(node) is InlineCode and "link" in within and _ENDS_LABEL.match(node.code):
            # It would turn a link that opens a paragraph into a definition, and takes no escape.
            bare.append(node.code)
        else:
            bare.append(node)
    return bare


def _delimit(
    parts: list[str], styled: list[tuple[int, Styled]], within: tuple[str, ...]
) -> dict[int, list[Inline]]:
    """Put delimiters round the styled parts, or return what must replace those that take none.

    CommonMark reads a delimiter as text where it has punctuation inside and a letter outside.
    """
    repairs: dict[int, list[Inline]] = {}
    is_nested = "emphasis" in within or "strong" in within
    # Stars that open together are one run; any other markup before them is punctuation.
    opening = "" if not within or within[-1] in ("emphasis", "strong") else ">"
    for index, node in styled:
        text, delimiter = parts[index], _DELIMITERS[node.style]
        first, last = text[:1] or " ", text[-1:] or " "
        before = parts[index - 1][-1:] if index else opening
        after = parts[index + 1][:1] if index + 1 < len(parts) else ""
        opens = first.isalnum() or _flanks(first, before)
        closes = last.isalnum() or _flanks(last, after)
        if not (opens and closes):
            repairs[index] = _with_ends_outside(node, at_start=not opens, at_end=not closes)
        elif before == delimiter[0] or (is_nested and _could_close(before, first)):
            repairs[index] = node.children
        else:
            parts[index] = f"{delimiter}{text}{delimiter}"
    return repairs


def _flanks(inside: str, outside: str) -> bool:
    """Whether a delimiter between the two characters belongs to the first."""
    if inside.isspace():
        return False
    return outside in " .," or _is_wordlike(inside) or not _is_wordlike(outside)


def _could_close(before: str, after: str) -> bool:
    return bool(before.strip()) and (_is_wordlike(before) or not _is_wordlike(after))


def _with_ends_outside(node: Styled, at_start: bool, at_end: bool) -> list[Inline]:
    """The style without the punctuation at its ends, or, if that changes nothing, no style."""
    children = list(node.children)
    head = tail = ""
    if at_start and children and type(text := children[0]) is str:
        head = "".join(takewhile(_is_not_wordlike, text))
        children[0] = text[len(head) :]
    if at_end and children and type(text := children[-1]) is str:
        tail = "".join(takewhile(_is_not_wordlike, reversed(text)))[::-1]
        children[-1] = text[: len(text) - len(tail)]
    return [head, Styled(node.style, children), tail] if head or tail else children


def _is_wordlike(character: str) -> bool:
    return character.isalnum() or (
        bool(character.strip()) and unicodedata.category(character)[0] not in "PS"
    )


def _is_not_wordlike(character: str) -> bool:
    return not _is_wordlike(character)
