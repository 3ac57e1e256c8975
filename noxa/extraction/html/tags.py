"""What HTML elements mean to a reader. Choosing content and reading it must agree on this."""

from __future__ import annotations

import re
from itertools import islice

from noxa.extraction.html.parsing import Element, text_of

HEADING_TAGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

# Elements that end the run of text before them and start a new one.
BLOCK_TAGS = HEADING_TAGS | frozenset(
    """address article aside blockquote body caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form header hgroup hr legend li listing main menu nav ol p
    pre search section summary table tbody td tfoot th thead tr ul xmp""".split()
)

# Elements whose text a reader never sees as text. <source>, <track> and <embed> are not among
# them: they are empty, but libxml2 makes what follows them their content.
UNSEEN_TAGS = frozenset(
    """audio canvas datalist head iframe input link map meta noembed noframes object
    script select style svg template textarea title video""".split()
)

_SCREEN_READER_CLASSES = frozenset(
    """sr-only visually-hidden visuallyhidden screen-reader-text screen-reader-only show-for-sr
    u-visually-hidden u-sr-only element-invisible assistive-text a-offscreen""".split()
)
_HIDING_CLASSES = _SCREEN_READER_CLASSES | frozenset(
    "hidden d-none is-hidden u-hidden hide mw-editsection".split()
)
# "hidden md:block" and "d-none d-md-block" are hidden on small screens only.
_SHOWN_ON_WIDE_SCREENS = re.compile(
    r"(?:\b(?:sm|md|lg|\d?xl|tablet|desktop):!?|\bd-(?:sm|md|lg|x?xl)-)"
    r"(?:block|flex|inline|grid|table|contents|not-sr-only)"
)
_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)")
_FOLDED_NAME = re.compile(
    r"accordion|collaps|expand(?:er|able)|(?<![a-z])(?:faq|answer|spoiler|(?:read|show)-?more"
    r"|tabs?[-_]*(?:pane|content|item|body)|(?:toggle|callout|admonition|details)[-_]*content)"
)
_NOT_CONTENT_NAME = re.compile(
    r"nav|menu|modal|dropdown|(?<![a-z])form(?!at)|cart|search|drawer|overlay|popup|dialog|cookie"
    r"|consent|privacy|lightbox"
)
_MAX_NAMES_LENGTH = 400
_MIN_CATALOGUE_ITEMS = 4
_MAX_QUESTION_LENGTH = 200
_MIN_ANSWER_LENGTH = 40
_MIN_SECTION_LENGTH = 300
_PARAGRAPHS_TRIED = 30
_PRICE = re.compile(r"[$€£¥₹]\s?\d|\d\s?€")
_MAX_SCRIPT_NOTICE_LENGTH = 500
_SCRIPT_NOTICE = re.compile(r"java\s?script|\bJS\b", re.I)


def is_hidden(element: Element) -> bool:
    """Whether the element's own markup keeps it from a reader. It is then no block boundary.

    What one click unfolds (a tab, an accordion) counts as shown. So does `aria-hidden`, which
    hides from screen readers only, and `<noscript>`, unless it only asks for JavaScript.
    """
    for name, value in element.items():
        if name == "class":
            hides = class_hides(value)
        elif name == "style":
            hides = style_hides(value)
        else:
            hides = name == "hidden" and value != "until-found"
        if hides:
            return not _unfolds(element)
    if element.tag == "dialog":
        return element.get("open") is None
    return element.tag == "noscript" and asks_for_scripts(element)


def class_hides(classes: str) -> bool:
    if _HIDING_CLASSES.isdisjoint(classes.split()):
        return False
    return _SHOWN_ON_WIDE_SCREENS.search(classes) is None


def style_hides(style: str) -> bool:
    style = style.lower()
    return ("none" in style or "hidden" in style) and _HIDING_STYLE.search(style) is not None


def is_for_screen_readers(element: Element) -> bool:
    return not _SCREEN_READER_CLASSES.isdisjoint(element.get("class", "").split())


def asks_for_scripts(noscript: Element) -> bool:
    text = " ".join(text_of(noscript).split())
    return len(text) < _MAX_SCRIPT_NOTICE_LENGTH and _SCRIPT_NOTICE.search(text) is not None


def _unfolds(element: Element) -> bool:
    # Pages hide the whole body until their scripts have run.
    tag = element.tag
    if tag in ("html", "body", "main") or element.get("role") in ("tabpanel", "region"):
        return True
    if tag not in BLOCK_TAGS or is_for_screen_readers(element):
        return False
    if not len(element) and not element.text:
        return False
    names = " ".join(
        [v for k, v in element.items() if k in ("class", "id", "role") or k.startswith("data-")]
    )[:_MAX_NAMES_LENGTH].lower()
    if _NOT_CONTENT_NAME.search(names):
        return False
    if _FOLDED_NAME.search(names):
        return True
    text = text_of(element).strip()
    return (
        (len(text) > _MIN_ANSWER_LENGTH and _is_answer(element))
        or (len(text) >= _MIN_SECTION_LENGTH and _is_section(element))
        or _is_catalogue(element, text)
    )


def _is_answer(element: Element) -> bool:
    """Text under a question, which a click on the question shows."""
    question, parent = element.getprevious(), element.getparent()
    if question is None and parent is not None:
        question = parent.getprevious()
    asked = "" if question is None else text_of(question).strip(" \n\t+")
    if len(asked) > _MAX_QUESTION_LENGTH or not asked.endswith(("?", "？", "؟")):
        return False
    return element.find(".//input") is None


def _is_section(element: Element) -> bool:
    """A part of the page that waits for its script. A lone hidden paragraph is no such part."""
    parts = list(islice(element.iter("p", "h1", "h2", "h3", "h4"), _PARAGRAPHS_TRIED))
    if any(part.tag == "h1" for part in parts):
        return True
    if len(parts) < 2 or sum(len(text_of(part)) for part in parts) < _MIN_SECTION_LENGTH:
        return False
    return element.find(".//input") is None


def _is_catalogue(element: Element, text: str) -> bool:
    """Shops hide their grid of goods until a script has sorted or filtered it."""
    images = list(islice(element.iter("img"), _MIN_CATALOGUE_ITEMS))
    if len(images) < _MIN_CATALOGUE_ITEMS:
        return False
    return len(_PRICE.findall(text)) >= _MIN_CATALOGUE_ITEMS
