"""A line of inline nodes as markdown that reads back to the same text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby, takewhile
from operator import attrgetter
from typing import Any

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
from noxa.extraction.patterns import lazy_pattern

_DELIMITERS = {"emphasis": "*", "strong": "**", "strike": "~~"}
_TAGS = {"superscript": "sup", "subscript": "sub"}

_SUSPECTS = b"\\`*_[]<&~$|"
_WITHOUT_SUSPECTS = bytes.maketrans(_SUSPECTS, b"x" * len(_SUSPECTS))
# The ends of a text count as unsafe, since a delimiter may stand next to them.
_MARKUP = lazy_pattern(
    r"""[\\`*_\[\]<&~](?:
        (?<=`)
      | (?<=\\)(?![^!-/:-@\[-`{-~])                 # a backslash before punctuation
      | (?<=\*)(?:(?<!\ \*)|(?!\ ))                 # a star, unless between spaces
      | (?<=_)(?<![^\W_]_)(?:(?<!\ _)|(?!\ ))       # an underscore that could open
      | (?<=[^\W_]_)(?!_{0,8}[^\W_])                # or close, unlike one in snake_case
      | (?<=\[)(?:(?=\^)|(?<=\^\[))                 # a footnote
      | (?<=\])(?=\()                               # the middle of a link
      | (?<=<)(?=[A-Za-z/!?]|[^\s<>@]{0,64}@|$)     # a tag or an autolink
      | (?<=&)(?=\#?\w{1,32};)                      # an entity
      | (?<=~)(?:(?<![\ (]~)|(?![^~]))              # a tilde, unless it means "about"
    )""",
    re.VERBOSE,
)
_BRACKET = lazy_pattern(r"(\\.)|[\[\]]")
_ENDS_LABEL = lazy_pattern(r"[^\[\]]*\]:")
_CLOSING_DOLLAR = lazy_pattern(r"(?<! )\$(?!\d)")
_BACKTICKS = lazy_pattern(r"`+")
_URL_SUSPECTS = bytes([*range(0x21), *range(0x7F, 0xA1), *b"()<>\\|`&"])
_URL_SUSPECT = lazy_pattern(f"[{re.escape(_URL_SUSPECTS.decode('latin-1'))}]")
_WITHOUT_URL_SUSPECTS = bytes.maketrans(_URL_SUSPECTS, b"x" * len(_URL_SUSPECTS))
_ENTITY = lazy_pattern(r"&#?\w+;")
_PAIRED_PARENTHESES = lazy_pattern(r"[^()]*(?:\([^()]*\)[^()]*)*")
_PLAIN_URL = lazy_pattern(r"https?://[!#%&'+-;=?-Z_a-z]+")
_TAG_START = lazy_pattern(r"<(?=[A-Za-z/!?])")
_UNESCAPED_DOLLAR = lazy_pattern(r"\\.?|\$", re.S)
_NOT_LABEL = lazy_pattern(r"[^\w-]+")


def is_plain(text: str) -> bool:
    """Whether nothing in the text could be markup. Translating is far quicker than a search."""
    encoded = text.encode()
    return encoded.translate(_WITHOUT_SUSPECTS) == encoded


def write_inline(nodes: list[Inline]) -> str:
    """Markdown for the nodes, with a bare newline for each line break."""
    if len(nodes) == 1 and type(text := nodes[0]) is str:
        return text if is_plain(text) else _escape_whole_line(text)
    markdown = _write(nodes, (), False)
    if "$" in markdown and _pairs_dollars(markdown):
        return _write(nodes, (), True)
    return markdown


def write_url(url: str) -> str:
    """The URL as a link's destination."""
    if (encoded := url.encode()).translate(_WITHOUT_URL_SUSPECTS) == encoded:
        return url
    kept = "" if _ENTITY.search(url) else "&"
    kept += "()" if _PAIRED_PARENTHESES.fullmatch(url) else ""

    def replace(match: re.Match[str]) -> str:
        if (mark := match[0]) in kept:
            return mark
        return "\\" + mark if mark in "()&" else "".join(f"%{byte:02X}" for byte in mark.encode())

    return _URL_SUSPECT.sub(replace, url)


def write_tex(tex: str) -> str:
    """TeX with the same meaning that neither ends its dollars nor reads as HTML or a link."""
    tex = _TAG_START.sub("< ", tex).replace("](", "] (").replace("`", r"\lq ")
    return _UNESCAPED_DOLLAR.sub(lambda m: {"$": r"\$", "\\": ""}.get(m[0], m[0]), tex).strip()


def write_label(label: str) -> str:
    return f"[^{_NOT_LABEL.sub('-', label) or '-'}]"


def longest_backticks(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text))) if "`" in text else 0


def _pairs_dollars(text: str) -> bool:
    first = text.find("$")
    return first >= 0 and ("$$" in text or _CLOSING_DOLLAR.search(text, first + 1) is not None)


def _escape_whole_line(text: str) -> str:
    """A delimiter that is alone of its kind in the line has nothing to pair with."""
    alone = [mark for mark in "*_~`" if text.count(mark) == 1 and (mark, text[0]) != ("*", "*")]
    escaped = _MARKUP.sub(lambda match: match[0] if match[0] in alone else "\\" + match[0], text)
    return escaped.replace("$", r"\$") if _pairs_dollars(text) else escaped


def _escape(text: str, dollars: bool, in_brackets: bool = False) -> str:
    if is_plain(text):
        return text
    text = _MARKUP.sub(_backslashed, text)
    if in_brackets and ("[" in text or "]" in text):
        text = _BRACKET.sub(lambda match: match[1] or _backslashed(match), text)
    return text.replace("$", r"\$") if dollars else text


def _backslashed(match: re.Match[str]) -> str:
    return "\\" + match[0]


def _write(nodes: list[Inline], within: tuple[str, ...], dollars: bool) -> str:
    """`within` names the styles, and "link", that are open around the nodes."""
    if len(nodes) == 1:
        if type(only := nodes[0]) is str:
            return only if is_plain(only) else _escape(only, dollars, "link" in within)
        if type(only) is InlineCode and "]:" not in only.code:
            return _code_span(only.code)
    if within:
        nodes = _unwrapped(nodes, within)
    parts: list[str] = []
    delimited: list[tuple[int, Styled]] = []
    previous: Inline | None = None
    for node in nodes:
        if type(node) is str:
            if type(previous) is str or not node:
                return _write(_merged(nodes), within, dollars)
            part = node if is_plain(node) else _escape(node, dollars, "link" in within)
            if part[0] in "(:" and type(previous) is FootnoteReference:
                part = "\\" + part
        elif type(node) is InlineCode:
            if type(previous) is InlineCode:
                return _write(_merged(nodes), within, dollars)
            part = _code_span(node.code)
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
        return f"[{label}]({write_url(node.href)})" if label else _bare_link(node.href)
    if type(node) is LineBreak:
        return "\n"
    match node:
        case Picture():
            return f"![{_escape(node.alt, dollars, True)}]({write_url(node.src)})"
        case InlineMath():
            return f"${tex}$" if (tex := write_tex(" ".join(node.tex.split()))) else ""
        case FootnoteReference():
            return write_label(node.label)
    return "[x]" if node == Checkbox(is_checked=True) else "[ ]"


def _bare_link(url: str) -> str:
    return f"<{url}>" if _PLAIN_URL.fullmatch(url) else f"[]({write_url(url)})"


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


def _code_span(code: str) -> str:
    if not code:
        return ""
    if "`" not in code and code[0] != " ":
        return f"`{code}`"
    fence = "`" * (longest_backticks(code) + 1)
    return f"{fence} {code} {fence}"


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
            repairs[index] = _with_ends_outside(node, not opens, not closes)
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
