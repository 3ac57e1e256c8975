"""How a page differs from its stored version, as a sync tells it."""

from __future__ import annotations

from msgspec.structs import replace

from noxa.core.page import Page
from noxa.extraction.diff.compare import same_content


def is_unchanged(old: Page, new: Page) -> bool:
    """A failed LLM step is repeated, and a chunk whose anchor has moved is cited anew."""
    if old.llm and old.llm.error:
        return False
    return same_content(old, new) and _chunk_ids(old) == _chunk_ids(new)


def changed(old: Page, new: Page) -> Page:
    content = new.content
    if content.chunks is not None:
        before, after = _chunk_ids(old), _chunk_ids(new)
        content = replace(
            content,
            chunks=[chunk for chunk in content.chunks if chunk.id not in before],
            deleted_chunk_ids=[chunk_id for chunk_id in before if chunk_id not in after],
        )
    return replace(new, content=content, change="changed")


def removed(old: Page, failure: Page | None = None) -> Page:
    page = Page.without_content(old.url, "empty", "The site no longer leads to this page.")
    if failure:
        page = replace(failure, url=old.url, content=page.content)
    page.metadata, page.depth, page.change = old.metadata, old.depth, "removed"
    if old.content.chunks is not None:
        page.content.chunks, page.content.deleted_chunk_ids = [], list(_chunk_ids(old))
    return page


def _chunk_ids(page: Page) -> dict[str, None]:
    return dict.fromkeys(chunk.id for chunk in page.content.chunks or ())
