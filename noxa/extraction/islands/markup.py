"""Build the HTML that stands for a page's data."""

from __future__ import annotations

import re
from html import escape

_BLOCK_TAG = re.compile(r"</(?:p|div|h[1-6]|li|td|pre|blockquote|section)>", re.I)
_INLINE_TAG = re.compile(r"</(?:a|b|i|em|strong|span)>|<br ?/?>", re.I)
_MARKDOWN = re.compile(r"^(?:#{1,6} |```|[-*] .*\n[-*] )|\]\((?:https?:)?/|\*\*\w[^*\n]*\*\*", re.M)


def tag(name: str, inner: str = "", **attributes: object) -> str:
    """An element around HTML. Attributes whose value is not text are left out."""
    written = "".join(
        f' {key}="{escape(value)}"' for key, value in attributes.items() if isinstance(value, str)
    )
    if name in ("br", "hr", "img"):
        return f"<{name}{written}>"
    return f"<{name}{written}>{inner}</{name}>"


def inline_text(text: object) -> str:
    return escape(text, quote=False).replace("\n", "<br>") if isinstance(text, str) else ""


def is_html(text: str) -> bool:
    return bool(_BLOCK_TAG.search(text) or _INLINE_TAG.search(text))


def blocks_of(text: str) -> str:
    """A field of HTML, markdown or plain text, as HTML blocks."""
    if _BLOCK_TAG.search(text) and "```" not in text:
        return tag("div", text)
    if _MARKDOWN.search(text):
        from noxa.extraction.render.commonmark import to_html

        return to_html(text)
    if _INLINE_TAG.search(text):
        return tag("p", text)
    return "".join(tag("p", inline_text(line)) for line in text.split("\n") if line.strip())
