"""Blocks as clean HTML. It is written anew, so nothing of the page's own markup survives."""

from __future__ import annotations

from html import escape

from noxa.extraction.html.urls import is_safe
from noxa.extraction.nodes import (
    Block,
    Checkbox,
    Code,
    Footnote,
    FootnoteReference,
    Heading,
    Hyperlink,
    Inline,
    InlineCode,
    InlineMath,
    ItemList,
    LineBreak,
    Math,
    PageStart,
    Paragraph,
    Picture,
    Quote,
    Rule,
    Styled,
    Table,
    Verbatim,
)

_STYLE_TAGS = {
    "emphasis": "em",
    "strong": "strong",
    "strike": "del",
    "superscript": "sup",
    "subscript": "sub",
}


def write_html(blocks: list[Block]) -> str:
    return "\n".join([html for block in blocks if (html := _block(block))])


def _block(block: Block) -> str:
    match block:
        case Paragraph():
            return f"<p>{_line(block.children)}</p>"
        case Heading():
            tag = f"h{min(max(block.level, 1), 6)}"
            return f"<{tag}{_attribute('id', block.anchor)}>{_line(block.children)}</{tag}>"
        case Code():
            language = _attribute("class", block.language and f"language-{block.language}")
            return f"<pre><code{language}>{_text(block.code)}</code></pre>"
        case Math():
            return f'<div class="math">\\[{_text(block.tex)}\\]</div>'
        case ItemList():
            return _list(block)
        case Quote():
            kind = _attribute("class", block.callout)
            return f"<blockquote{kind}>\n{write_html(block.blocks)}\n</blockquote>"
        case Table():
            return _table(block)
        case Footnote():
            label = escape(block.label)
            note = write_html(block.blocks)
            return f'<aside class="footnote" id="fn-{label}"><sup>{label}</sup>\n{note}\n</aside>'
        case Rule():
            return "<hr>"
        case Verbatim():
            if block.blocks or block.heading:
                return write_html(block.blocks or [block.heading or Rule()])
            return f"<pre>{_text(text)}</pre>" if (text := block.source.strip("\r\n")) else ""
        case PageStart():
            return f"<!-- page {block.number} -->"


def _list(items: ItemList) -> str:
    tag = "ul" if items.start is None else "ol"
    start = "" if items.start in (None, 1) else f' start="{items.start}"'
    return "\n".join([f"<{tag}{start}>", *map(_item, items.items), f"</{tag}>"])


def _item(blocks: list[Block]) -> str:
    match blocks:
        case [Paragraph(children)]:
            return f"<li>{_line(children)}</li>"
    return f"<li>{write_html(blocks)}</li>"


def _table(table: Table) -> str:
    header_rows = 1 if table.has_header else 0
    head = [f"<thead>{_row(row, 'th')}</thead>" for row in table.rows[:header_rows]]
    body = [_row(row, "td") for row in table.rows[header_rows:]]
    return "\n".join(["<table>", *head, "<tbody>", *body, "</tbody>", "</table>"])


def _row(cells: list[list[Inline]], tag: str) -> str:
    return f"<tr>{''.join([f'<{tag}>{_line(cell)}</{tag}>' for cell in cells])}</tr>"


def _line(nodes: list[Inline]) -> str:
    return "".join(map(_inline, nodes))


def _inline(node: Inline) -> str:
    match node:
        case str():
            return _text(node)
        case Hyperlink():
            label = _line(node.children) or _text(node.href)
            return f'<a href="{escape(node.href)}">{label}</a>' if is_safe(node.href) else label
        case Styled():
            tag = _STYLE_TAGS[node.style]
            return f"<{tag}>{_line(node.children)}</{tag}>"
        case Picture():
            image = f'<img src="{escape(node.src)}" alt="{escape(node.alt)}">'
            return image if is_safe(node.src) else ""
        case InlineCode():
            return f"<code>{_text(node.code)}</code>"
        case InlineMath():
            return f'<span class="math">\\({_text(node.tex)}\\)</span>'
        case FootnoteReference():
            label = escape(node.label)
            return f'<sup><a href="#fn-{label}">{label}</a></sup>'
        case Checkbox():
            return "☑" if node.is_checked else "☐"
        case LineBreak():
            return "<br>"


def _text(text: str) -> str:
    return escape(text, quote=False)


def _attribute(name: str, value: str | None) -> str:
    return f' {name}="{escape(value)}"' if value else ""
