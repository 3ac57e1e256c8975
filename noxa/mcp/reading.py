"""Replies about one kept page or result. None is longer than its budget."""

from __future__ import annotations

import json
from typing import Any
from urllib.parse import unquote

from noxa.core.errors import UsageError
from noxa.core.page import Chunk, Page, as_json
from noxa.llm.tokens import count_tokens, fits, fitting_end
from noxa.mcp.outline import (
    Section,
    below,
    find_section,
    full_outline,
    outline_within,
    section_at,
    sections_of,
)
from noxa.mcp.store import Entry, Store

OUTLINE = "outline"
_OUTLINE_SHARE = 0.3
_MAX_NAME_SHARE = 0.1
_MIN_PASSAGE_TOKENS = 40


def rendered(page: Page, format: str) -> str | None:
    """None for a format that exists only if the page was fetched in it."""
    if format == "json":
        return as_json(page)
    fields = {"text": "plain_text", "llm": "llm_text"}
    text: str | None = getattr(page.content, fields.get(format, format))
    return text


def fetched(store: Store, page: Page, options: dict[str, Any], budget: int) -> str:
    """Keep a page, and give all of it, or else its start and its outline."""
    entry = store.keep_page(page, options)
    assert isinstance(entry.content, Page)
    text = rendered(entry.content, options["format"]) or ""
    if fits(text, budget):
        return text
    sections = sections_of(page.content.chunks or [])
    if options["format"] == "json":
        return _json_preview(entry, page, sections, budget)
    return _window(text, 0, budget, {"url": _name(entry, budget)}, sections)


def result(store: Store, text: str, budget: int) -> str:
    """Any other result. A long one is kept, so that `read` can give the rest."""
    if fits(text, budget):
        return text
    return _window(text, 0, budget, {"url": store.keep_text(text).handle}, [])


def read(store: Store, url: str, section: str, offset: int, format: str | None, budget: int) -> str:
    entry = store.get(url)
    if entry is None:
        raise UsageError(
            f"Nothing is kept for {url}: it was not fetched in this session, or has made room "
            "for newer pages. Fetch it with `scrape`."
        )
    call = {"url": _name(entry, budget)}
    if isinstance(entry.content, str):
        return _window(entry.content, offset, budget, call, [])
    anchor = unquote(url.partition("#")[2])
    # A continuation has no outline.
    chunks = store.chunks(entry) if section or anchor or not offset else []
    sections = sections_of(chunks)
    if section.strip().lower() == OUTLINE:
        return _window(full_outline(sections), offset, budget, call | {"section": OUTLINE}, [])
    if section:
        found = find_section(sections, chunks, section)
    else:
        found = section_at(sections, chunks, anchor)
    if found:
        text = "\n\n".join(chunk.text for chunk in chunks[found.first : found.end])
        call["section"] = found.name if found.number else found.anchor
        return _window(text, offset, budget, call, below(sections, found))
    if section:
        listing = _call(call | {"section": OUTLINE})
        raise UsageError(f"The page has no section {section!r}. {listing} lists its sections.")
    text = _whole_text(entry, entry.content, format)
    return _window(text, offset, budget, call | ({"format": format} if format else {}), sections)


def find(store: Store, query: str, scope: str, limit: int, budget: int) -> str:
    passages: list[str] = []
    for chunk in store.find(query, scope, limit):
        passage = _passage(chunk)
        if count_tokens(passage) <= budget:
            passages.append(passage)
        elif budget >= _MIN_PASSAGE_TOKENS:
            passages.append(f"{passage[: fitting_end(passage, budget - 3)].rstrip()} …")
            break
        budget -= count_tokens(passage)
    return "".join(passages).rstrip() or (
        "No passage matches. `find` searches only the pages fetched in this session"
        f"{', here only those at or below `url`' if scope else ''}: try other words, or fetch more."
    )


def _passage(chunk: Chunk) -> str:
    place = " > ".join(dict.fromkeys(filter(None, [chunk.title, *chunk.heading_path])))
    return f"--- {chunk.url}\n{place}\n\n{chunk.text}\n\n"


def _whole_text(entry: Entry, page: Page, format: str | None) -> str:
    own_format = entry.options.get("format", "markdown")
    text = rendered(page, format or ("markdown" if own_format == "json" else own_format))
    if text is None:
        raise UsageError(f"The page was not fetched as {format}: `scrape` it in that format.")
    return text


def _window(
    text: str, offset: int, budget: int, call: dict[str, Any], sections: list[Section]
) -> str:
    """The text from `offset`, and how to go on if it does not end. Its start has the outline."""
    if offset and offset >= len(text):
        raise UsageError(f"`offset` is past the end, which is at {len(text)}.")
    if fitting_end(text, budget, offset) == len(text):
        return text[offset:]
    outline = _outline(sections, int(budget * _OUTLINE_SHARE)) if offset == 0 else ""
    longest_note = _continuation(call, len(text), 4 * len(text))
    end = fitting_end(text, max(budget - count_tokens(longest_note + outline), 1), offset)
    return text[offset:end] + _continuation(call, end, count_tokens(text[end:])) + outline


def _continuation(call: dict[str, Any], offset: int, tokens: int) -> str:
    return f"\n\n[About {tokens} more tokens. Continue with {_call(call | {'offset': offset})}]"


def _outline(sections: list[Section], budget: int) -> str:
    title = "\n\nOutline, with sizes in tokens. Pass an id as `section` to `read`, or use `find`:\n"
    rest = f'\n(Sections left out: {{}}. section="{OUTLINE}" lists all.)'
    lines, left_out = outline_within(sections, budget - count_tokens(title + rest) - 5)
    if len(sections) < 2 or not lines:
        return ""
    return title + lines + (rest.format(left_out) if left_out else "")


def _json_preview(entry: Entry, page: Page, sections: list[Section], budget: int) -> str:
    """Valid JSON, which the start of the Page's JSON would not be."""
    call = {"url": _name(entry, budget)}
    fields: dict[str, Any] = {"truncated": True, "whole": _call(call | {"format": "json"})}
    if count_tokens(as_json(page.metadata)) < budget // 3:
        fields["metadata"] = page.metadata
    room = budget - count_tokens(as_json(fields | {"start": ""}))
    while room > _MIN_PASSAGE_TOKENS:
        reply = as_json(fields | {"start": _window(page.content.markdown, 0, room, call, sections)})
        if count_tokens(reply) <= budget:
            return reply
        room = room * 9 // 10
    return as_json(fields)


def _name(entry: Entry, budget: int) -> str:
    """The URL, unless it would take too much of the reply."""
    url = entry.content.url if isinstance(entry.content, Page) else None
    if url and count_tokens(url) <= budget * _MAX_NAME_SHARE:
        return url.partition("#")[0]
    return entry.handle


def _call(arguments: dict[str, Any]) -> str:
    written = (f"{name}={json.dumps(v, ensure_ascii=False)}" for name, v in arguments.items())
    return f"read({', '.join(written)})"
