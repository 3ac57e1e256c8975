"""TeX that stands in a page's text between delimiters, waiting for a script to typeset it."""

from __future__ import annotations

import re

from noxa.core.patterns import lazy_pattern
from noxa.core.text import one_line
from noxa.extraction.html.parsing import Element
from noxa.extraction.nodes import Block, Inline, InlineMath, Math, Paragraph
from noxa.extraction.structure.line import tidy

_DELIMITED = lazy_pattern(
    r"\\\((?P<inline>.{1,2000}?)\\\)|\\\[(.{1,4000}?)\\\]|\$\$([^$]{1,4000})\$\$"
    r"|(\\begin\{(?P<name>[a-z]+\*?)\}.{1,4000}?\\end\{(?P=name)\})"
    r"|(?<![\\\w])\$(?P<dollar>[^\s$](?:[^$]{0,300}[^\s$\\])?)\$(?!\d)",
    re.S,
)
_CLOSING_DOLLAR = lazy_pattern(r"\$(?:\$|(?<=\S\$)(?!\d))")
_COMMENT = lazy_pattern(r"(?<!\\)%[^\n]{0,200}\n")
_STYLE_WRAPPER = lazy_pattern(r"\{\\(?:display|text)style\s(.*)\}", re.S)


def may_hold_formula(text: str) -> bool:
    """A quick test that rules out prices, so that shops' scripts need no searching."""
    return "\\" in text or _CLOSING_DOLLAR.search(text) is not None


def typesets_text(root: Element) -> bool:
    sources = "".join([script.get("src", "") for script in root.iter("script")]).lower()
    return "mathjax" in sources or "katex" in sources


def delimited_tex(text: str) -> str | None:
    """The TeX of a text that is one formula in its delimiters."""
    match = _DELIMITED.fullmatch(text.strip())
    return _tex_in(match) if match else None


def split_at_formulas(nodes: list[Inline]) -> list[Block]:
    blocks: list[Block] = []
    line: list[Inline] = []
    for node in nodes:
        if type(node) is not str:
            line.append(node)
            continue
        position = 0
        for match in _DELIMITED.finditer(node):
            line.append(node[position : match.start()])
            position = match.end()
            if match["inline"] or match["dollar"]:
                line.append(InlineMath(_tex_in(match)))
            else:
                blocks += [*_paragraph(line), Math(_tex_in(match))]
                line = []
        line.append(node[position:])
    return blocks + _paragraph(line)


def cleaned_tex(tex: str) -> str:
    """One line of TeX, and so without comments, which would swallow the rest of it."""
    tex = one_line(_COMMENT.sub(" ", tex))
    return match[1].strip() if (match := _STYLE_WRAPPER.fullmatch(tex)) else tex


def _paragraph(pieces: list[Inline]) -> list[Block]:
    return [Paragraph(nodes)] if (nodes := tidy(pieces)[1]) else []


def _tex_in(match: re.Match[str]) -> str:
    return cleaned_tex(next(filter(None, match.groups())))
