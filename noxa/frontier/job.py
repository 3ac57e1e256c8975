"""A job: a crawl whose results are kept, so that it can be resumed, replayed and synced.

Each crawl of the site is a pass. A pass stays open until the client has had all of it, so that
a kill at any moment loses no change.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from noxa.addresses import duplicate_key, request_url, split_user_info, with_scheme
from noxa.errors import UsageError
from noxa.extraction.diff import same_content
from noxa.frontier.records import Entry, Visit
from noxa.options import Options
from noxa.page import Change, Page

# What decides which pages a job has and what they hold. Credentials are not among them.
_DEFINING_OPTIONS = (
    "depth sitemap include_paths exclude_paths ignore_robots mode include exclude "
    "only_main_content summarize sentences extract_prompt extract_json"
).split()
_GONE_STATUSES = (404, 410)
# Stored pages whose URL was not linked, or now redirects to another page.
_UNREACHED = """FROM pages LEFT JOIN urls USING (key)
    WHERE urls.id IS NULL OR (urls.state = 4 AND urls.landed IS NOT NULL)"""
_decode_page = msgspec.json.Decoder(Page).decode


class Job:
    def __init__(self, database: sqlite3.Connection, urls: list[str], options: Options) -> None:
        self._database = database
        self._execute = database.execute
        self._is_sync = options.sync
        definition = _definition(urls, options)
        row = self._execute("SELECT definition, pass, delivered FROM job").fetchone()
        if row is None:
            row = (_json(definition), 1, False)
            self._execute("INSERT INTO job VALUES (?, ?, ?, 0)", row)
        stored, self._pass, delivered = row
        _check_same(msgspec.json.decode(stored), definition, options)
        if delivered and self._execute("SELECT 1 FROM pages LIMIT 1").fetchone() is None:
            # The site was down, say. Replaying that for ever would help nobody.
            self._begin_pass(1)
        elif delivered and self._is_sync:
            self._begin_pass(self._pass + 1)
        elif not self._is_sync and self._pass > 1 and not delivered:
            raise UsageError(f"The job in {options.job} has an unfinished sync; add `sync`.")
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

    def add_validators(self, entry: Entry) -> None:
        if self._pass > 1 and (url := request_url(entry.url)):
            query = "SELECT etag, last_modified FROM pages WHERE key = ?"
            row = self._execute(query, (duplicate_key(url),)).fetchone()
            entry.etag, entry.last_modified = row or (None, None)

    def review(self, visit: Visit) -> Page | None:
        """The page to publish for a visit, or None if it has not changed.

        A page that could not be read anew gets the links that it had last time.
        """
        page, key = visit.page, duplicate_key(visit.url)
        if self._pass == 1:
            return replace(page, change="added") if page and page.ok and self._is_sync else page
        if page is None or not (page.ok or page.http_status in _GONE_STATUSES):
            row = self._execute("SELECT links FROM pages WHERE key = ?", (key,)).fetchone()
            visit.links = [*visit.links, *(row[0].split("\n") if row and row[0] else ())]
            return page
        row = self._execute("SELECT page FROM pages WHERE key = ?", (key,)).fetchone()
        if row is None and not page.ok:
            return page
        if row is None:
            # After a redirect, the linked URL may be that of a stored page which is now removed.
            linked = duplicate_key(request_url(page.url or "") or "")
            if self._execute("SELECT 1 FROM pages WHERE key = ?", (linked,)).fetchone():
                page.url = visit.url
            return replace(page, change="added")
        old = _decode_page(row[0])
        if not page.ok:
            return _removal(old, page)
        # A page keeps the URL it was first delivered under, whichever link led to it this time.
        page.url = old.url
        is_whole = not (old.llm and old.llm.error)
        return None if is_whole and same_content(old, page) else _change(old, page)

    def record(self, entry: Entry, visit: Visit, published: Page | None) -> None:
        """Store the outcome of `review`. The caller commits it together with the links."""
        key, page = duplicate_key(visit.url), visit.page
        row = (visit.etag, visit.last_modified, "\n".join(visit.links), key)
        if page is None:
            return
        if published is None:
            query = "UPDATE pages SET etag = ?, last_modified = ?, links = ? WHERE key = ?"
            self._execute(query, row)
        elif page.ok:
            page.llm = published.llm
            # Without validators the next sync reads the page again, and repeats the failed step.
            self._execute(
                "INSERT OR REPLACE INTO pages (etag, last_modified, links, key, page) "
                "VALUES (?, ?, ?, ?, ?)",
                (*((None, None, *row[2:]) if page.llm and page.llm.error else row), _json(page)),
            )
            change = published.change or "added"
            self._add_result(key, change, published if change == "changed" else None)
        elif published.change == "removed":
            self._remove(key, published, entry.is_named)
        else:
            self._add_result(key, None, page, entry.is_named)
            # A page that fails is still reached, under the URL that it is stored by.
            self._execute(
                "INSERT OR IGNORE INTO urls (key, url, host, depth, state, links) "
                "SELECT key, key, '', ?, 4, links FROM pages WHERE key = ?",
                (entry.depth, key),
            )
        if not page.ok and (visit.is_inconclusive or entry.is_named):
            self.note_gap()

    def note_gap(self) -> None:
        """Part of the site went unseen, so an absent page may still exist."""
        self._execute("UPDATE job SET has_gaps = 1")

    def count_unreached(self) -> int:
        return int(self._execute(f"SELECT count(*) {_UNREACHED}").fetchone()[0])

    def unreached(self) -> Iterator[Page]:
        """Remove the pages that the pass did not come to, unless it has gaps."""
        if self._execute("SELECT has_gaps FROM job").fetchone()[0]:
            return
        for (key,) in self._execute(f"SELECT key {_UNREACHED}").fetchall():
            (stored,) = self._execute("SELECT page FROM pages WHERE key = ?", (key,)).fetchone()
            page = _removal(_decode_page(stored), None)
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
        self._execute("UPDATE job SET pass = ?, delivered = 0, has_gaps = 0", (number,))
        for table in ("urls", "sites", "results"):
            self._execute(f"DELETE FROM {table}")

    def _remove(self, key: str, removal: Page, is_named: bool = False) -> None:
        self._execute("DELETE FROM pages WHERE key = ?", (key,))
        self._add_result(key, "removed", removal, is_named)

    def _add_result(
        self, key: str, change: Change | None, page: Page | None, is_named: bool = False
    ) -> None:
        self._execute(
            "INSERT INTO results VALUES (?, ?, ?, ?)", (key, change, is_named, page and _json(page))
        )


def _change(old: Page, new: Page) -> Page:
    content = new.content
    if content.chunks is not None:
        before = dict.fromkeys(chunk.id for chunk in old.content.chunks or ())
        after = {chunk.id for chunk in content.chunks}
        content = replace(
            content,
            chunks=[chunk for chunk in content.chunks if chunk.id not in before],
            deleted_chunk_ids=[chunk_id for chunk_id in before if chunk_id not in after],
        )
    return replace(new, content=content, change="changed")


def _removal(old: Page, failure: Page | None) -> Page:
    page = Page.without_content(old.url, "empty", "The site no longer leads to this page.")
    if failure:
        page = replace(failure, url=old.url, content=page.content)
    page.metadata, page.depth, page.change = old.metadata, old.depth, "removed"
    if old.content.chunks is not None:
        page.content.chunks = []
        page.content.deleted_chunk_ids = [chunk.id for chunk in old.content.chunks]
    return page


def _definition(urls: list[str], options: Options) -> dict[str, Any]:
    bare = (split_user_info(with_scheme(url))[0] for url in urls)
    has_chunks = options.chunks or options.format == "chunks"
    definition = {name: getattr(options, name) for name in _DEFINING_OPTIONS} | {
        "urls": sorted({request_url(url) or url for url in bare}),
        "format": options.format if options.format in ("html", "llm") else None,
        "chunk_size": options.chunk_size if has_chunks else None,
    }
    plain: dict[str, Any] = msgspec.json.decode(_json(definition))
    return plain


def _check_same(stored: dict[str, Any], given: dict[str, Any], options: Options) -> None:
    for name, value in stored.items():
        if given[name] == value:
            continue
        what = "other start URLs" if name == "urls" else f"another `{name}`"
        if name in ("format", "chunk_size"):
            chunk_size = stored["chunk_size"]
            what = "another `format`"
            value = f"chunks of {chunk_size}" if chunk_size else stored["format"] or "markdown"
        raise UsageError(
            f"The job in {options.job} was made with {what}: {_json(value)}. "
            "Give the same again, or use a new folder."
        )


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()
