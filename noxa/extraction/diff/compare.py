"""What changed between a snapshot of a page and the page as it is now."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

import msgspec
from msgspec import Struct

from noxa.core.errors import UsageError
from noxa.core.page import Link, Metadata, Page, Record
from noxa.extraction.diff.lines import comparable_lines, unified_diff

_HOW_TO_SNAPSHOT = "Make one with `noxa URL -f json > snapshot.json`."
_CONSOLE_CODE_PAGES = ("cp437", "cp850", "cp852", "cp866", "cp1252")


class MetadataChange(Struct):
    field: str
    old: str | None
    new: str | None


class Diff(Record):
    status: Literal["Same", "Changed"]
    # A unified diff of the markdown; None when the status is Same.
    text_diff: str | None
    metadata_changes: list[MetadataChange]
    links_added: list[Link]
    links_removed: list[Link]
    word_count_delta: int


def same_markdown(before: str, after: str) -> bool:
    """Whether they differ in nothing but whitespace that has no meaning."""
    if before == after:
        return True
    return before.split() == after.split() and _layout(before) == _layout(after)


def _layout(markdown: str) -> list[str]:
    return [
        text
        for text, is_code in comparable_lines(markdown)
        if text and (is_code or text[0].isspace())
    ]


def compare(old: Page, new: Page) -> Diff:
    is_same = same_markdown(old.content.markdown, new.content.markdown)
    return Diff(
        status="Same" if is_same else "Changed",
        text_diff=None if is_same else unified_diff(old.content.markdown, new.content.markdown),
        metadata_changes=list(_metadata_changes(old.metadata, new.metadata)),
        links_added=_links_only_in(new, old),
        links_removed=_links_only_in(old, new),
        word_count_delta=new.metadata.word_count - old.metadata.word_count,
    )


def _metadata_changes(old: Metadata, new: Metadata) -> Iterator[MetadataChange]:
    for field in Metadata.__struct_fields__:
        before, after = getattr(old, field), getattr(new, field)
        # A file has no address, which is not a move.
        is_unknown = field == "url" and None in (before, after)
        # The snapshots of earlier releases have no canonical URL, whatever the page said.
        is_unknown |= field == "canonical_url" and before is None
        if before != after and field != "word_count" and not is_unknown:
            yield MetadataChange(field, before, after)


def _links_only_in(page: Page, other: Page) -> list[Link]:
    known = {link.href for link in other.content.links}
    found: dict[str, Link] = {}
    for link in page.content.links:
        if link.href not in known:
            found.setdefault(link.href, link)
    return list(found.values())


class _StoredContent(Struct):
    markdown: str
    plain_text: str = ""
    links: list[Link] = []


class _Snapshot(Struct):
    """The part of a Page that a diff needs. Old snapshots must open, so require nothing new."""

    content: _StoredContent
    url: str | None = None
    outcome: str = "ok"
    error: str | None = None
    metadata: Metadata = msgspec.field(default_factory=Metadata)


def load_snapshot(data: bytes | str, url: str | None = None) -> Page:
    """The page in what `-f json` or `-f jsonl` wrote; of several, the one at `url`."""
    stored = _pick(_read_snapshots(_snapshot_text(data)), url)
    if stored.outcome != "ok":
        cause = stored.error or stored.outcome
        raise UsageError(f"The snapshot is of a page that failed, so take it again: {cause}")
    page = Page.without_content(stored.url, "ok", None)
    page.metadata = stored.metadata
    for field in _StoredContent.__struct_fields__:
        setattr(page.content, field, getattr(stored.content, field))
    return page


def _snapshot_text(data: bytes | str) -> str:
    from noxa.extraction.documents.decoding import decode_text

    text = decode_text(data)
    if isinstance(data, bytes) and data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF8)):
        # Windows PowerShell reads our UTF-8 in the console's code page before it saves it.
        for code_page in _CONSOLE_CODE_PAGES:
            with suppress(UnicodeError):
                return text.encode(code_page).decode()
    return text


def _read_snapshots(text: str) -> list[_Snapshot]:
    if not (text := text.strip()):
        raise UsageError(f"The snapshot is empty. {_HOW_TO_SNAPSHOT}")
    try:
        if text.startswith("["):
            return msgspec.json.decode(text, type=list[_Snapshot], strict=False)
        return msgspec.json.Decoder(_Snapshot, strict=False).decode_lines(text)
    except msgspec.ValidationError as error:
        raise UsageError(f"The snapshot is not a noxa page: {error}. {_HOW_TO_SNAPSHOT}") from None
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        cause = str(error).removeprefix("JSON is malformed: ")
        raise UsageError(f"The snapshot is not valid JSON: {cause}. {_HOW_TO_SNAPSHOT}") from None


def _pick(snapshots: list[_Snapshot], url: str | None) -> _Snapshot:
    if len(snapshots) == 1:
        return snapshots[0]
    if not snapshots:
        raise UsageError(f"The snapshot holds no page. {_HOW_TO_SNAPSHOT}")
    if url is None:
        raise UsageError(f"The snapshot holds {len(snapshots)} pages; name one with `base_url`.")
    for spelling in (str, _loosely):
        # In a file that was appended to, the last one is the newest.
        for stored in reversed(snapshots):
            if spelling(url) in (spelling(stored.url or ""), spelling(stored.metadata.url or "")):
                return stored
    raise UsageError(f"None of the snapshot's {len(snapshots)} pages is {url}.")


def _loosely(url: str) -> str:
    return url.partition("#")[0].split("://", 1)[-1].rstrip("/")
