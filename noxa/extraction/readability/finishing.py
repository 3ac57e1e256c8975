"""Make the article stand alone: absolute links, no needless wrappers, no classes."""

from __future__ import annotations

import re
from html import escape

from noxa.extraction.html.parsing import Element
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.readability.options import Options
from noxa.extraction.readability.tree import DISCARDED, Emptiness, only_child, replace, sweep

PAGE_CLASS = "page"

_MEDIA_TAGS = ("audio", "figure", "img", "picture", "source", "video")
_WRAPPER_TAGS = ("div", "section")
_SOURCE_IN_SET = re.compile(r"(\S+)((?:\s+[\d.]+[xw])?\s*(?:,|$))|\S+")
_VOID_TAGS = frozenset(
    "area base br col embed hr img input link meta param source track wbr".split()
)


def finish(article: Element, resolver: UrlResolver, url: str | None, options: Options) -> None:
    _resolve_urls(article, resolver, keep_fragments=resolver.base == url)
    _merge_wrappers(article)
    if not options.keep_classes:
        _strip_classes(article, {PAGE_CLASS, *options.classes_to_preserve})


def _resolve_urls(article: Element, resolver: UrlResolver, keep_fragments: bool) -> None:
    def absolute(href: str) -> str:
        return href if keep_fragments and href.startswith("#") else resolver.resolve(href) or href

    def absolute_in_set(match: re.Match[str]) -> str:
        return absolute(match[1]) + match[2] if match[1] else match[0]

    for link in article.iter("a"):
        if not (href := link.get("href")):
            continue
        if href.startswith("javascript:"):
            link.attrib.clear()
            link.tag = "span"
            if link.text and not len(link):
                link.tag, link.tail = DISCARDED, link.text + (link.tail or "")
        else:
            link.set("href", absolute(href))
    sweep(article)
    for media in article.iter(*_MEDIA_TAGS):
        for name in ("src", "poster"):
            if source := media.get(name):
                media.set(name, absolute(source))
        if sources := media.get("srcset"):
            media.set("srcset", _SOURCE_IN_SET.sub(absolute_in_set, sources))


def _merge_wrappers(article: Element) -> None:
    emptiness = Emptiness()
    for wrapper in list(article.iterdescendants(*_WRAPPER_TAGS)):
        if wrapper.get("id", "").startswith("readability"):
            continue
        if emptiness.is_empty(wrapper):
            wrapper.tag = DISCARDED
        elif (child := only_child(wrapper, *_WRAPPER_TAGS)) is not None:
            child.attrib.update([item for item in wrapper.items() if "{" not in item[0]])
            replace(wrapper, child)
    sweep(article)


def _strip_classes(article: Element, preserved: set[str]) -> None:
    for element in article.iter():
        if (classes := element.get("class")) is None:
            continue
        if kept := [name for name in classes.split() if name in preserved]:
            element.set("class", " ".join(kept))
        else:
            del element.attrib["class"]


def inner_html(element: Element) -> str:
    """libxml2's own writer would percent-encode links and close void elements that it predates."""
    parts = [escape(element.text or "", quote=False)]
    pending: list[Element | str] = list(reversed(element))
    while pending:
        if isinstance(current := pending.pop(), str):
            parts.append(current)
            continue
        tag, text, tail = str(current.tag), current.text, current.tail
        attributes = "".join([f' {name}="{_quoted(value)}"' for name, value in current.items()])
        parts.append(f"<{tag}{attributes}>")
        if text:
            parts.append(text if tag == "iframe" else escape(text, quote=False))
        closing = "" if tag in _VOID_TAGS else f"</{tag}>"
        pending.append(closing + escape(tail, quote=False) if tail else closing)
        pending += current[::-1]
    return "".join(parts)


def _quoted(value: str) -> str:
    return escape(value, quote=False).replace('"', "&quot;")
