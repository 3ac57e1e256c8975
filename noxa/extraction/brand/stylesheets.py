"""A page's stylesheets, and their rules that hold on a wide screen in light mode."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import tinycss2

from noxa.core.source import Source
from noxa.core.urls import WEB_SCHEMES
from noxa.extraction.documents.decoding import decode_text
from noxa.extraction.html.parsing import Element
from noxa.extraction.html.urls import UrlResolver

Tokens = list[Any]

_MAX_IMPORT_DEPTH = 4
_MAX_NESTING = 12
_SCREEN_WIDTH = 1280
_OTHER_MEDIUM = re.compile(
    r"\b(?:print|speech)\b|scheme\s*:\s*dark|forced-colors\s*:\s*active|contrast\s*:|-ms-high"
    r"|orientation\s*:\s*portrait|hover\s*:\s*none|pointer\s*:\s*coarse"
)
_WIDTH = re.compile(
    r"\(\s*(?:(min|max)-(?:device-)?width\s*:|width\s*([<>])=?)\s*(\d+(?:\.\d+)?)(r?em|px)"
)
_GROUPS = frozenset(("media", "supports", "layer", "container", "scope"))


class Stylesheet(NamedTuple):
    text: str
    # What its own addresses are relative to.
    url: str | None


class Rule(NamedTuple):
    selector: str
    content: Tokens
    is_layered: bool
    url: str | None


class Stylesheets:
    """In the order of the cascade. Making the list shows which are still to be fetched."""

    def __init__(self, root: Element, resolver: UrlResolver, fetched: dict[str, Source]) -> None:
        self._fetched = fetched
        self._seen: set[str] = set()
        self.sheets: list[Stylesheet] = []
        self.missing: list[str] = []
        for element in root.iter("style", "link"):
            # Pages that load a sheet late call it "print" until it has come.
            if not (element.get("onload") or holds(element.get("media", ""))):
                continue
            if element.tag == "style":
                self._add(Stylesheet(element.text or "", resolver.base), 0)
            elif _is_stylesheet(element):
                self._follow(resolver.resolve(element.get("href", "")), 0)

    @property
    def urls(self) -> list[str]:
        return sorted(self._seen)

    def rules(self) -> Iterator[Rule]:
        for sheet in self.sheets:
            nodes = tinycss2.parse_stylesheet(sheet.text, skip_comments=True, skip_whitespace=True)
            yield from _rules(nodes, Rule("", [], is_layered=False, url=sheet.url), 0)

    def _follow(self, url: str | None, depth: int) -> None:
        if not url or not url.startswith(WEB_SCHEMES) or url in self._seen:
            return
        self._seen.add(url)
        if (source := self._fetched.get(url)) is None:
            self.missing.append(url)
        else:
            self._add(Stylesheet(_decoded(source), url), depth)

    def _add(self, sheet: Stylesheet, depth: int) -> None:
        if depth < _MAX_IMPORT_DEPTH:
            for address in _imports(sheet.text):
                self._follow(UrlResolver(sheet.url).resolve(address), depth + 1)
        self.sheets.append(sheet)


def css_text(tokens: Tokens) -> str:
    """Empty for brackets that nest too deeply to be written out."""
    try:
        return str(tinycss2.serialize(tokens)).strip()
    except RecursionError:
        return ""


def holds(media: str) -> bool:
    return any(map(_query_holds, media.lower().split(",")))


def address_in(token: Any) -> str | None:
    """What `url(a)` or `url("a")` points to."""
    if token.type == "function" and token.lower_name == "url":
        return next((part.value for part in token.arguments if part.type == "string"), None)
    return token.value if token.type == "url" else None


def _query_holds(query: str) -> bool:
    result = _OTHER_MEDIUM.search(query) is None
    for bound, sign, amount, unit in _WIDTH.findall(query):
        width = float(amount) * (1 if unit == "px" else 16)
        result &= (
            width <= _SCREEN_WIDTH if bound == "min" or sign == ">" else width >= _SCREEN_WIDTH
        )
    return result != query.lstrip().startswith("not ")


def _is_stylesheet(link: Element) -> bool:
    relations = link.get("rel", "").lower().split()
    if "alternate" in relations or link.get("disabled") is not None or not link.get("href"):
        return False
    return "stylesheet" in relations or ("preload" in relations and link.get("as") == "style")


def _decoded(source: Source) -> str:
    text = decode_text(source.body, source.content_type)
    # A missing file is often answered with a page.
    return "" if text.lstrip().startswith("<") else text


def _imports(text: str) -> Iterator[str]:
    # Imports stand first, so the bulk of the sheet need not be parsed for them.
    last = text.rfind("@import")
    nodes = (
        tinycss2.parse_stylesheet(text[: last + 4096], skip_comments=True, skip_whitespace=True)
        if last >= 0
        else ()
    )
    for node in nodes:
        if node.type == "at-rule" and node.lower_at_keyword == "import":
            parts = [token for token in node.prelude if token.type != "whitespace"]
            if parts and holds(" ".join(css_text([token]) for token in parts[1:])):
                address = parts[0].value if parts[0].type == "string" else address_in(parts[0])
                yield from [address] if address else ()


def _rules(nodes: Tokens, outer: Rule, depth: int) -> Iterator[Rule]:
    for node in nodes if depth < _MAX_NESTING else ():
        if node.type == "qualified-rule":
            selector = _nested(css_text(node.prelude), outer.selector)
            rule = outer._replace(selector=selector, content=node.content)
        elif node.type == "at-rule" and node.content and _applies(node):
            is_layered = outer.is_layered or node.lower_at_keyword == "layer"
            rule = outer._replace(content=node.content, is_layered=is_layered)
        else:
            continue
        if rule.selector:
            yield rule
        if any(token.type == "{} block" for token in node.content):
            parse = tinycss2.parse_blocks_contents if rule.selector else tinycss2.parse_rule_list
            yield from _rules(
                parse(node.content, skip_comments=True, skip_whitespace=True), rule, depth + 1
            )


def _applies(group: Any) -> bool:
    if group.lower_at_keyword not in _GROUPS:
        return False
    condition = css_text([token for token in group.prelude if token.type != "error"])
    if group.lower_at_keyword == "supports":
        return not condition.lstrip().startswith("not")
    return group.lower_at_keyword != "media" or holds(condition)


def _nested(selector: str, outer: str) -> str:
    if not outer:
        return selector
    if len(outer) * selector.count("&") > 10_000:
        return ":not(*)"
    outer = f":is({outer})" if "," in outer else outer
    parts = selector.split(",") if "(" not in selector else [selector]
    return ",".join(p.replace("&", outer) if "&" in p else f"{outer} {p}" for p in parts)
