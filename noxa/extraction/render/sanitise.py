"""Markdown that noxa did not write whole, made safe to render: no raw HTML, no link to a script."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Callable
from html import unescape

from noxa.core.patterns import lazy_pattern

# The start of an address, in which markdown would undo backslashes and entities.
_SCHEME = r"(?=[jvdf&\\])(?:[a-z\t\\]|&\#?\w+;)++:?(?:image/\w+)?"
# The "<" of anything but a web or mail address, or the "](" or "]:" before an address.
_SUSPECT = lazy_pattern(
    rf"""[<\]](?i:
        (?<=<)(?=[a-z/!?])(?!(?:https?|ftp|mailto):[^\s<>`|]*>|[\w.+-]+@[\w.-]+>)
      | (?<=\])[(:](?=[\s>]*+<?\s*+(?P<address>{_SCHEME}))
    )""",
    re.VERBOSE,
)
_SCRIPT_SCHEME = lazy_pattern(
    r"(?:javascript|vbscript|file):|data:(?!image/(?:avif|gif|jpe?g|png|webp)\b)", re.I
)
_IGNORED_IN_SCHEME = lazy_pattern(r"[\x00-\x20\\]+")
# Alone on its line even such a tag would open an HTML block, where no escape works.
_PLAIN_TAG = lazy_pattern(r"<br ?/?>|</?(?:b|i|em|strong|kbd|sub|sup)>")
_LINE_END = lazy_pattern(r"\s*?(?:\n|\Z)")
_BEFORE_FIRST_TAG = lazy_pattern(r"^(?:[ \t>+*-]|\d{1,9}[.)]|\[\^[^\]\n]*\]:)*+(?=<)", re.M)

# Extracted text never holds these two non-characters.
_MARK = "\ufffe{}\uffff"
_MARKED = lazy_pattern("\ufffe(\\d+)\uffff")
_CODE = lazy_pattern(r"(?P<block><pre>)?<code[^>]*>(?P<code>[^<]*)")
_ESCAPE_OR_SPAN = lazy_pattern(r"\\.|(`++)(?:.{1,2000}?(?<!`)\1(?!`))?")
_FENCE = lazy_pattern(r"^ {0,3}(`{3,}|~{3,})", re.M)


def sanitise_markdown(text: str, *, keeps_plain_tags: bool) -> str:
    """The text with a backslash before each tag and link to a script, except in code.

    Plain tags are those, such as `<br>` and `<sup>`, that have no attributes and only set type.
    """
    suspects = filter(_is_live, _SUSPECT.finditer(text))
    offsets = [at for match in suspects if not _is_escaped(text, at := match.end() - 1)]
    if not offsets:
        return text
    if keeps_plain_tags:
        line_starts = {match.end() for match in _BEFORE_FIRST_TAG.finditer(text)}
        offsets = [at for at in offsets if not _is_plain_tag(text, at, line_starts)]
    in_code = _in_code(text, offsets)
    return _inserted(text, [at for at in offsets if at not in in_code], lambda _: "\\")


def sanitise_json(text: str) -> str:
    """JSON of the same value, in which a markdown renderer finds no tag and no link to a script."""

    def escaped(match: re.Match[str]) -> str:
        return f"{match[0][:-1]}\\u{ord(match[0][-1]):04x}" if _is_live(match) else match[0]

    return _SUSPECT.sub(escaped, text)


def reads_as_script_address(markdown: str) -> bool:
    """Whether the text, taken for the address of a link, would run or open something."""
    match = _SUSPECT.match(f"]:{markdown}")
    return match is not None and _is_live(match)


def with_fence_closed(text: str) -> str:
    """A fence left open would turn the code of whatever follows the text into live markup."""
    from noxa.extraction.render.commonmark import to_html

    def ends_in_code(markdown: str) -> bool:
        return not to_html(f"{markdown}\n\n# end").endswith("</h1>\n")

    if ("```" in text or "~~~" in text) and ends_in_code(text):
        ended = text.removesuffix("\n")
        for fence in {fence[0]: fence for fence in sorted(_FENCE.findall(text), key=len)}.values():
            if not ends_in_code(closed := f"{ended}\n{fence}\n"):
                return closed
    return text


def _is_live(suspect: re.Match[str]) -> bool:
    if (address := suspect["address"]) is None:
        return True
    return _SCRIPT_SCHEME.match(_IGNORED_IN_SCHEME.sub("", unescape(address))) is not None


def _is_escaped(text: str, offset: int) -> bool:
    start = offset
    while start and text[start - 1] == "\\":
        start -= 1
    return (offset - start) % 2 == 1


def _is_plain_tag(text: str, offset: int, line_starts: set[int]) -> bool:
    tag = _PLAIN_TAG.match(text, offset)
    return tag is not None and not (offset in line_starts and _LINE_END.match(text, tag.end()))


def _in_code(text: str, offsets: list[int]) -> set[int]:
    """The offsets that lie in code, whichever of the usual extensions a renderer has."""
    if not offsets or not any(sign in text for sign in ("`", "~~~", "    ", "\t")):
        return set()
    from noxa.extraction.render.commonmark import in_each_dialect

    # Parsers disagree on where a paragraph ends, and so on code spans of several lines.
    in_spans = {
        at
        for span in _ESCAPE_OR_SPAN.finditer(text)
        for at in offsets[bisect(offsets, span.start()) : bisect(offsets, span.end() - 1)]
    }
    in_code = set(offsets)
    for html in in_each_dialect(_inserted(text, offsets, lambda at: _MARK.format(at) + "\\")):
        in_code &= {
            at
            for match in _CODE.finditer(html)
            for at in map(int, _MARKED.findall(match["code"]))
            if match["block"] or at in in_spans
        }
    return in_code


def _inserted(text: str, offsets: list[int], insertion: Callable[[int], str]) -> str:
    starts = [0, *offsets]
    parts = [text[start:at] + insertion(at) for start, at in zip(starts, offsets, strict=False)]
    return "".join([*parts, text[starts[-1] :]])
