"""What each sync changed, and from that the net changes since any one of them."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from noxa.core.page import Page, as_json
from noxa.jobs.schema import decode_page, stored_page

_INSERT = "INSERT INTO history VALUES (?, ?, ?, ?, ?, ?)"


class History:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def log_added(self, sync: int, key: str) -> None:
        self._database.execute(_INSERT, (sync, key, "added", None, "", None))

    def log_changed(self, sync: int, key: str, added: list[str], deleted: list[str]) -> None:
        row = sync, key, "changed", " ".join(added), " ".join(deleted), None
        self._database.execute(_INSERT, row)

    def log_removed(self, sync: int, key: str, removal: Page) -> None:
        deleted = " ".join(removal.content.deleted_chunk_ids or ())
        self._database.execute(_INSERT, (sync, key, "removed", "", deleted, as_json(removal)))

    def changes_since(self, sync: int) -> Iterator[Page]:
        """Each page that a later sync touched, once, as it is now.

        A page or chunk that came and went is still removed: a loader may have died half-way, and so
        have any part of those syncs.
        """
        rows = self._database.execute(
            "SELECT key, change, added_chunks, deleted_chunks, removal FROM history "
            "WHERE sync > ? ORDER BY key, rowid",
            [sync],
        )
        for key, group in groupby(rows, itemgetter(0)):
            _, changes, added, deleted, removals = zip(*group, strict=True)
            page = stored_page(self._database, key)
            if page is None:
                page = decode_page(removals[-1])
            else:
                page.change = "added" if changes[0] == "added" else "changed"
            if page.content.chunks is not None:
                _keep_changed_chunks(page, added, deleted)
            yield page


def _keep_changed_chunks(
    page: Page, added: tuple[str | None, ...], deleted: tuple[str, ...]
) -> None:
    """`added` and `deleted` hold the ids of each sync. None stands for all of the page's."""
    content = page.content
    chunks = content.chunks or []
    current = {chunk.id for chunk in chunks}
    gone = [name for name in dict.fromkeys(" ".join(deleted).split()) if name not in current]
    content.deleted_chunk_ids = gone if gone or page.change != "added" else None
    if None not in added:
        new = set(" ".join(filter(None, added)).split())
        content.chunks = [chunk for chunk in chunks if chunk.id in new]
