"""The URLs that a crawl knows: which links are queued, at what depth, and which are left."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Mapping
from enum import IntEnum

from noxa.core.options import ANY_DEPTH
from noxa.core.urls import duplicate_key, host_of, origin_of
from noxa.core.visits import Entry, Mark, Visit
from noxa.frontier.scheduler import HostScheduler
from noxa.frontier.scope import Scope

# Most links repeat across a site, so the latest ones are remembered outside the database.
_MAX_RECENT_LINKS = 20_000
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


class KnownUrls:
    def __init__(
        self,
        database: sqlite3.Connection,
        scheduler: HostScheduler,
        scope: Scope | None,
        max_depth: int,
    ) -> None:
        self.scheduler = scheduler
        self.scope = scope
        self._execute = database.execute
        self._max_depth = max_depth
        # The entries that are being visited, by id.
        self._unsettled: dict[int, Entry] = {}
        self._recent_depths: dict[str, int] = {}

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

    def id_of(self, url: str) -> int | None:
        row = self._execute("SELECT id FROM urls WHERE key = ?", (duplicate_key(url),)).fetchone()
        return row[0] if row else None

    def open_urls(self, urls: list[str]) -> list[str]:
        """Those that are queued or being visited."""
        keys = {duplicate_key(url): url for url in urls}
        query = f"SELECT key FROM urls WHERE state < 2 AND key IN ({','.join('?' * len(keys))})"
        found = self._execute(query, list(keys)).fetchall()
        return [url for key, url in keys.items() if (key,) in found]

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

    def links_on_sites(self, visit: Visit) -> list[str]:
        if not (self.scope and visit.links):
            return []
        links, on_subdomains = self.scope.split_links(visit.links, visit.url)
        for url in on_subdomains:
            if url not in self._recent_depths and self.scope.wants(url):
                self._recent_depths[url] = ANY_DEPTH
                self._leave(url, ANY_DEPTH, visit.is_private, "subdomain")
        return links

    def _in_scope(self, url: str) -> bool:
        return self.scope is not None and self.scope.contains(url)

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
