"""Images: the real address behind lazy loading and `srcset`, each picture once."""

from __future__ import annotations

import re
from collections.abc import Iterator

from noxa.core.patterns import lazy_pattern
from noxa.core.text import one_line
from noxa.extraction.html.parsing import Element
from noxa.extraction.html.urls import is_safe
from noxa.extraction.nodes import Hyperlink, Inline, Paragraph, Picture
from noxa.extraction.structure.maths import add_formula, pictured_tex
from noxa.extraction.structure.walker import Walker

_SOURCES = (
    "data-srcset data-lazy-srcset data-src data-lazy-src data-original data-lazy srcset src".split()
)
_IMAGE_FILE = lazy_pattern(r"[^\s{]*\.(?:jpe?g|png|gif|webp|avif|svg)(?:[?#]\S*)?", re.I)
_PLACEHOLDER_NAME = lazy_pattern(r"\b(?:blank|spacer|pixel|transparent|placeholder|lazy\w*|1x1)$")
# A URL may hold commas, so a candidate ends only at a comma after whitespace or before it.
_CANDIDATE = lazy_pattern(r"[ ,]*([^ ]*[^ ,])(?:,+(?= |$)| (\d+(?:\.\d+)?)?[^,]*|$)")
_SIZE_SUFFIX = lazy_pattern(r"(?:[-_@](?:\d+x\d*|large|medium|small|thumb|scaled))?\.\w{3,4}$")
_EMOJI_CLASS = lazy_pattern(r"emoji|emoticon|smil(?:ie|ey)")
_PIXEL_SIZES = frozenset({"0", "1", "0px", "1px"})


def read_image(walker: Walker, element: Element) -> None:
    if walker.skipping or _is_pixel(attributes := dict(element.items())):
        return
    alt = one_line(attributes.get("alt", ""))
    classes = attributes.get("class", "")
    if alt and _EMOJI_CLASS.search(classes):
        walker.line.append(alt)
    elif tex := pictured_tex(attributes.get("src", ""), alt, classes):
        add_formula(walker, element, tex, is_display=tex.startswith("\\begin"))
    elif url := _address(walker, element, attributes):
        picture = Picture(url, alt)
        if not _repeats_last(walker, element, picture):
            walker.line.append(picture)
            # In plain text the words on its two sides would fuse.
            if (element.tail or "")[:1].isupper():
                walker.line.append(" ")


def _is_pixel(attributes: dict[str, str]) -> bool:
    """Next.js also writes a size of zero, on real images that stretch."""
    sizes = (attributes.get("width"), attributes.get("height"))
    return "srcset" not in attributes and not _PIXEL_SIZES.isdisjoint(sizes)


def _sources(image: Element, attributes: dict[str, str]) -> Iterator[str]:
    """Every address that the image may have, the likeliest first."""
    for name in filter(attributes.__contains__, _SOURCES):
        if value := attributes[name]:
            yield _largest(value) if name.endswith("srcset") else value
    parent = image.getparent()
    picture = next(image.iterancestors("picture"), parent)
    for source in (
        picture.iter("source") if picture is not None and picture.tag == "picture" else ()
    ):
        yield _largest(source.get("data-srcset") or source.get("srcset", ""))
    for name, value in attributes.items():
        if name.startswith("data-") and _IMAGE_FILE.fullmatch(value):
            yield value


def _largest(srcset: str) -> str:
    candidates: list[tuple[str, str]] = _CANDIDATE.findall(" ".join(srcset.split()))
    return max(candidates, key=lambda found: float(found[1] or 1), default=("", ""))[0]


def _address(walker: Walker, image: Element, attributes: dict[str, str]) -> str | None:
    for source in map(str.strip, _sources(image, attributes)):
        url = None if _is_placeholder(source) else walker.resolver.resolve(source)
        if url and is_safe(url):
            return url
    return None


def _is_placeholder(source: str) -> bool:
    if source.endswith((".gif", ".png", ".svg")) and _PLACEHOLDER_NAME.search(source[-24:-4]):
        return True
    return source in ("", "#", "true", "false") or source.startswith("data:")


def _repeats_last(walker: Walker, image: Element, picture: Picture) -> bool:
    """A fallback, a lightbox's copy or another size of the picture just before it."""
    last = _last_node(walker)
    if type(last) is Hyperlink and last.children:
        last = last.children[-1]
    if type(last) is not Picture:
        return False
    parent = image.getparent()
    if parent is not None and parent.tag == "noscript" and last.alt == picture.alt:
        previous = parent.getprevious()
        if previous is not None and previous.tag == "img" and "data-src" in previous.attrib:
            return True
    # A row of stars or ticks repeats one small file on purpose.
    is_icon_row = (
        last == picture and (previous := image.getprevious()) is not None and previous.tag == "img"
    )
    return not is_icon_row and _stem(last.src) == _stem(picture.src)


def _last_node(walker: Walker) -> Inline | None:
    for piece in reversed(walker.line):
        if type(piece) is not str or not piece.isspace():
            return piece
    if walker.blocks and type(block := walker.blocks[-1]) is Paragraph:
        return block.children[-1]
    return None


def _stem(url: str) -> str:
    path = url.partition("?")[0]
    is_file = path[-5:].lower().endswith((".jpg", ".jpeg", ".png", ".webp", ".avif", ".gif"))
    return path[:-24] + _SIZE_SUFFIX.sub("", path[-24:]) if is_file else url
