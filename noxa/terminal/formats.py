"""A result as the text of each output format."""

from __future__ import annotations

from typing import Any

import msgspec

from noxa.core.page import Page
from noxa.terminal import separators

JSON_FORMATS = ("json", "jsonl")
# Written from all pages together, so only the command line has it as a format.
LLMS_TXT = "llms-txt"

_encode = msgspec.json.Encoder().encode


def to_json(value: Any, *, pretty: bool) -> bytes:
    compact = _encode(value)
    return msgspec.json.format(compact, indent=2) if pretty else compact


def page_text(page: Page, format: str, *, front_matter: bool, labelled: bool) -> bytes | None:
    """None where the format has nothing to show. `labelled` sets a page off from its neighbours."""
    if format in JSON_FORMATS:
        return to_json(page, pretty=format == "json")
    if format == "chunks":
        return b"\n".join(map(_encode, _chunk_records(page))) or None
    body = _body(page, format)
    if not body and page.change != "removed":
        return None
    has_llm_header = format == "llm" and bool(body) and not _has_answer(page)
    if labelled and has_llm_header:
        body = separators.with_llm_header(page, body)
    elif labelled:
        body = separators.escaped(body, format, front_matter=front_matter)
    if front_matter and body:
        from noxa.extraction.render.front_matter import front_matter as write_front_matter

        body = write_front_matter(page) + body
    names_itself = front_matter or (format == "llm" and not page.llm)
    if labelled and (page.change or not names_itself):
        body = f"{separators.label(page, format)}\n\n{body}".rstrip("\n")
    return body.encode()


def _has_answer(page: Page) -> bool:
    return page.llm is not None and not page.llm.error


def _body(page: Page, format: str) -> str:
    if page.llm and _has_answer(page):
        return page.llm.summary or to_json(page.llm.data, pretty=True).decode()
    content = page.content
    renderings = {"text": content.plain_text, "html": content.html, "llm": content.llm_text}
    return renderings.get(format, content.markdown) or ""


def _chunk_records(page: Page) -> list[Any]:
    chunks = page.content.chunks or []
    if not page.change:
        return list(chunks)
    deleted = page.content.deleted_chunk_ids or []
    return [
        *({"op": "delete", "id": chunk_id, "url": page.metadata.url} for chunk_id in deleted),
        *({"op": "add", **msgspec.structs.asdict(chunk)} for chunk in chunks),
    ]
