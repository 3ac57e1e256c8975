"""The queue of URLs and what became of each, in SQLite: a temporary file, or a job's."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable
from enum import IntEnum
from itertools import count

from msgspec.structs import replace

from noxa.core.urls import duplicate_key, host_of, origin_of, request_url, shown_url
from noxa.core.visits import Entry, Visit
from noxa.frontier.scheduler import HostScheduler
from noxa.frontier.scope import Scope

# Part of the job format: see docs/jobs.md before changing it.
SCHEMA = """
CREATE TABLE urls (
    id INTEGER PRIMARY KEY,
    key TEXT UNIQUE,
    url TEXT NOT NULL,
    host TEXT NOT NULL,
    depth INTEGER NOT NULL,
    named INTEGER NOT NULL DEFAULT 0,
    private INTEGER NOT NULL DEFAULT 0,
    state INTEGER NOT NULL DEFAULT 0,
    landed TEXT,
    links TEXT
);
CREATE INDEX queue ON urls (host, depth) WHERE state = 0;
CREATE TABLE sites (
    origin TEXT PRIMARY KEY,
    private INTEGER NOT NULL,
    mapped INTEGER NOT NULL DEFAULT 0
);
"""
# Most links repeat across a site, so the latest ones are remembered outside the database.
_MAX_RECENT_LINKS = 20_000


class State(IntEnum):
    QUEUED = 0
    IN_FLIGHT = 1
    DONE = 2
    FAILED = 3
    # It leads to the page of another row.
    REDIRECTED = 4


def temporary_database(schema: str) -> sqlite3.Connection:
    """It stays in memory while it is small, and is deleted when it is closed."""
    database = sqlite3.connect("")
    database.executescript(f"PRAGMA journal_mode = OFF; {schema}")
    return database


def key_of(entry: Entry) -> str:
    """A start URL is queued as it was written, and may be invalid."""
    return duplicate_key((entry.is_named and request_url(entry.url)) or entry.url)


class Frontier:
    """Breadth first within each host. Without a scope it is a batch, and follows nothing."""

    def __init__(
        self,
        database: sqlite3.Connection,
        scheduler: HostScheduler,
        scope: Scope | None,
        max_depth: int,
        max_pages: int | None,
    ) -> None:
        self.scheduler = scheduler
        self._execute = database.execute
        self._scope = scope
        self._max_depth = max_depth
        self._max_pages = max_pages
        # The entries that are being visited, by id.
        self._unsettled: dict[int, Entry] = {}
        # Visits that were redirected to a site that a start URL may yet lead to, by entry id.
        self._held: dict[int, Visit] = {}
        self._held_entries: list[Entry] = []
        self._batch_ids = count()
        self._first_open_start: int | None = 0
        self._recent_depths: dict[str, int] = {}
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

    @property
    def follows_links(self) -> bool:
        return self._scope is not None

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
            if self._scope:
                self._insert(duplicate_key(url or shown), shown, host, 0, named=True, private=True)
            else:
                query = "INSERT INTO urls VALUES (?, NULL, ?, ?, 0, 1, 1, 0, NULL, NULL)"
                self._execute(query, (next(self._batch_ids), shown, host))
                self.scheduler.add(host)

    def add_unlinked(self, pages: Iterable[tuple[str, bool]]) -> None:
        """Queue URLs, each with whether it may be private, but follow none of their links."""
        assert self._scope
        for url, may_be_private in pages:
            self._scope.follow_to(origin_of(url))
            self._reach(url, self._max_depth, may_be_private)

    def extend_from(self, earlier_depth: int) -> None:
        """Follow the links that an earlier run of a job left for their depth."""
        if earlier_depth < self._max_depth:
            query = "SELECT links, private FROM urls WHERE depth = ? AND links != ''"
            for links, private in self._execute(query, (earlier_depth,)):
                self.add_links(links.split("\n"), earlier_depth + 1, bool(private))

    def is_new(self, url: str) -> bool:
        """Whether the URL is one to crawl, at some depth, and is not yet queued or done."""
        if self._scope is None or url in self._recent_depths or not self._scope.wants(url):
            return False
        query = "SELECT 1 FROM urls WHERE key = ?"
        return self._execute(query, (duplicate_key(url),)).fetchone() is None

    def add_links(self, links: Iterable[str], depth: int, may_be_private: bool) -> None:
        """Queue what is new. What is known moves up if this is a shorter way to it.

        Moving a finished page up moves its links too, which is why replies may come in any order.
        """
        assert self._scope
        pending = [(links, depth, may_be_private)]
        recent = self._recent_depths
        while pending:
            links, depth, may_be_private = pending.pop()
            if depth > self._max_depth:
                continue
            for url in [link for link in links if recent.get(link, depth + 1) > depth]:
                if len(recent) >= _MAX_RECENT_LINKS:
                    recent.clear()
                recent[url] = depth
                if self._scope.wants(url):
                    pending += self._reach(url, depth, may_be_private)

    def take(self) -> Entry | None:
        if self.is_full or (host := self.scheduler.take()) is None:
            return None
        row_id, url, depth, named, private = self._execute(
            "SELECT id, url, depth, named, private FROM urls WHERE state = 0 AND host = ? "
            "ORDER BY depth, id LIMIT 1",
            (host,),
        ).fetchone()
        self._execute("UPDATE urls SET state = 1 WHERE id = ?", (row_id,))
        entry = self._unsettled[row_id] = Entry(
            row_id, url, host, depth, bool(named), bool(private)
        )
        return entry

    def hold(self, entry: Entry, visit: Visit) -> bool:
        """Set a visit aside if it left a scope that was not final. The entry is queued again later.

        It keeps no turn meanwhile, which a start URL might need.
        """
        if not visit.has_left_sites or not (self._is_site(visit.url) or self._has_open_starts()):
            return False
        self._held[entry.id] = visit
        self._held_entries.append(self._unsettled.pop(entry.id))
        self._requeue_held()
        return True

    def held_visit(self, entry: Entry) -> Visit | None:
        """What `hold` was given for an entry, if another visit would end the same way."""
        visit = self._held.pop(entry.id, None)
        return visit if visit and not self._is_site(visit.url) else None

    def drop_foreign_links(self, visit: Visit) -> None:
        if self._scope and visit.links:
            visit.links = self._scope.same_origin(visit.links, visit.url)

    def has_page(self, url: str) -> bool:
        key = duplicate_key(url)
        query = "SELECT 1 FROM urls WHERE key = ? AND state = 2"
        return key in self._claimed or self._execute(query, (key,)).fetchone() is not None

    def claim(self, visit: Visit) -> bool:
        """Whether this visit is the one that delivers its page. Two URLs may lead to one."""
        if not self._scope or not visit.has_landed:
            return True
        if self.has_page(visit.url):
            return False
        self._claimed.add(duplicate_key(visit.url))
        return True

    def settle(self, entry: Entry, visit: Visit, *, delivered: bool) -> None:
        """Record a visit and queue its links. The caller then releases the host's turn."""
        del self._unsettled[entry.id]
        self.pages += delivered
        if not self._scope:
            self._execute("DELETE FROM urls WHERE id = ?", (entry.id,))
            return
        depth = entry.depth
        if visit.has_landed:
            depth = self._land(entry, visit, delivered)
        else:
            # A job may try it again. Links, though, are only as private as their page.
            is_private = visit.is_private if visit.links else entry.may_be_private
            self._finish(entry.id, State.FAILED, replace(visit, is_private=is_private))
        self.add_links(visit.links, depth + 1, visit.is_private)
        if self._held_entries:
            self._requeue_held()

    def unmapped_sites(self) -> list[tuple[str, bool]]:
        """The origins that start URLs led to, whose sitemaps have not been read."""
        rows = self._execute("SELECT origin, private FROM sites WHERE NOT mapped")
        return [(origin, bool(private)) for origin, private in rows]

    def mark_mapped(self, origin: str) -> None:
        self._execute("UPDATE sites SET mapped = 1 WHERE origin = ?", (origin,))

    def add_site(self, url: str, is_private: bool) -> None:
        assert self._scope
        self._scope.follow_to(origin_of(url))
        self._execute("INSERT OR IGNORE INTO sites VALUES (?, ?, 0)", (origin_of(url), is_private))

    def _is_site(self, url: str) -> bool:
        return self._scope is not None and origin_of(url) in self._scope.origins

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
            for moved in self._reach(visit.url, depth, visit.is_private):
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

    def _reach(
        self, url: str, depth: int, may_be_private: bool
    ) -> list[tuple[Iterable[str], int, bool]]:
        """Returns the links that move up with `url`."""
        key = duplicate_key(url)
        if self._insert(key, url, host_of(url), depth, named=False, private=may_be_private):
            return []
        moved = self._execute(
            "UPDATE urls SET depth = ?1 WHERE key = ?2 AND depth > ?1", (depth, key)
        )
        if not moved.rowcount:
            return []
        row_id, landed, links, private = self._execute(
            "SELECT id, landed, links, private FROM urls WHERE key = ?", (key,)
        ).fetchone()
        if row_id in self._unsettled:
            self._unsettled[row_id].depth = depth
        if links:
            return [(links.split("\n"), depth + 1, bool(private))]
        return [([landed], depth, bool(private))] if landed else []

    def _insert(
        self, key: str, url: str, host: str, depth: int, *, named: bool, private: bool
    ) -> bool:
        inserted = self._execute(
            "INSERT OR IGNORE INTO urls (key, url, host, depth, named, private) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            (key, url, host, depth, int(named), int(private)),
        ).rowcount
        if inserted:
            self.scheduler.add(host)
        return bool(inserted)
