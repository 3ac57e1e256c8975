"""A job: a crawl whose results are kept, so that it can be resumed, replayed and synced.

Each crawl of the site is a pass, and the passes are numbered. The first stores its pages as they
come. Each later one is a Sync. A pass's changes come again until a client has had all of them.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from noxa.core.errors import UsageError
from noxa.core.messages import Skipped
from noxa.core.options import Options
from noxa.core.page import LlmResult, Page, as_json
from noxa.core.urls import duplicate_key, origin_of, request_url
from noxa.core.visits import Entry, Visit
from noxa.frontier.frontier import key_of
from noxa.frontier.tables import TABLES_OF_A_PASS
from noxa.jobs.definition import Access, check_same, definition_of
from noxa.jobs.history import History
from noxa.jobs.schema import decode_page, first_value, stored_page
from noxa.jobs.sync import Sync


class Job:
    """Opening it may change it. The caller commits that, once the frontier is set up too."""

    def __init__(
        self, database: sqlite3.Connection, urls: list[str], options: Options, access: Access
    ) -> None:
        self._database = database
        self._execute = database.execute
        self._options = options
        self.history = History(database)
        self.sync: Sync | None = None
        definition = definition_of(urls, options)
        if not first_value(database, "SELECT 1 FROM job"):
            row = as_json(definition), as_json(access)
            self._execute("INSERT INTO job VALUES (?, ?, 1, 0, 0, 0)", row)
        stored, last_access, self.number, self._is_finished, self.delivered, history_start = (
            self._execute("SELECT * FROM job").fetchone()
        )
        earlier = msgspec.json.decode(stored)
        check_same(earlier, definition, options)
        self.earlier_depth: int = earlier["depth"]
        # After a sync, only another sync may change what is stored.
        self.is_read_only = not options.sync and (self.number > 1 or options.since is not None)
        self._check_usable(history_start)
        if not self.is_read_only:
            self._open_pass(access.cures(msgspec.json.decode(last_access, type=Access)))
            row = as_json(definition), as_json(access)
            self._execute("UPDATE job SET definition = ?, access = ?", row)

    @property
    def last_finished(self) -> int:
        return int(self.number - (not self._is_finished))

    def count_pages(self) -> int:
        return int(first_value(self._database, "SELECT count(*) FROM pages"))

    def pages(self) -> Iterator[Page]:
        for (text,) in self._execute("SELECT page FROM pages ORDER BY rowid"):
            yield replace(decode_page(text), change="added" if self._options.sync else None)

    def failures(self) -> Iterator[tuple[Page, bool]]:
        """Those of this pass, and whether the user named each. A replay has the stored version."""
        wanted = "1" if self._options.sync else "key NOT IN (SELECT key FROM pages)"
        query = f"SELECT page, named FROM failures WHERE {wanted} ORDER BY rowid"
        return ((decode_page(text), bool(named)) for text, named in self._execute(query))

    def record(self, entry: Entry, visit: Visit, *, is_first: bool) -> Skipped | None:
        """Commit a visit with the frontier's changes. Returns what to report instead of it."""
        skipped = self.sync.record(entry, visit, is_first=is_first) if self.sync else None
        page = visit.page if is_first and not skipped else None
        if page and page.ok:
            self._store(visit, page)
        elif page:
            row = key_of(entry), entry.is_named, visit.cause or "permanent", as_json(page)
            self._execute("INSERT INTO failures VALUES (?, ?, ?, ?)", row)
        key, landed = key_of(entry), duplicate_key(visit.url)
        if visit.cause is None and key != landed:
            self._execute("REPLACE INTO redirects VALUES (?, ?)", (key, landed))
        elif visit.cause is None and self.sync:
            self._execute("DELETE FROM redirects WHERE key = ?", (key,))
        self.commit()
        return skipped

    def store_llm_result(self, url: str, result: LlmResult) -> None:
        key = duplicate_key(url)
        if page := stored_page(self._database, key):
            page.llm = result
            self._execute("UPDATE pages SET page = ? WHERE key = ?", (as_json(page), key))
            self._note_llm_result(key, result)
            self.commit()

    def reopen(self) -> None:
        """The first pass has more to fetch, which its client has yet to get."""
        if not self.sync:
            self._set_pass(self.number, is_finished=False)
            self._execute("UPDATE job SET delivered = 0")

    def finish(self) -> None:
        self._set_pass(self.number, is_finished=True)
        self.commit()

    def mark_delivered(self) -> None:
        self._execute("UPDATE job SET delivered = pass")
        self.commit()

    def commit(self) -> None:
        self._database.commit()

    def _check_usable(self, history_start: int) -> None:
        options, since = self._options, self._options.since
        where = f"The job in {options.job}"
        if since is not None and since > self.last_finished:
            raise UsageError(
                f"{where} has finished {self.last_finished} syncs, fewer than `since`."
            )
        if since and since < history_start:
            raise UsageError(
                f"{where} has its changes only since sync {history_start}, from before it was "
                "upgraded. With `since` 0 it gives every page."
            )
        if not self.is_read_only:
            return
        if since is None and self.delivered < self.number:
            raise UsageError(f"{where} has an unfinished sync; add `sync`.")
        if options.depth != self.earlier_depth:
            raise UsageError(f"{where} has been synced, so add `sync` to raise its `depth`.")

    def _open_pass(self, curable: list[str]) -> None:
        if self._is_finished and self.number == 1 and not self.count_pages():
            # The site was down, say. Replaying that for ever would help nobody.
            self._begin_pass(1)
        elif self._is_finished and self._options.sync:
            self._begin_pass(self.number + 1)
        else:
            self._queue_failures_again(curable)
        if self.number > 1:
            self.sync = Sync(self._database, self.number, self._options)
            self.sync.ask_again()

    def _begin_pass(self, number: int) -> None:
        self._set_pass(number, is_finished=False)
        self._execute("UPDATE job SET delivered = min(delivered, ?)", [number - 1])
        for table in (*TABLES_OF_A_PASS, "failures", "findings"):
            self._execute(f"DELETE FROM {table}")

    def _set_pass(self, number: int, *, is_finished: bool) -> None:
        self.number, self._is_finished = number, is_finished
        self._execute("UPDATE job SET pass = ?, finished = ?", (number, is_finished))

    def _queue_failures_again(self, curable: list[str]) -> None:
        failures = self._execute("SELECT rowid, key, named, cause, page FROM failures").fetchall()
        for row, key, is_named, cause, text in failures:
            if cause not in curable:
                continue
            failure = decode_page(text)
            url = request_url(failure.url or "")
            self._execute("DELETE FROM failures WHERE rowid = ?", (row,))
            self._execute(
                "UPDATE urls SET state = 0, private = private OR named OR EXISTS "
                "(SELECT 1 FROM sites WHERE origin = ? AND private) WHERE key = ? AND state = 3",
                (url and origin_of(url), key),
            )
            if is_named and failure.metadata.url:
                # Whether the site is private shows only once it answers.
                query = "DELETE FROM sites WHERE origin = ? AND NOT private AND NOT mapped"
                self._execute(query, (origin_of(failure.metadata.url),))

    def _store(self, visit: Visit, page: Page) -> None:
        key, links = duplicate_key(visit.url), "\n".join(visit.links)
        text = as_json(replace(page, change=None))
        row = key, page.metadata.url, visit.etag, visit.last_modified, visit.is_private, links, text
        self._execute("REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        self.history.log_added(self.number, key)
        if page.llm:
            self._note_llm_result(key, page.llm)

    def _note_llm_result(self, key: str, result: LlmResult) -> None:
        if result.error:
            self._execute("INSERT OR IGNORE INTO llm_failures VALUES (?)", (key,))
        else:
            self._execute("DELETE FROM llm_failures WHERE key = ?", (key,))
