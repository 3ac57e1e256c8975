"""Give lazily loaded images the sources that their scripts would have given them."""

from __future__ import annotations

import re

from lxml import etree

from noxa.extraction.html.parsing import Element
from noxa.extraction.readability.tree import DISCARDED, is_blank, replace, sweep

_SOURCE_ATTRIBUTES = frozenset({"src", "srcset", "data-src", "data-srcset"})
_EXTENSION = r"\.(?:jpe?g|png|webp)"
_NAMES_IMAGE = re.compile(_EXTENSION, re.I)
_IN_SOURCE_SET = re.compile(rf"{_EXTENSION}\s+\d")
_IN_SOURCE = re.compile(rf".{_EXTENSION}")
_INLINE_DATA = re.compile(r"data:\s*([^\s;,]+)\s*;\s*base64\s*,", re.I)
# Base64 of 100 bytes, which is too little for more than a placeholder.
_MIN_INLINE_LENGTH = 133


def use_noscript_images(root: Element) -> None:
    """Drop images with no source, and replace placeholders by the `<noscript>` image after them."""
    for img in root.iter("img"):
        has_source = not _SOURCE_ATTRIBUTES.isdisjoint(img.keys())
        if not has_source and not any(map(_NAMES_IMAGE.search, img.values())):
            img.tag = DISCARDED
    sweep(root)
    for noscript in list(root.iter("noscript")):
        placeholder = noscript.getprevious()
        if placeholder is None or (image := _lone_image(noscript)) is None:
            continue
        if (old_image := _lone_image(placeholder)) is not None:
            _keep_sources(old_image, image)
            replace(placeholder, noscript[0])


def _lone_image(element: Element) -> Element | None:
    while element.tag != "img":
        if len(element) != 1 or not is_blank(element.text) or not is_blank(element[0].tail):
            return None
        element = element[0]
    return element


def _keep_sources(old_image: Element, image: Element) -> None:
    for name, value in old_image.items():
        is_source = name in ("src", "srcset") or _NAMES_IMAGE.search(value)
        if value and is_source and "{" not in name and image.get(name) != value:
            image.set(f"data-old-{name}" if name in image.attrib else name, value)


def load_lazy_images(article: Element) -> None:
    for element in list(article.iter("img", "picture", "figure")):
        if inline := _INLINE_DATA.match(element.get("src", "")):
            if inline[1] == "image/svg+xml":
                continue
            others = (value for name, value in element.items() if name != "src")
            is_tiny = len(inline.string) - inline.end() < _MIN_INLINE_LENGTH
            if is_tiny and any(map(_NAMES_IMAGE.search, others)):
                del element.attrib["src"]
        is_loaded = element.get("src") or element.get("srcset", "") not in ("", "null")
        if not is_loaded or "lazy" in element.get("class", "").lower():
            _copy_sources(element)


def _copy_sources(element: Element) -> None:
    for name, value in element.items():
        if name in ("src", "srcset", "alt"):
            continue
        if _IN_SOURCE_SET.search(value):
            target = "srcset"
        elif len(words := value.split()) == 1 and _IN_SOURCE.search(words[0]):
            target = "src"
        else:
            continue
        if element.tag != "figure":
            element.set(target, value)
        elif next(element.iter("img", "picture"), None) is None:
            etree.SubElement(element, "img").set(target, value)
