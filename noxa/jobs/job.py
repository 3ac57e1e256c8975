"""A job: a crawl whose results are kept, so that it can be resumed, replayed and synced.

Each crawl of the site is a pass. A pass stays open until the client has had all of it, so that
a kill at any moment loses no change.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from noxa.core.errors import UsageError
from noxa.core.options import Options
from noxa.core.page import Change, Page
from noxa.core.urls import duplicate_key, origin_of, request_url
from noxa.core.visits import GONE_STATUSES, CacheValidators, Entry, Visit, is_retryable
from noxa.jobs import changes
from noxa.jobs.definition import check_same, definition_of

# Stored pages that this pass has neither found nor failed to read.
_UNREACHED = """FROM pages WHERE key NOT IN (SELECT key FROM kept)
    AND NOT EXISTS (SELECT 1 FROM urls WHERE urls.key = pages.key AND state = 2)"""
_decode_page = msgspec.json.Decoder(Page).decode


class Job:
    def __init__(self, database: sqlite3.Connection, urls: list[str], options: Options) -> None:
        self._database = database
        self._execute = database.execute
        self._is_sync = options.sync
        # Reviewed as removed, but not yet recorded.
        self._removing: set[str] = set()
        definition = definition_of(urls, options)
        row = self._execute("SELECT definition, pass, delivered FROM job").fetchone()
        if row is None:
            row = (_json(definition), 1, False)
            self._execute("INSERT INTO job (definition, pass, delivered) VALUES (?, ?, ?)", row)
        stored, self._pass, delivered = row
        check_same(msgspec.json.decode(stored), definition, options)
        if delivered and self._value("SELECT 1 FROM pages LIMIT 1") is None:
            # The site was down, say. Replaying that for ever would help nobody.
            self._begin_pass(1)
        elif delivered and self._is_sync:
            self._begin_pass(self._pass + 1)
        elif not self._is_sync and self._pass > 1 and not delivered:
            raise UsageError(f"The job in {options.job} has an unfinished sync; add `sync`.")
        elif not self.is_replay_only:
            self._continue_pass()
        self.commit()

    @property
    def is_replay_only(self) -> bool:
        """After a sync, only another sync may change what is stored."""
        return not self._is_sync and self._pass > 1

    def replay(self) -> Iterator[tuple[Page, bool]]:
        """What earlier runs of this pass gave, and whether the user named each page."""
        if not self._is_sync:
            for (stored,) in self._execute("SELECT page FROM pages ORDER BY rowid"):
                yield _decode_page(stored), False
        wanted = "1" if self._is_sync else "change IS NULL AND pages.key IS NULL"
        for change, named, stored in self._execute(
            "SELECT change, named, coalesce(results.page, pages.page) FROM results "
            f"LEFT JOIN pages USING (key) WHERE {wanted} ORDER BY results.rowid"
        ):
            yield replace(_decode_page(stored), change=change), bool(named)

    def known(self, entry: Entry) -> CacheValidators | None:
        if self._pass == 1:
            return None
        query = "SELECT url, etag, last_modified FROM pages WHERE key = ?"
        row = self._execute(query, (self._last_landing(entry),)).fetchone()
        return CacheValidators(*row) if row else None

    def review(self, entry: Entry, visit: Visit) -> Page | None:
        """The page to publish for a visit, or None if it has not changed.

        Where a stored page could not be read anew, the visit gets the links that it had.
        """
        page = visit.page
        if self._pass == 1:
            return replace(page, change="added") if page and page.ok and self._is_sync else page
        if page and page.ok:
            return self._compare(entry, visit, page)
        if page and (key := self._gone_key(entry, visit)) and key not in self._removing:
            self._removing.add(key)
            return changes.removed(self._stored(key), page)
        for key in self._kept_keys(entry, visit):
            query = "SELECT links, private FROM pages WHERE key = ?"
            links, private = self._execute(query, (key,)).fetchone()
            visit.links, visit.is_private = [*visit.links, *links.splitlines()], bool(private)
        return page

    def record(self, entry: Entry, visit: Visit, published: Page | None) -> None:
        """Store the outcome of `review`. The caller commits it together with the links."""
        page = visit.page
        if page and page.ok:
            self._store(visit, page, published)
        elif published and published.change == "removed":
            self._remove(duplicate_key(published.metadata.url or ""), published, entry.is_named)
        elif page:
            kept = self._kept_keys(entry, visit)
            self._database.executemany("INSERT OR IGNORE INTO kept VALUES (?)", zip(kept))
            self._add_result(kept[0] if kept else _key_of(entry), None, page, entry.is_named)
        if page and not page.ok and (visit.is_inconclusive or entry.is_named):
            self.note_gap()

    def record_way(self, entry: Entry, visit: Visit) -> None:
        """Remember where a URL led, also when another URL delivers that page."""
        if entry.is_named and visit.had_temporary_redirect:
            self._execute("UPDATE job SET has_detour = 1")
        if not visit.has_landed or (visit.page and not visit.page.ok):
            return
        key, landed = _key_of(entry), duplicate_key(visit.url)
        if key != landed:
            self._execute("INSERT OR REPLACE INTO redirects VALUES (?, ?)", (key, landed))
        elif self._pass > 1:
            self._execute("DELETE FROM redirects WHERE key = ?", (key,))

    def sitemaps(self, origin: str) -> list[str]:
        """Those that the site had, which a pass must read or find gone to be complete."""
        return [
            url for (url,) in self._execute("SELECT url FROM sitemaps WHERE origin = ?", [origin])
        ]

    def record_sitemaps(self, origin: str, urls: Iterable[str]) -> None:
        self._execute("DELETE FROM sitemaps WHERE origin = ?", (origin,))
        rows = ((url, origin) for url in urls)
        self._database.executemany("INSERT OR REPLACE INTO sitemaps VALUES (?, ?)", rows)

    def note_gap(self) -> None:
        """Part of the site went unseen, so an absent page may still exist."""
        self._execute("UPDATE job SET has_gaps = 1")

    def count_unreached(self) -> int:
        return int(self._value(f"SELECT count(*) {_UNREACHED}"))

    def unreached(self) -> Iterator[Page]:
        """Remove the pages that the pass did not come to, unless it has gaps."""
        keys = [key for (key,) in self._execute(f"SELECT key {_UNREACHED}")]
        # Such as a maintenance page, which stands in for the site for a while.
        is_stand_in = self._value("SELECT has_detour FROM job") and 2 * len(keys) > self._value(
            "SELECT count(*) FROM pages"
        )
        if is_stand_in or self._value("SELECT has_gaps FROM job"):
            return
        for key in keys:
            page = changes.removed(self._stored(key))
            self._remove(key, page)
            self.commit()
            yield page

    def commit(self) -> None:
        self._database.commit()

    def mark_delivered(self) -> None:
        self._execute("UPDATE job SET delivered = 1")
        self.commit()

    def _begin_pass(self, number: int) -> None:
        self._pass = number
        self._execute(
            "UPDATE job SET pass = ?, delivered = 0, has_gaps = 0, has_detour = 0", [number]
        )
        for table in ("urls", "sites", "results", "kept"):
            self._execute(f"DELETE FROM {table}")

    def _continue_pass(self) -> None:
        """Queue the URLs again whose failure may be over."""
        failures = self._execute("SELECT rowid, named, page FROM results WHERE change IS NULL")
        for row, is_named, stored in failures.fetchall():
            if is_retryable(page := _decode_page(stored)):
                self._execute("DELETE FROM results WHERE rowid = ?", (row,))
                self._queue_again(page, bool(is_named))
        if self._value("SELECT 1 FROM urls WHERE state = 0 LIMIT 1"):
            self._execute("UPDATE job SET delivered = 0")

    def _queue_again(self, failure: Page, is_named: bool) -> None:
        url = request_url(failure.url or "")
        self._execute(
            "UPDATE urls SET state = 0, private = private OR named OR EXISTS "
            "(SELECT 1 FROM sites WHERE origin = ? AND private) WHERE key = ? AND state = 3",
            (url and origin_of(url), duplicate_key(url or failure.url or "")),
        )
        if is_named and failure.metadata.url:
            # Whether the site is private shows only once it answers.
            query = "DELETE FROM sites WHERE origin = ? AND NOT private AND NOT mapped"
            self._execute(query, (origin_of(failure.metadata.url),))

    def _compare(self, entry: Entry, visit: Visit, page: Page) -> Page | None:
        key = duplicate_key(visit.url)
        if not self._has(key):
            # After a redirect, the linked URL may be that of a stored page which is now removed.
            if self._has(_key_of(entry)):
                page.url = visit.url
            return replace(page, change="added")
        old = self._stored(key)
        # A page keeps the URLs it was first delivered under, whichever link led to it this time.
        page.url, page.metadata.url = old.url, old.metadata.url
        return None if changes.is_unchanged(old, page) else changes.changed(old, page)

    def _store(self, visit: Visit, page: Page, published: Page | None) -> None:
        key = duplicate_key(visit.url)
        page.llm = published.llm if published else None
        # Without validators the next sync reads the page again, and repeats a failed LLM step.
        validators = (
            (None, None) if page.llm and page.llm.error else (visit.etag, visit.last_modified)
        )
        row = (*validators, visit.is_private, "\n".join(visit.links), key)
        if published is None:
            columns = "etag = ?, last_modified = ?, private = ?, links = ?"
            self._execute(f"UPDATE pages SET {columns} WHERE key = ?", row)
            return
        self._execute(
            "INSERT OR REPLACE INTO pages (etag, last_modified, private, links, key, url, page) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)",
            (*row, page.metadata.url, _json(page)),
        )
        change = published.change or "added"
        self._add_result(key, change, published if change == "changed" else None)

    def _last_landing(self, entry: Entry) -> str:
        key = _key_of(entry)
        return str(self._value("SELECT landed FROM redirects WHERE key = ?", key) or key)

    def _gone_key(self, entry: Entry, visit: Visit) -> str | None:
        if not visit.page or visit.page.http_status not in GONE_STATUSES:
            return None
        return next(filter(self._has, (_key_of(entry), duplicate_key(visit.url))), None)

    def _kept_keys(self, entry: Entry, visit: Visit) -> list[str]:
        """The stored pages that a visit which brought no new content stands for."""
        keys = [duplicate_key(visit.url)]
        if self._pass == 1 or (visit.page and visit.page.http_status in GONE_STATUSES):
            return []
        if visit.page:
            keys = [self._last_landing(entry), *keys]
        return list(filter(self._has, dict.fromkeys(keys)))

    def _has(self, key: str) -> bool:
        return self._value("SELECT 1 FROM pages WHERE key = ?", key) is not None

    def _stored(self, key: str) -> Page:
        return _decode_page(self._value("SELECT page FROM pages WHERE key = ?", key))

    def _remove(self, key: str, removal: Page, is_named: bool = False) -> None:
        self._execute("DELETE FROM pages WHERE key = ?", (key,))
        self._removing.discard(key)
        self._add_result(key, "removed", removal, is_named)

    def _add_result(
        self, key: str, change: Change | None, page: Page | None, is_named: bool = False
    ) -> None:
        self._execute(
            "INSERT INTO results VALUES (?, ?, ?, ?)", (key, change, is_named, page and _json(page))
        )

    def _value(self, query: str, *parameters: object) -> Any:
        row = self._execute(query, parameters).fetchone()
        return row and row[0]


def _key_of(entry: Entry) -> str:
    return duplicate_key(request_url(entry.url) or entry.url if entry.is_named else entry.url)


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()
