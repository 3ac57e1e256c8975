"""Code, exactly as written: what highlighters add to it is taken away again."""

from __future__ import annotations

import re
from functools import lru_cache

from noxa.core.patterns import lazy_pattern
from noxa.core.text import one_line, without_controls
from noxa.extraction.html.parsing import Element, restore_rows, text_of
from noxa.extraction.html.tags import BLOCK_TAGS, UNSEEN_TAGS, class_hides, is_hidden
from noxa.extraction.html.urls import is_safe
from noxa.extraction.nodes import Code, Hyperlink, InlineCode, Paragraph
from noxa.extraction.structure.languages import language_of
from noxa.extraction.structure.walker import Handler, Walker

# Editors and highlighters that set code in tables or divs, without one <pre> round it.
CODE_CLASSES = frozenset(
    """CodeMirror-code cm-content js-file-line-container hljs-ln crayon-table syntaxhighlighter
    urvanov-syntax-highlighter-table w3-code""".split()
)
_ORNAMENT_CLASS = lazy_pattern(
    r"(?:^|[\s_-])(?:line-?(?:nos?|num|number)|ln|lnt|lnr|gutter|nums|blob-num|hljs-ln-numbers"
    r"|line-numbers-rows|copy|copybutton|copybtn|clipboard|toolbar|select-none|hover-info"
    r"|hover-container|twoslash-popup-container|code-annotation-anchor)(?:[\s_]|$|-(?:btn|button|wrapper))",
    re.I,
)
_ORNAMENT_TEXT = lazy_pattern(r"(?:\d[\d .:|]*)?|[$#%❯>]|>>>|C(?:opy|OPY)(?: [\w ]+)?")
_LINE_CLASS = lazy_pattern(r"(?:^|\s)(?:(?:code|token|ec|cm|highlight)[-_]+)?line(?:\s|$)")
_UNSELECTABLE = lazy_pattern(r"user-select\s*:\s*none")
_LINE_STYLE = lazy_pattern(r"display\s*:\s*(?:flex|block|table-row)")
_NOT_TEXT_TAGS = (UNSEEN_TAGS - {"textarea"}) | {"button", "noscript"}
_STRUCTURE_TAGS = BLOCK_TAGS | _NOT_TEXT_TAGS | {"br"}
_BLANK_LINES = lazy_pattern(r"(?:[ \t]*\n)+")


def read_preformatted(walker: Walker, element: Element) -> None:
    source = _source(element)
    code = Code(source, language_of(element)) if source else None
    walker.replace(element, code)
    # A bar above the code often repeats its language.
    match walker.blocks[-2:]:
        case [Paragraph([str(label)]), last] if code and last is code:
            if label.lower().removesuffix("copy").strip() in ("", code.language):
                walker.discard([walker.blocks.pop(-2)])


def read_code(walker: Walker, element: Element) -> None:
    """A `<code>` outside any `<pre>`: nearly always a few words within a line."""
    parts = len(element)
    if not parts:
        source = element.text or ""
        if source and " " not in source and source.isprintable():
            return walker.line.append(InlineCode(source))
    elif _is_plain(element):
        source = text_of(element)
    elif element.find(".//pre") is None:
        source = _Transcript(element).text()
    else:
        return walker.children(element)
    if "\n" in source and _is_block(element):
        return read_preformatted(walker, element)
    if not (code := one_line(source)):
        return walker.line.append(" ") if source else None
    url = _link_round_all(walker, element, code) if parts == 1 else None
    node = Hyperlink(url, [InlineCode(code)]) if url else InlineCode(code)
    return walker.add(node, source)


def block_code_role(element: Element) -> Handler | None:
    is_bare_code = element.tag == "code" and next(element.iter("pre"), None) is None
    return read_preformatted if is_bare_code else None


def _is_block(code: Element) -> bool:
    """Code of several lines, with no prose on either side."""
    if next(code.iter("br", "div"), None) is not None:
        return "\n" in _source(code)
    previous, parent = code.getprevious(), code.getparent()
    before = previous.tail if previous is not None else None if parent is None else parent.text
    stands_alone = not (before or "").strip() and not (code.tail or "").strip()
    is_set_apart = previous is None or previous.tag in BLOCK_TAGS
    in_prose = parent is not None and parent.tag not in (
        "div",
        "figure",
        "section",
        "article",
        "body",
    )
    return stands_alone and is_set_apart and not in_prose and "\n" in _source(code)


def _link_round_all(walker: Walker, element: Element, code: str) -> str | None:
    link = element[0]
    href = link.get("href") if link.tag == "a" and "link" not in walker.wrappers else None
    url = walker.resolver.resolve(href) if href and one_line(text_of(link)) == code else None
    return url if url and is_safe(url) else None


def _source(element: Element) -> str:
    if _is_plain(element):
        text = text_of(element)
    else:
        restore_rows(element)
        text = _Transcript(element).text()
    if not text.replace("\n", "").isprintable():
        text = without_controls(text).replace("\xa0", " ").replace("\u200b", "")
    last_line_end = text.find("\n", len(text.rstrip()))
    text = text[:last_line_end] if last_line_end >= 0 else text
    blank = _BLANK_LINES.match(text)
    return "" if text.isspace() else text[blank.end() :] if blank else text


def _is_plain(element: Element) -> bool:
    """Whether the markup inside only colours the text, so that the text is the code."""
    for part in element.iterdescendants() if len(element) else ():
        if part.tag in _STRUCTURE_TAGS:
            return False
        for attribute in part.items():
            if _is_telling(attribute):
                return False
    return True


@lru_cache(maxsize=4096)
def _is_telling(attribute: tuple[str, str]) -> bool:
    name, value = attribute
    if name == "class":
        return bool(_is_ornament_class(value) or _LINE_CLASS.search(value) or class_hides(value))
    if name == "style":
        return "display" in value or "select" in value or "visibility" in value
    return name in ("hidden", "data-line")


@lru_cache(maxsize=4096)
def _is_ornament_class(classes: str) -> bool:
    return _ORNAMENT_CLASS.search(classes) is not None


class _Transcript:
    """The text of highlighted code, line by line, without numbers, buttons and pop-ups."""

    def __init__(self, root: Element) -> None:
        self._parts: list[str] = []
        # A line's element has ended. Its newline is added unless the source has one there.
        self._owes_newline = False
        self._numbers = _unnamed_line_numbers(root)
        self._read(root, is_preformatted=root.tag in ("pre", "code", "xmp", "listing"))

    def text(self) -> str:
        return "".join(self._parts)

    def _read(self, element: Element, is_preformatted: bool) -> None:
        # Between blocks and outside <pre>, whitespace only lays out the HTML source.
        skips_blanks = element.tag in ("table", "tbody", "tr", "ol", "ul") or (
            not is_preformatted and any(child.tag in BLOCK_TAGS for child in element)
        )
        self._add(element.text, skips_blanks)
        for child in element:
            if child.tag == "br":
                self._add("\n")
            elif not self._is_ornament(child):
                self._read_child(child, is_preformatted=is_preformatted or child.tag == "pre")
            follows_break = child.tag == "br" and not is_preformatted
            self._add(
                child.tail and child.tail.lstrip("\n") if follows_break else child.tail,
                skips_blanks,
            )

    def _read_child(self, child: Element, is_preformatted: bool) -> None:
        if not _is_line(child):
            return self._read(child, is_preformatted)
        if self._parts and not self._parts[-1].endswith("\n"):
            self._owes_newline = True
        if self._owes_newline:
            self._add("\n")
        start = len(self._parts)
        self._read(child, is_preformatted)
        self._owes_newline = len(self._parts) == start or not self._parts[-1].endswith("\n")
        return None

    def _add(self, text: str | None, skips_blanks: bool = False) -> None:
        if not text or (skips_blanks and text.isspace()):
            return
        if self._owes_newline and not text.startswith(("\n", "\r\n")):
            self._parts.append("\n")
        self._owes_newline = False
        self._parts.append(text)

    def _is_ornament(self, element: Element) -> bool:
        if element.tag in _NOT_TEXT_TAGS or element in self._numbers or is_hidden(element):
            return True
        classes = element.get("class", "")
        if not (_is_ornament_class(classes) or _UNSELECTABLE.search(element.get("style", ""))):
            return False
        if "hover" in classes or "popup" in classes or "toolbar" in classes:
            return True
        # The same names also mark code that *has* line numbers or a copy button.
        is_code = _LINE_CLASS.search(classes) or element.tag == "code"
        return not is_code and _ORNAMENT_TEXT.fullmatch(one_line(text_of(element))) is not None


def _is_line(element: Element) -> bool:
    if element.tag in BLOCK_TAGS:
        return element.tag not in ("td", "th")
    return bool(
        _LINE_CLASS.search(element.get("class", ""))
        or _LINE_STYLE.search(element.get("style", ""))
        or (element.tag == "span" and element.get("data-line") is not None)
    )


def _unnamed_line_numbers(root: Element) -> set[Element]:
    """Gutters known only by their shape: rows of two cells, the first of which count up."""
    firsts = [
        row[0]
        for row in root.iterdescendants("div", "span", "tr")
        if len(row) == 2 and _is_row(row) and (row[0].text or "").strip().isdecimal()
    ]
    numbers = [int((cell.text or "").strip()[:9]) for cell in firsts]
    counts_up = bool(numbers) and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    is_gutter = counts_up and (len(numbers) > 1 or numbers == [1])
    return set(firsts) if is_gutter else set()


def _is_row(element: Element) -> bool:
    layout = f"{element.get('class', '')} {element.get('style', '')}"
    is_laid_out = element.tag == "tr" or "flex" in layout or "table-row" in layout
    return is_laid_out and not (element.text or "").strip() and not (element[0].tail or "").strip()
