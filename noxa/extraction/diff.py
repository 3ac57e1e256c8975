"""What changed between a snapshot of a page and the page as it is now."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from noxa.errors import UsageError
from noxa.page import Link, Metadata, Page

_CONTEXT_LINES = 3
# Aligning costs lines times edits. Past this product, the texts are aligned a piece at a time.
_MAX_ALIGNMENT_WORK = 4_000_000_000
_HOW_TO_SNAPSHOT = "Make one with `noxa URL -f json > snapshot.json`."
_CONSOLE_CODE_PAGES = ("cp437", "cp850", "cp852", "cp866", "cp1252")


class MetadataChange(Struct):
    field: str
    old: str | None
    new: str | None


class Diff(Struct):
    status: Literal["Same", "Changed"]
    # A unified diff of the markdown; None when the status is Same.
    text_diff: str | None
    metadata_changes: list[MetadataChange]
    links_added: list[Link]
    links_removed: list[Link]
    word_count_delta: int

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields


def same_content(old: Page, new: Page) -> bool:
    """Whether the main content differs in nothing but whitespace."""
    before, after = old.content.markdown, new.content.markdown
    return before == after or before.split() == after.split()


def compare(old: Page, new: Page) -> Diff:
    is_same = same_content(old, new)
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
        if before != after and field != "word_count" and not is_unknown:
            yield MetadataChange(field, before, after)


def _links_only_in(page: Page, other: Page) -> list[Link]:
    known = {link.href for link in other.content.links}
    found: dict[str, Link] = {}
    for link in page.content.links:
        if link.href not in known:
            found.setdefault(link.href, link)
    return list(found.values())


class _Edit(NamedTuple):
    """The old lines from `old_start` to `old_end` became the new ones in the other range."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def unified_diff(before: str, after: str) -> str:
    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (before, after))
    hunks: list[list[_Edit]] = []
    for edit in _edits(old, new):
        if hunks and edit.old_start - hunks[-1][-1].old_end <= 2 * _CONTEXT_LINES:
            hunks[-1].append(edit)
        else:
            hunks.append([edit])
    lines = [line for hunk in hunks for line in _hunk_lines(hunk, old, new)]
    return "\n".join(["--- old", "+++ new", *lines, ""])


def _hunk_lines(edits: list[_Edit], old: list[str], new: list[str]) -> Iterator[str]:
    first, last = edits[0], edits[-1]
    lead = min(_CONTEXT_LINES, first.old_start)
    trail = min(_CONTEXT_LINES, len(old) - last.old_end)
    position = first.old_start - lead
    old_range = _line_range(position, last.old_end + trail)
    yield f"@@ -{old_range} +{_line_range(first.new_start - lead, last.new_end + trail)} @@"
    for edit in edits:
        yield from (" " + line for line in old[position : edit.old_start])
        yield from ("-" + line for line in old[edit.old_start : edit.old_end])
        yield from ("+" + line for line in new[edit.new_start : edit.new_end])
        position = edit.old_end
    yield from (" " + line for line in old[position : position + trail])


def _line_range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _edits(old: list[str], new: list[str]) -> Iterator[_Edit]:
    numbers: dict[str, int] = {}
    old_ids, new_ids = (
        [numbers.setdefault(" ".join(line.split()), len(numbers)) for line in lines]
        for lines in (old, new)
    )
    # A line that only one side has can match nothing, so it is left out of the alignment.
    shared = set(old_ids) & set(new_ids)
    old_places, new_places = (
        [place for place, number in enumerate(ids) if number in shared]
        for ids in (old_ids, new_ids)
    )
    pairs = _aligned([old_ids[p] for p in old_places], [new_ids[p] for p in new_places])
    matches = [(old_places[a], new_places[b]) for a, b in pairs]
    old_start = new_start = 0
    for old_end, new_end in [*matches, (len(old), len(new))]:
        if old_start < old_end or new_start < new_end:
            yield _Edit(old_start, old_end, new_start, new_end)
        old_start, new_start = old_end + 1, new_end + 1


def _aligned(old: list[int], new: list[int]) -> Iterator[tuple[int, int]]:
    """The positions of the items that stay, in rising order."""
    from rapidfuzz.distance import Levenshtein

    longest = max(len(old), len(new), 1)
    affordable = _MAX_ALIGNMENT_WORK // longest
    distance = Levenshtein.distance(old, new, score_cutoff=affordable, score_hint=64)
    pieces = 1 if distance <= affordable else longest // affordable + 1
    for piece in range(pieces):
        a, a_end = (len(old) * edge // pieces for edge in (piece, piece + 1))
        b, b_end = (len(new) * edge // pieces for edge in (piece, piece + 1))
        edits = Levenshtein.editops(old[a:a_end], new[b:b_end], score_hint=distance)
        for block in edits.as_matching_blocks():
            yield from ((a + block.a + step, b + block.b + step) for step in range(block.size))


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
        raise UsageError(f"The snapshot is not valid JSON: {error}. {_HOW_TO_SNAPSHOT}") from None


def _pick(snapshots: list[_Snapshot], url: str | None) -> _Snapshot:
    if len(snapshots) == 1:
        return snapshots[0]
    if not snapshots:
        raise UsageError(f"The snapshot holds no page. {_HOW_TO_SNAPSHOT}")
    if url is None:
        raise UsageError(f"The snapshot holds {len(snapshots)} pages; name one with --base-url.")
    for spelling in (str, _loosely):
        # In a file that was appended to, the last one is the newest.
        for stored in reversed(snapshots):
            if spelling(url) in (spelling(stored.url or ""), spelling(stored.metadata.url or "")):
                return stored
    raise UsageError(f"None of the snapshot's {len(snapshots)} pages is {url}.")


def _loosely(url: str) -> str:
    return url.partition("#")[0].split("://", 1)[-1].rstrip("/")
