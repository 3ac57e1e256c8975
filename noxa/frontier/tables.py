"""The frontier's tables. They are part of the job format: see docs/jobs.md before changing them."""

from __future__ import annotations

import sqlite3
from typing import Literal

FORMAT_1_TABLES = """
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
FORMAT_2_ADDITIONS = """
ALTER TABLE urls ADD COLUMN mark TEXT;
ALTER TABLE urls ADD COLUMN pattern TEXT;
CREATE INDEX skipped ON urls (pattern) WHERE state = 5;
CREATE TABLE unfollowed (
    key TEXT PRIMARY KEY,
    url TEXT NOT NULL,
    depth INTEGER NOT NULL,
    private INTEGER NOT NULL,
    reason TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE digests (
    digest INTEGER PRIMARY KEY,
    url TEXT NOT NULL,
    copies INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE facts (kind TEXT, value TEXT, PRIMARY KEY (kind, value)) WITHOUT ROWID;
"""
SCHEMA = FORMAT_1_TABLES + FORMAT_2_ADDITIONS
# Those that hold what one crawl of a site found, and so are emptied for the next.
TABLES_OF_A_PASS = ("urls", "sites", "unfollowed", "digests")

FactKind = Literal["folder", "indexed", "noindex", "section", "translation", "session_id"]


def temporary_database(schema: str) -> sqlite3.Connection:
    """It stays in memory while it is small, and is deleted when it is closed."""
    database = sqlite3.connect("")
    database.executescript(f"PRAGMA journal_mode = OFF; {schema}")
    return database


class Facts(set[str]):
    """Things of one kind that a crawl has learnt about its sites. A job keeps them."""

    def __init__(self, database: sqlite3.Connection, kind: FactKind) -> None:
        rows = database.execute("SELECT value FROM facts WHERE kind = ?", (kind,))
        super().__init__(value for (value,) in rows)
        self._execute, self._kind = database.execute, kind

    def learn(self, value: str) -> None:
        self.add(value)
        self._execute("INSERT OR IGNORE INTO facts VALUES (?, ?)", (self._kind, value))

    def forget(self, value: str) -> None:
        self.discard(value)
        self._execute("DELETE FROM facts WHERE kind = ? AND value = ?", (self._kind, value))
