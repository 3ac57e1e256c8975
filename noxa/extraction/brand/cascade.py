"""Apply the rules to the page, to learn what each element really gets."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import cssselect2
import tinycss2

from noxa.extraction.brand.stylesheets import Rule, Tokens, css_text
from noxa.extraction.html.parsing import Element

# The top of a page shows its brand, and the rest of a long one repeats itself.
_MAX_ELEMENTS = 6000
_MAX_VALUE_LENGTH = 4000
_MAX_REFERENCE_DEPTH = 16
_UNSEEN = frozenset("head script style template noscript defs symbol".split())
_PROPERTIES = {
    **{name: name for name in ("color", "fill", "stroke", "display", "font-family")},
    **dict.fromkeys(("background", "background-color"), "background"),
    "background-image": "background-image",
    "font": "font-family",
    **{
        f"border{side}{part}": "border"
        for side in ("", "-top", "-right", "-bottom", "-left")
        for part in ("", "-color")
    },
}
_ATTRIBUTES = {"fill": "fill", "stroke": "stroke", "bgcolor": "background", "color": "color"}
_NAME = re.compile(r"[.#]((?:[\w-]|\\[^\da-fA-F])+)(?![\w\\-])")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\]]*\]")
_COMMA = re.compile(r"(?<!\\),")
_VARIABLE = re.compile(r"var\(\s*(--[^\s,()]+)\s*(,?)", re.I)
_PARENTHESIS = re.compile(r"[()]")


class Declaration(NamedTuple):
    # The property that it sets, as `_PROPERTIES` groups them, or a custom property.
    name: str
    value: str
    is_important: bool = False
    is_font_shorthand: bool = False
    url: str | None = None


class Styled(NamedTuple):
    element: Element
    parent: Element | None
    # What is set on the element itself, with custom properties filled in.
    declared: dict[str, Declaration]
    variables: Mapping[str, str]


def declarations(content: Tokens | str, url: str | None) -> list[Declaration]:
    found = []
    for node in tinycss2.parse_blocks_contents(content, skip_comments=True, skip_whitespace=True):
        if node.type == "declaration":
            name = node.name if node.name.startswith("--") else _PROPERTIES.get(node.lower_name)
            if name and not any(token.type == "error" for token in node.value):
                value = css_text(node.value)[:_MAX_VALUE_LENGTH]
                found.append(
                    Declaration(name, value, node.important, node.lower_name == "font", url)
                )
    return found


def apply_rules(root: Element, rules: list[Rule], url: str | None) -> Iterator[Styled]:
    """The elements that are shown, parents before their children."""
    matcher = _matcher(root, rules)
    pending = [(cssselect2.ElementWrapper.from_html_root(root), ChainMap[str, str]())]
    for _ in range(_MAX_ELEMENTS):
        if not pending:
            return
        wrapper, variables = pending.pop()
        element = wrapper.etree_element
        declared = _winners(element, matcher.match(wrapper), url)
        if own := {name: declared.pop(name).value for name in list(declared) if name[:2] == "--"}:
            raw = variables.new_child(own)
            variables = variables.new_child({name: resolved(own[name], raw) for name in own})
        for name, declaration in declared.items():
            declared[name] = declaration._replace(value=resolved(declaration.value, variables))
        yield Styled(element, element.getparent(), declared, variables)
        children = [c for c in wrapper.iter_children() if c.etree_element.tag not in _UNSEEN]
        pending += [(child, variables) for child in reversed(children)]


def resolved(value: str, variables: Mapping[str, str]) -> str:
    """The value with each `var()` replaced; empty if one has no value or refers to itself."""
    for _ in range(4 * _MAX_REFERENCE_DEPTH):
        if "(" not in value or not (match := _VARIABLE.search(value)):
            return value
        end = _closing(value, match.end())
        replacement = variables.get(match[1], "")
        if replacement in ("", "initial"):
            if not match[2]:
                break
            replacement = value[match.end() : end].strip()
        if (
            len(value := value[: match.start()] + replacement + value[end + 1 :])
            > _MAX_VALUE_LENGTH
        ):
            break
    return ""


def _closing(text: str, start: int) -> int:
    depth = 1
    for match in _PARENTHESIS.finditer(text, start):
        if not (depth := depth + (1 if match[0] == "(" else -1)):
            return match.start()
    return len(text)


def _matcher(root: Element, rules: list[Rule]) -> cssselect2.Matcher:
    names = {
        name
        for element in root.iter()
        for name in f"{element.get('class', '')} {element.get('id', '')}".split()
    }
    matcher = cssselect2.Matcher()
    for rule in rules:
        if _may_match(rule.selector, names) and (found := declarations(rule.content, rule.url)):
            for selector in _compiled(rule.selector):
                matcher.add_selector(selector, (rule.is_layered, found))
    return matcher


def _may_match(selectors: str, names: set[str]) -> bool:
    """Most of a framework's rules name a class that the page lacks, and compiling is slow."""
    if "\\(" not in selectors and "\\[" not in selectors:
        while (bare := _BRACKETED.sub("", selectors)) != selectors:
            selectors = bare
    return any(
        all(name.replace("\\", "") in names for name in _NAME.findall(selector))
        for selector in _COMMA.split(selectors)
    )


def _compiled(selectors: str) -> list[cssselect2.compiler.CompiledSelector]:
    try:
        return list(cssselect2.compile_selector_list(selectors))
    except (cssselect2.SelectorError, SyntaxError, RecursionError, NotImplementedError):
        # One selector that the library does not know, such as `:host`, must not cost the others.
        parts = _COMMA.split(selectors)
        return [found for part in parts for found in _compiled(part)] if len(parts) > 1 else []


def _winners(element: Element, matches: Tokens, url: str | None) -> dict[str, Declaration]:
    """Matches come by rising specificity, and a rule in a layer yields to any outside one."""
    ordered = [
        Declaration(name, value)
        for attribute, name in _ATTRIBUTES.items()
        if (value := element.get(attribute))
    ]
    payloads = [payload for _, _, pseudo_element, payload in matches if not pseudo_element]
    ordered += [d for _, found in sorted(payloads, key=lambda p: not p[0]) for d in found]
    if inline := element.get("style"):
        ordered += declarations(inline, url)
    return {d.name: d for d in sorted(ordered, key=lambda d: d.is_important)}
