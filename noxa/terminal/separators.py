"""The lines that set pages apart in one text. No line of a page may pass for one."""

from __future__ import annotations

from noxa.core.page import Page
from noxa.core.patterns import lazy_pattern
from noxa.core.text import one_line

# What a splitter may strip, or a terminal does not show.
_INDENT = r"[\s\x00-\x1f\x7f-\x9f\u200b\ufeff]*+"
_COMMENT = lazy_pattern(rf"(?i){_INDENT}(<)!--\s*(?:source|added|changed|removed)\s*:")
_BANNER = lazy_pattern(rf"{_INDENT}(=)=>.*<==")
_LLM_HEADER = lazy_pattern(rf"{_INDENT}>\s*URL(:)")
_FRONT_MATTER = lazy_pattern(rf"{_INDENT}(---)\s*$")


def label(page: Page, format: str) -> str:
    url = one_line(page.metadata.url or page.url or "")
    if format == "text":
        return f"==> {page.change}: {url} <==" if page.change else f"==> {url} <=="
    # Nothing in the URL may end the comment.
    return f"<!-- {page.change or 'source'}: {url.replace('<', '&lt;').replace('>', '&gt;')} -->"


def with_llm_header(page: Page, text: str) -> str:
    """`text` of the llm format, with its header's URL as the only such line."""
    if page.metadata.url and text.startswith("> URL: "):
        first, newline, rest = text.partition("\n")
        return first + newline + escaped(rest, "llm")
    # A local file has no URL of its own.
    gap = "\n" if text.startswith("> ") else "\n\n"
    return f"> URL: {one_line(page.url or '')}{gap}{escaped(text, 'llm')}"


def escaped(text: str, format: str, *, front_matter: bool = False) -> str:
    """A backslash goes into each line that looks like a separator. All others stay as they are."""
    signs = [("==>", _BANNER) if format == "text" else ("<!--", _COMMENT)]
    signs += [("URL:", _LLM_HEADER)] if format == "llm" else []
    signs += [("---", _FRONT_MATTER)] if front_matter else []
    for sign, pattern in signs:
        if sign not in text:
            continue
        lines = text.splitlines(keepends=True)
        for number, line in enumerate(lines):
            if sign in line and (match := pattern.match(line)):
                neighbours = lines[number - 1 : number] + lines[number + 1 : number + 2]
                stands_alone = not "".join(neighbours).strip()
                harmless = _harmless(match[1], format, stands_alone=stands_alone)
                lines[number] = line[: match.start(1)] + harmless + line[match.end(1) :]
        text = "".join(lines)
    return text


def _harmless(mark: str, format: str, *, stands_alone: bool) -> str:
    if format == "html":
        return "&lt;"
    # Another spelling of the same horizontal rule.
    return "- - -" if mark == "---" and stands_alone else f"\\{mark}"
