"""Hands out URLs to visit and records what became of each, in a temporary database or a job's."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

from msgspec.structs import replace

from noxa.core.urls import duplicate_key, host_of, origin_of, request_url, shown_url
from noxa.core.visits import Entry, Mark, Visit
from noxa.frontier.known_urls import KnownUrls, State
from noxa.frontier.scheduler import HostScheduler
from noxa.frontier.scope import Scope

_ENTRY = "SELECT id, url, host, depth, named, private, mark, pattern FROM urls"


def key_of(entry: Entry) -> str:
    """A start URL is queued as it was written, and may be invalid."""
    return duplicate_key((entry.is_named and request_url(entry.url)) or entry.url)


class Frontier(KnownUrls):
    """Breadth first within each host. Without a scope it is a batch, and follows nothing."""

    def __init__(
        self,
        database: sqlite3.Connection,
        scheduler: HostScheduler,
        scope: Scope | None,
        max_depth: int,
        max_pages: int | None,
    ) -> None:
        super().__init__(database, scheduler, scope, max_depth)
        self._max_pages = max_pages
        # Visits that were redirected to a site that a start URL may yet lead to, by entry id.
        self._held: dict[int, Visit] = {}
        self._held_entries: list[Entry] = []
        self._batch_ids = count()
        self._first_open_start: int | None = 0
        # Pages that a visit has reached, but that are not yet settled.
        self._claimed: set[str] = set()
        self._execute("UPDATE urls SET state = 0 WHERE state = 1")
        for host, queued in self._execute(
            "SELECT host, count(*) FROM urls WHERE state = 0 GROUP BY host"
        ):
            scheduler.add(host, queued)
        (self.pages,) = self._execute("SELECT count(*) FROM urls WHERE state IN (2, 3)").fetchone()
        if scope:
            for (origin,) in self._execute("SELECT origin FROM sites"):
                scope.follow_to(origin)

    @property
    def is_full(self) -> bool:
        return self._max_pages is not None and self.pages + len(self._unsettled) >= self._max_pages

    @property
    def has_enough(self) -> bool:
        """Whether the page budget is spent with URLs left over, so that more are of no use."""
        return self.is_full and not self._unsettled and self.scheduler.queued > 0

    @property
    def waiting(self) -> int:
        return self.scheduler.queued + len(self._unsettled)

    def stop(self) -> None:
        self._max_pages = 0

    def add_named(self, typed_urls: Iterable[str]) -> None:
        """Invalid URLs are queued too, so that each becomes a failed page.

        In a batch, an entry's id is the position of its URL.
        """
        for typed in typed_urls:
            shown = shown_url(typed)
            url = request_url(shown)
            host = host_of(url) if url else ""
            if self.scope:
                self._insert(duplicate_key(url or shown), shown, host, 0, named=True, private=True)
            else:
                query = (
                    "INSERT INTO urls (id, url, host, depth, named, private) "
                    "VALUES (?, ?, ?, 0, 1, 1)"
                )
                self._execute(query, (next(self._batch_ids), shown, host))
                self.scheduler.add(host)

    def has_room_for(self, url: str) -> bool:
        """Whether the URL, which no page may have linked to, could be visited now."""
        is_ours = self.scope is not None and self.scope.contains(url) and self.scope.wants(url)
        return is_ours and not self.is_full and self.id_of(url) is None

    def take(self) -> Entry | None:
        if self.is_full or (host := self.scheduler.take()) is None:
            return None
        query = f"{_ENTRY} WHERE state = 0 AND host = ? ORDER BY depth, id LIMIT 1"
        return self._begin(*self._execute(query, (host,)).fetchone())

    def take_url(self, url: str, max_depth: int | None) -> Entry | None:
        """Take a queued URL out of its turn."""
        query = f"{_ENTRY} WHERE key = ? AND state = 0 AND depth <= coalesce(?, depth)"
        row = self._execute(query, (duplicate_key(url), max_depth)).fetchone()
        if self.is_full or row is None:
            return None
        entry = self._begin(*row)
        self.scheduler.take_from(entry.host)
        return entry

    def skip(self, entry: Entry, mark: Mark, pattern: str) -> None:
        """Give back a taken entry, and its host's turn, without a visit."""
        query = "UPDATE urls SET state = 5, mark = ?, pattern = ? WHERE id = ?"
        self._execute(query, (mark, pattern, entry.id))
        self._give_back(entry)

    def forward(self, entry: Entry, url: str) -> None:
        """Like `skip`, and queue another URL in its place."""
        self._execute("UPDATE urls SET state = 4, landed = ? WHERE id = ?", (url, entry.id))
        suspects = {url: entry.pattern} if entry.pattern else None
        self.add_links([url], entry.depth, entry.may_be_private, suspects)
        self._give_back(entry)

    def hold(self, entry: Entry, visit: Visit) -> bool:
        """Set a visit aside if it left a scope that was not final. The entry is queued again later.

        It keeps no turn meanwhile, which a start URL might need.
        """
        if not visit.has_left_sites or not (self._in_scope(visit.url) or self._has_open_starts()):
            return False
        self._held[entry.id] = visit
        self._held_entries.append(self._unsettled.pop(entry.id))
        self._requeue_held()
        return True

    def held_visit(self, entry: Entry) -> Visit | None:
        """What `hold` was given for an entry, if another visit would end the same way."""
        visit = self._held.pop(entry.id, None)
        return visit if visit and not self._in_scope(visit.url) else None

    def has_page(self, url: str) -> bool:
        key = duplicate_key(url)
        query = "SELECT 1 FROM urls WHERE key = ? AND state = 2"
        return key in self._claimed or self._execute(query, (key,)).fetchone() is not None

    def claim(self, visit: Visit) -> bool:
        """Whether this visit is the one that delivers its page. Two URLs may lead to one."""
        if not self.scope or not visit.has_landed:
            return True
        if self.has_page(visit.url):
            return False
        self._claimed.add(duplicate_key(visit.url))
        return True

    def settle(
        self,
        entry: Entry,
        visit: Visit,
        *,
        delivered: bool,
        suspects: Mapping[str, str] | None = None,
    ) -> None:
        """Record a visit and queue its links. The caller then releases the host's turn."""
        del self._unsettled[entry.id]
        self.pages += delivered
        if not self.scope:
            self._execute("DELETE FROM urls WHERE id = ?", (entry.id,))
            return
        depth = entry.depth
        if visit.has_landed:
            depth = self._land(entry, visit, delivered)
        else:
            # A job may try it again. Links, though, are only as private as their page.
            is_private = visit.is_private if visit.links else entry.may_be_private
            self._finish(entry.id, State.FAILED, replace(visit, is_private=is_private))
        self.add_links(visit.links, depth + 1, visit.is_private, suspects)
        if entry.is_named and len(self.scope.folders) > 1 and not self._has_open_starts():
            self._add_links_to_later_folders()
        if self._held_entries:
            self._requeue_held()

    def unmapped_sites(self) -> list[tuple[str, bool]]:
        """The origins that start URLs led to, whose sitemaps have not been read."""
        rows = self._execute("SELECT origin, private FROM sites WHERE NOT mapped")
        return [(origin, bool(private)) for origin, private in rows]

    def mark_mapped(self, origin: str) -> None:
        self._execute("UPDATE sites SET mapped = 1 WHERE origin = ?", (origin,))

    def add_site(self, url: str, is_private: bool) -> None:
        assert self.scope
        self.scope.follow_to(origin_of(url))
        self._execute("INSERT OR IGNORE INTO sites VALUES (?, ?, 0)", (origin_of(url), is_private))

    def _begin(self, row_id: int, url: str, host: str, depth: int, *rest: Any) -> Entry:
        named, private, mark, pattern = rest
        self._execute("UPDATE urls SET state = 1 WHERE id = ?", (row_id,))
        entry = Entry(row_id, url, host, depth, bool(named), bool(private), mark, pattern)
        self._unsettled[row_id] = entry
        return entry

    def _give_back(self, entry: Entry) -> None:
        del self._unsettled[entry.id]
        self.scheduler.release(entry.host)

    def _has_open_starts(self) -> bool:
        if self._first_open_start is not None:
            query = "SELECT id FROM urls WHERE id >= ? AND named AND state < 2 ORDER BY id LIMIT 1"
            row = self._execute(query, (self._first_open_start,)).fetchone()
            self._first_open_start = row[0] if row else None
        return self._first_open_start is not None

    def _requeue_held(self) -> None:
        while self._held_entries and not self._has_open_starts():
            entry = self._held_entries.pop()
            query = "UPDATE urls SET state = 0 WHERE id = ? AND state = 1"
            if self._execute(query, (entry.id,)).rowcount:
                self.scheduler.add(entry.host)

    def _land(self, entry: Entry, visit: Visit, delivered: bool) -> int:
        """The page belongs to the row of the URL that the visit ended at. Returns its depth."""
        key = duplicate_key(visit.url)
        row_id, depth = entry.id, entry.depth
        if visit.url != entry.url:
            self._execute(
                "UPDATE urls SET state = 4, landed = ? WHERE id = ? AND key != ? AND state != 2",
                (visit.url, entry.id, key),
            )
            for moved in self._reach(visit.url, depth, visit.is_private, keeps_mark=True):
                self.add_links(*moved)
            query = "SELECT id, state, host, depth FROM urls WHERE key = ?"
            row_id, state, host, depth = self._execute(query, (key,)).fetchone()
            if delivered and state == State.QUEUED:
                self.scheduler.add(host, -1)
        if delivered:
            self._claimed.discard(key)
            self._finish(row_id, State.DONE, visit)
        return depth

    def _finish(self, row_id: int, state: State, visit: Visit) -> None:
        self._execute(
            "UPDATE urls SET state = ?, private = ?, links = ? WHERE id = ? AND state != 2",
            (int(state), int(visit.is_private), "\n".join(visit.links), row_id),
        )
