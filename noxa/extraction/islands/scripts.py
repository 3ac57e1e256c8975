"""Find the JSON that a page's scripts hold."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from noxa.extraction.html.parsing import Element
from noxa.extraction.metadata.loose_json import read_script_string, read_values

_STRING = r"""(?:"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+')"""
# The start of `window.__STATE__ = {…}`, of its relatives, and of the same inside JSON.parse("…").
_STATE = re.compile(
    rf"""(?:\b__\w{{1,40}}|(?:State|STATE|Data|DATA|Props|Context)\b)["']?\]?\s*=\s*
    (?:(?=[{{\[])|JSON\.parse\(\s*(?P<encoded>decodeURIComponent\(\s*)?(?P<literal>{_STRING}))""",
    re.X | re.S,
)
_MAX_STATES_IN_SCRIPT = 5
_NOT_CONTENT = re.compile(r"config|setting|i18n|translation|locale|consent|analytic|manifest", re.I)


def script_data(root: Element) -> Iterator[Any]:
    for script in root.iter("script"):
        kind, text = script.get("type", "").lower(), script.text or ""
        if "ld+json" in kind or _NOT_CONTENT.search(script.get("id", "")):
            continue
        if "json" in kind:
            yield from map(_page_data, read_values(text))
        elif not kind or "javascript" in kind or kind == "module":
            yield from map(_page_data, _assigned_values(text))


def _assigned_values(script: str) -> Iterator[Any]:
    for _, match in zip(range(_MAX_STATES_IN_SCRIPT), _STATE.finditer(script), strict=False):
        text = read_script_string(match["literal"]) if match["literal"] else script[match.end() :]
        yield from read_values(unquote(text) if match["encoded"] else text)[:1]


def _page_data(value: Any) -> Any:
    """Next.js keeps the page's own data apart from that of the application around it."""
    if isinstance(value, dict) and "buildId" in value and "props" in value:
        return value["props"]
    # SvelteKit stores each response that it fetched, with the body as text.
    if isinstance(value, dict) and "statusText" in value and isinstance(value.get("body"), str):
        return read_values(value["body"])
    return value
