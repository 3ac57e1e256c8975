"""The queue of URLs and what became of each, in SQLite: a temporary file, or a job's."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Mapping
from enum import IntEnum
from itertools import count
from typing import Any

from msgspec.structs import replace

from noxa.core.options import ANY_DEPTH
from noxa.core.urls import duplicate_key, host_of, origin_of, request_url, shown_url
from noxa.core.visits import Entry, Mark, Visit
from noxa.frontier.scheduler import HostScheduler
from noxa.frontier.scope import Scope

# Most links repeat across a site, so the latest ones are remembered outside the database.
_MAX_RECENT_LINKS = 20_000
_ENTRY = "SELECT id, url, host, depth, named, private, mark, pattern FROM urls"
# The marks that a better way to a URL takes back.
_CLEARED_BY_A_LINK = ("suspect", "source", "action")
_CLEARED_BY_A_LIST = (None, "trap", *_CLEARED_BY_A_LINK)

# With their depth, and whether they may be private.
_Links = tuple[Iterable[str], int, bool]


class State(IntEnum):
    QUEUED = 0
    IN_FLIGHT = 1
    DONE = 2
    FAILED = 3
    # It leads to the page of another row.
    REDIRECTED = 4
    # It is not to be visited, for the reason that its mark gives.
    SKIPPED = 5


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
        self.scope = scope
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

    def add_unlinked(self, pages: Iterable[tuple[str, bool]]) -> None:
        """Queue URLs, each with whether it may be private, but follow none of their links."""
        assert self.scope
        for url, may_be_private in pages:
            self.scope.follow_to(origin_of(url))
            self._reach(url, self._max_depth, may_be_private, "listed")

    def extend_from(self, earlier_depth: int) -> None:
        """Follow the links that an earlier run of a job left for their depth."""
        if earlier_depth < self._max_depth:
            query = "SELECT links, private FROM urls WHERE depth = ? AND links != ''"
            for links, private in self._execute(query, (earlier_depth,)):
                self.add_links(links.split("\n"), earlier_depth + 1, bool(private))

    def is_new(self, url: str) -> bool:
        """Whether the URL is one to crawl, at some depth, and is not yet queued or done."""
        scope = self.scope
        if scope is None or url in self._recent_depths:
            return False
        return scope.wants(url) and scope.in_folder(url) and self.id_of(url) is None

    def has_room_for(self, url: str) -> bool:
        """Whether the URL, which no page may have linked to, could be visited now."""
        is_ours = self.scope is not None and self.scope.contains(url) and self.scope.wants(url)
        return is_ours and not self.is_full and self.id_of(url) is None

    def id_of(self, url: str) -> int | None:
        row = self._execute("SELECT id FROM urls WHERE key = ?", (duplicate_key(url),)).fetchone()
        return row[0] if row else None

    def open_urls(self, urls: list[str]) -> list[str]:
        """Those that are queued or being visited."""
        query = "SELECT 1 FROM urls WHERE key = ? AND state < 2"
        return [url for url in urls if self._execute(query, (duplicate_key(url),)).fetchone()]

    def add_links(
        self,
        links: Iterable[str],
        depth: int,
        may_be_private: bool,
        suspects: Mapping[str, str] | None = None,
        mark: Mark | None = None,
    ) -> None:
        """Queue what is new. What is known moves up if this is a shorter way to it.

        Moving a finished page up moves its links too, which is why replies may come in any order.
        `suspects` has the patterns of the links that may lead into a trap.
        """
        pending = self._add(links, depth, may_be_private, suspects or {}, mark, is_again=False)
        while pending:
            pending += self._add(*pending.pop(), {}, None, is_again=True)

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

    def add_skipped(self, url: str, source: Entry, visit: Visit, mark: Mark, pattern: str) -> None:
        """Note a link that is not to be followed. One that logs out never is, whoever has it."""
        key = duplicate_key(url)
        if source.depth < self._max_depth and self.is_new(url):
            self._insert(key, url, host_of(url), source.depth + 1, private=visit.is_private)
        elif mark != "logout":
            return
        query = (
            "UPDATE urls SET state = 5, mark = ?, pattern = ? "
            "WHERE key = ? AND state = 0 AND NOT named"
        )
        if self._execute(query, (mark, pattern, key)).rowcount:
            self.scheduler.add(host_of(url), -1)

    def resume(self, pattern: str) -> None:
        """Queue again the URLs that were skipped for a pattern."""
        self._resume("pattern = ? AND mark IN ('suspect', 'trap')", pattern)

    def resume_traps(self) -> None:
        self._resume("mark IN ('suspect', 'trap', 'source', 'action')")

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

    def links_on_sites(self, visit: Visit) -> list[str]:
        if not (self.scope and visit.links):
            return []
        links, on_subdomains = self.scope.split_links(visit.links, visit.url)
        for url in on_subdomains:
            if url not in self._recent_depths and self.scope.wants(url):
                self._recent_depths[url] = ANY_DEPTH
                self._leave(url, ANY_DEPTH, visit.is_private, "subdomain")
        return links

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

    def _in_scope(self, url: str) -> bool:
        return self.scope is not None and self.scope.contains(url)

    def _begin(self, row_id: int, url: str, host: str, depth: int, *rest: Any) -> Entry:
        named, private, mark, pattern = rest
        self._execute("UPDATE urls SET state = 1 WHERE id = ?", (row_id,))
        entry = Entry(row_id, url, host, depth, bool(named), bool(private), mark, pattern)
        self._unsettled[row_id] = entry
        return entry

    def _give_back(self, entry: Entry) -> None:
        del self._unsettled[entry.id]
        self.scheduler.release(entry.host)

    def _resume(self, condition: str, *values: str) -> None:
        skipped = f"state = 5 AND {condition}"
        query = f"SELECT host, count(*) FROM urls WHERE {skipped} GROUP BY host"
        for host, number in self._execute(query, values).fetchall():
            self.scheduler.add(host, number)
        self._execute(f"UPDATE urls SET state = 0 WHERE {skipped}", values)

    def _add(
        self,
        links: Iterable[str],
        depth: int,
        may_be_private: bool,
        suspects: Mapping[str, str],
        mark: Mark | None,
        *,
        is_again: bool,
    ) -> list[_Links]:
        """Returns the links that move up. Links that come again change no mark."""
        assert self.scope
        moved: list[_Links] = []
        recent = self._recent_depths
        for url in [link for link in links if recent.get(link, depth + 1) > depth]:
            if len(recent) >= _MAX_RECENT_LINKS:
                recent.clear()
            if not (is_again or url in suspects):
                recent[url] = depth
            if not self.scope.wants(url):
                continue
            if not self.scope.in_folder(url):
                self._leave(url, depth, may_be_private, "folder")
            elif depth > self._max_depth:
                self._leave(url, depth, may_be_private, "depth")
            elif url in suspects:
                moved += self._reach(url, depth, may_be_private, "suspect", suspects[url])
            else:
                moved += self._reach(url, depth, may_be_private, mark, keeps_mark=is_again)
        return moved

    def _leave(self, url: str, depth: int, may_be_private: bool, reason: str) -> None:
        if depth <= ANY_DEPTH:
            self._execute(
                "INSERT INTO unfollowed VALUES (?, ?, ?, ?, ?) "
                "ON CONFLICT DO UPDATE SET depth = min(depth, excluded.depth)",
                (duplicate_key(url), url, depth, may_be_private, reason),
            )

    def _add_links_to_later_folders(self) -> None:
        """A page may have linked into the folder of a start URL that had yet to answer."""
        self._recent_depths.clear()
        query = "SELECT url, depth, private FROM unfollowed WHERE reason = 'folder'"
        for url, depth, private in self._execute(query).fetchall():
            if self._in_scope(url):
                self._execute("DELETE FROM unfollowed WHERE key = ?", (duplicate_key(url),))
                self.add_links([url], depth, bool(private))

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

    def _reach(
        self,
        url: str,
        depth: int,
        may_be_private: bool,
        mark: Mark | None = None,
        pattern: str | None = None,
        *,
        keeps_mark: bool = False,
    ) -> list[_Links]:
        """Returns the links that move up with `url`."""
        key, host = duplicate_key(url), host_of(url)
        if self._insert(key, url, host, depth, mark, pattern, private=may_be_private):
            return []
        query = "SELECT id, depth, state, mark FROM urls WHERE key = ?"
        row_id, known_depth, state, known_mark = self._execute(query, (key,)).fetchone()
        cleared = _CLEARED_BY_A_LIST if mark == "listed" else _CLEARED_BY_A_LINK
        is_open = state in (State.QUEUED, State.SKIPPED)
        if is_open and known_mark in cleared and not (pattern or keeps_mark):
            query = "UPDATE urls SET state = 0, mark = ?, pattern = NULL WHERE id = ?"
            self._execute(query, (mark, row_id))
            self.scheduler.add(host, state == State.SKIPPED)
        if known_depth <= depth:
            return []
        self._execute("UPDATE urls SET depth = ? WHERE id = ?", (depth, row_id))
        query = "SELECT landed, links, private FROM urls WHERE id = ?"
        landed, links, private = self._execute(query, (row_id,)).fetchone()
        if row_id in self._unsettled:
            self._unsettled[row_id].depth = depth
        if links:
            return [(links.split("\n"), depth + 1, bool(private))]
        return [([landed], depth, bool(private))] if landed else []

    def _insert(
        self,
        key: str,
        url: str,
        host: str,
        depth: int,
        mark: Mark | None = None,
        pattern: str | None = None,
        *,
        named: bool = False,
        private: bool,
    ) -> bool:
        inserted = self._execute(
            "INSERT OR IGNORE INTO urls (key, url, host, depth, named, private, mark, pattern) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (key, url, host, depth, int(named), int(private), mark, pattern),
        ).rowcount
        if inserted:
            self.scheduler.add(host)
        return bool(inserted)
