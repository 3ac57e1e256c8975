"""A line of inline nodes as markdown that reads back to the same text."""

from __future__ import annotations

import re
import unicodedata

from noxa.extraction.nodes import (
    Checkbox,
    FootnoteReference,
    Hyperlink,
    Inline,
    InlineCode,
    InlineMath,
    Picture,
    Styled,
)

_DELIMITERS = {"emphasis": "*", "strong": "**", "strike": "~~"}
_TAGS = {"superscript": "sup", "subscript": "sub"}

_SUSPECT = re.compile(r"[\\`*_\[\]<&~$]")
# The ends of a text count as unsafe, since anything may stand next to them.
_MARKUP = re.compile(
    r"""[\\`*_\[\]<&~](?:
        (?<=`)
      | (?<=\\)(?![^!-/:-@\[-`{-~])
      | (?<=\*)(?:(?<!\ \*)|(?!\ ))
      | (?<=_)(?<![^\W_]_)(?:(?<!\ _)|(?!\ ))
      | (?<=[^\W_]_)(?!_{0,8}[^\W_])
      | (?<=\[)(?:(?![^^])|(?<=\^\[))
      | (?<=\])(?![^(])
      | (?<=<)(?=[A-Za-z/!?]|[^\s<>@]{0,64}@|$)
      | (?<=&)(?=\#?\w{1,32};)
      | (?<=~)(?:(?<![\ (]~)|(?![^~]))
    )""",
    re.VERBOSE,
)
_BRACKET = re.compile(r"\\.|[\[\]]")
_CLOSING_DOLLAR = re.compile(r"(?<! )\$(?!\d)")
_BACKTICKS = re.compile(r"`+")
_URL_SUSPECT = re.compile(r"[\x00-\x20\x7f-\xa0()<>\\|`$]|&(?=#?\w+;)")
_PAIRED_PARENTHESES = re.compile(r"[^()]*(?:\([^()]*\)[^()]*)*")
_PLAIN_URL = re.compile(r"https?://[!#%&'+-;=?-Z_a-z]+")
_TAG_START = re.compile(r"<(?=[A-Za-z/!?])")
_UNESCAPED_DOLLAR = re.compile(r"\\.?|\$", re.S)
_NOT_LABEL = re.compile(r"[^\w-]+")


def write_inline(nodes: list[Inline]) -> str:
    """Markdown for the nodes, with a bare newline for each line break."""
    if len(nodes) == 1 and type(text := nodes[0]) is str:
        return text if _SUSPECT.search(text) is None else _escape(text, _pairs_dollars(text))
    markdown = _write(nodes, (), False)
    if "$" in markdown and _pairs_dollars(markdown):
        return _write(nodes, (), True)
    return markdown


def write_url(url: str) -> str:
    """The URL as a link's destination."""
    if _URL_SUSPECT.search(url) is None:
        return url
    kept = "$()" if _PAIRED_PARENTHESES.fullmatch(url) else "$"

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
    return first >= 0 and _CLOSING_DOLLAR.search(text, first + 1) is not None


def _escape(text: str, dollars: bool, in_brackets: bool = False) -> str:
    if _SUSPECT.search(text) is None:
        return text
    text = _MARKUP.sub(_backslashed, text)
    if in_brackets and ("[" in text or "]" in text):
        text = _BRACKET.sub(
            lambda match: "\\" + match[0][-1] if len(match[0]) == 1 else match[0], text
        )
    return text.replace("$", r"\$") if dollars else text


def _backslashed(match: re.Match[str]) -> str:
    return "\\" + match[0]


def _write(nodes: list[Inline], within: tuple[str, ...], dollars: bool) -> str:
    """`within` names the styles, and "link", that are open around the nodes."""
    if len(nodes) == 1 and type(text := nodes[0]) is str:
        return _escape(text, dollars, "link" in within)
    nodes = _simplified(nodes, within)
    parts: list[str] = []
    delimited: list[tuple[int, str]] = []
    previous: Inline = ""
    for node in nodes:
        if type(node) is str:
            part = _escape(node, dollars, "link" in within)
            if type(previous) is FootnoteReference and part[0] in "(:":
                part = "\\" + part
        elif type(node) is InlineCode:
            part = _code_span(node.code)
        elif type(node) is Hyperlink:
            label = _write(node.children, (*within, "link"), dollars)
            part = f"[{label}]({write_url(node.href)})" if label else _bare_link(node.href)
        elif type(node) is Styled:
            part = _write(node.children, (*within, node.style), dollars)
            if tag := _TAGS.get(node.style):
                part = f"<{tag}>{part}</{tag}>"
            else:
                delimited.append((len(parts), _DELIMITERS[node.style]))
        elif type(node) is Picture:
            part = f"![{_escape(node.alt, dollars, True)}]({write_url(node.src)})"
        elif type(node) is InlineMath:
            part = f"${tex}$" if (tex := write_tex(" ".join(node.tex.split()))) else ""
        elif type(node) is FootnoteReference:
            part = write_label(node.label)
        elif type(node) is Checkbox:
            part = "[x]" if node.is_checked else "[ ]"
        else:
            part = "\n"
        if part:
            if parts and part[0] in "[`":
                parts[-1] = _kept_apart(parts[-1], part)
            parts.append(part)
            previous = node
        elif delimited and delimited[-1][0] == len(parts):
            delimited.pop()
    for index, delimiter in delimited:
        _delimit(parts, index, delimiter, bool(within))
    return "".join(parts)


def _bare_link(url: str) -> str:
    return f"<{url}>" if _PLAIN_URL.fullmatch(url) else f"[]({write_url(url)})"


def _kept_apart(before: str, after: str) -> str:
    """`before`, changed so that it does not fuse with the link or code span after it."""
    last = before[-1]
    if after[0] == "[":
        return f"{before[:-1]}\\{last}" if last in "!^" else before
    return before + " " if last == "`" and not before.endswith("\\`") else before


def _simplified(nodes: list[Inline], within: tuple[str, ...]) -> list[Inline]:
    """The nodes with like neighbours joined, and no style or link inside its own kind."""
    simple: list[Inline] = []
    previous_type: type | None = None
    for node in nodes:
        kind = type(node)
        if kind is previous_type or not node or (within and kind is not str):
            break
        previous_type = kind
    else:
        return nodes
    pending = nodes[::-1]
    while pending:
        node = pending.pop()
        last = simple[-1] if simple else None
        if (type(node) is Styled and node.style in within) or (
            type(node) is Hyperlink and "link" in within
        ):
            pending += node.children[::-1]
        elif type(node) is str and type(last) is str:
            simple[-1] = last + node
        elif type(node) is InlineCode and type(last) is InlineCode:
            simple[-1] = InlineCode(last.code + node.code)
        elif type(node) is Styled and type(last) is Styled and node.style == last.style:
            simple[-1] = Styled(node.style, last.children + node.children)
        elif node:
            simple.append(node)
    return simple


def _code_span(code: str) -> str:
    if "`" not in code and code[:1] != " ":
        return f"`{code}`" if code else ""
    fence = "`" * (longest_backticks(code) + 1)
    return f"{fence} {code} {fence}"


def _delimit(parts: list[str], index: int, delimiter: str, is_nested: bool) -> None:
    """Put the delimiters round parts[index], where CommonMark's flanking rules let them work."""
    text = parts[index]
    before = parts[index - 1][-1] if index else " "
    after = parts[index + 1][0] if index + 1 < len(parts) else " "
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    if _is_wordlike(before) and not start:
        while start < end and _is_movable(text[start]):
            start += 1
    if _is_wordlike(after) and end == len(text):
        while start < end and _is_movable(text[end - 1]):
            end -= 1
    if start >= end:
        return
    before = text[start - 1] if start else before
    after = text[end] if end < len(text) else after
    opens = _is_wordlike(text[start]) or not _is_wordlike(before)
    closes = _is_wordlike(text[end - 1]) or not _is_wordlike(after)
    could_close_outer = not before.isspace() and (
        _is_wordlike(before) or not _is_wordlike(text[start])
    )
    if opens and closes and before != delimiter[0] and not (is_nested and could_close_outer):
        parts[index] = f"{text[:start]}{delimiter}{text[start:end]}{delimiter}{text[end:]}"


def _is_wordlike(character: str) -> bool:
    return character.isalnum() or not (
        character.isspace() or unicodedata.category(character)[0] in "PS"
    )


def _is_movable(character: str) -> bool:
    """Punctuation or space that is surely text, so that it may stand outside the delimiters."""
    return not _is_wordlike(character) and character not in "\\`*_[]()<>&~$!^"
