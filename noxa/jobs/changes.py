"""Whether and how a page differs from its stored version."""

from __future__ import annotations

from msgspec.structs import replace

from noxa.core.page import Chunk, Page
from noxa.extraction.diff.compare import same_markdown
from noxa.extraction.diff.volatile import differ_in_volatile_parts_only, stable_data, stable_text


def is_unchanged(old: Page, new: Page) -> bool:
    """Timestamps and nonces do not count. A chunk whose anchor has moved is cited anew."""
    before, after = old.content.markdown, new.content.markdown
    return (
        stable_text(old.metadata.title or "") == stable_text(new.metadata.title or "")
        and _cited_urls(old) == _cited_urls(new)
        and (same_markdown(before, after) or differ_in_volatile_parts_only(before, after))
        and (
            old.structured_data == new.structured_data
            or stable_data(old.structured_data) == stable_data(new.structured_data)
        )
    )


def chunk_changes(old: Page, new: Page) -> tuple[list[str], list[str]]:
    """The ids to add and to delete. A chunk under a new title keeps its id, and is added again."""
    before, after = _chunks(old), _chunks(new)
    added = [name for name, chunk in after.items() if before.get(name) != chunk]
    return added, [name for name in before if name not in after]


def removal(old: Page, status: int | None, reason: str) -> Page:
    """The Page that tells of a removal. `status` is that of a page that is gone, not moved."""
    page = Page.without_content(old.url, "http_error" if status else "empty", reason)
    if old.content.chunks is not None:
        page.content.chunks, page.content.deleted_chunk_ids = [], list(_chunks(old))
    return replace(
        page, http_status=status, metadata=old.metadata, depth=old.depth, change="removed"
    )


def _chunks(page: Page) -> dict[str, Chunk]:
    return {chunk.id: chunk for chunk in page.content.chunks or ()}


def _cited_urls(page: Page) -> set[str | None]:
    return {chunk.url for chunk in page.content.chunks or ()}
