"""Brings a job of format 1 to format 2, in one transaction."""

from __future__ import annotations

import sqlite3

from noxa.core.page import as_json
from noxa.core.sites import bare_host
from noxa.core.urls import host_of
from noxa.core.visits import cause_of
from noxa.extraction.fingerprint import content_digests
from noxa.frontier.duplicates import Duplicates, of_site
from noxa.frontier.tables import FORMAT_2_ADDITIONS
from noxa.jobs.definition import Access
from noxa.jobs.history import History
from noxa.jobs.schema import FORMAT_2_TABLES, decode_page

# Format 1 recorded this cause in the message alone.
_ROBOTS_UNREACHABLE = "robots.txt is unreachable"


def migrate_format_1(database: sqlite3.Connection) -> None:
    # The script leaves its transaction open, until the block commits it or rolls it back.
    with database:
        database.executescript(
            f"BEGIN; ALTER TABLE job RENAME TO old_job; {FORMAT_2_TABLES} {FORMAT_2_ADDITIONS}"
        )
        if row := database.execute("SELECT definition, pass, delivered FROM old_job").fetchone():
            _convert(database, *row)
        for table in ("old_job", "results", "kept", "sitemaps"):
            database.execute(f"DROP TABLE {table}")
        database.execute("PRAGMA user_version = 2")


def _convert(database: sqlite3.Connection, definition: str, number: int, delivered: int) -> None:
    """Format 1 applied a sync as it went, so an interrupted one counts as finished, undelivered."""
    execute = database.execute
    # With no limit on record, a page that was too large gets one more try.
    access = as_json(Access(max_size=0))
    finished = delivered or number > 1
    row = definition, access, number, finished, number if delivered else number - 1, number - 1
    execute("INSERT INTO job VALUES (json_set(?, '$.scope', 'origin'), ?, ?, ?, ?, ?)", row)
    if not finished:
        # So that the rest of the crawl gives no copies of them.
        for url, text, links in execute("SELECT url, page, links FROM pages"):
            digests = content_digests(decode_page(text), links.splitlines())
            Duplicates(database).add_original(url, of_site(digests, bare_host(host_of(url))))
    execute(
        "INSERT INTO llm_failures SELECT key FROM pages "
        "WHERE json_extract(page, '$.llm.error') NOTNULL"
    )
    history = History(database)
    if number > 1:
        # Of the earlier syncs, only the pages that they left are known.
        execute(
            "INSERT INTO history SELECT ?, key, 'added', NULL, '', NULL FROM pages "
            "WHERE key NOT IN (SELECT key FROM results WHERE change = 'added')",
            [number - 1],
        )
    for key, change, named, text in execute("SELECT * FROM results ORDER BY rowid"):
        if change == "added":
            history.log_added(number, key)
            continue
        page = decode_page(text)
        if change == "removed":
            history.log_removed(number, key, page)
        elif change == "changed":
            added = [chunk.id for chunk in page.content.chunks or ()]
            history.log_changed(number, key, added, page.content.deleted_chunk_ids or [])
        else:
            cause = "transient" if _ROBOTS_UNREACHABLE in (page.error or "") else cause_of(page)
            execute("INSERT INTO failures VALUES (?, ?, ?, ?)", (key, named, cause, text))
