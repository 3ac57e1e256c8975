"""The tables of a job. docs/jobs.md describes them, and says when the format's number changes."""

from __future__ import annotations

import sqlite3
from typing import Any

import msgspec

from noxa.core.page import Page

FORMAT_VERSION = 2

# Format 1 had these already, beside those of the frontier.
FIRST_TABLES = """
CREATE TABLE pages (
    key TEXT NOT NULL UNIQUE,
    url TEXT NOT NULL,
    etag TEXT,
    last_modified TEXT,
    private INTEGER NOT NULL,
    links TEXT NOT NULL,
    page TEXT NOT NULL
);
CREATE TABLE redirects (key TEXT PRIMARY KEY, landed TEXT NOT NULL) WITHOUT ROWID;
"""
FORMAT_2_TABLES = """
CREATE TABLE job (
    definition TEXT NOT NULL,
    access TEXT NOT NULL,
    pass INTEGER NOT NULL,
    finished INTEGER NOT NULL,
    delivered INTEGER NOT NULL,
    history_start INTEGER NOT NULL
);
CREATE TABLE failures (
    key TEXT NOT NULL,
    named INTEGER NOT NULL,
    cause TEXT NOT NULL,
    page TEXT NOT NULL
);
CREATE TABLE llm_failures (key TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE findings (
    key TEXT NOT NULL UNIQUE,
    finding TEXT,
    etag TEXT,
    last_modified TEXT,
    private INTEGER,
    links TEXT,
    page TEXT
);
CREATE TABLE history (
    sync INTEGER NOT NULL,
    key TEXT NOT NULL,
    change TEXT NOT NULL,
    added_chunks TEXT,
    deleted_chunks TEXT NOT NULL,
    removal TEXT
);
CREATE INDEX history_by_sync ON history (sync);
"""

decode_page = msgspec.json.Decoder(Page).decode


def first_value(database: sqlite3.Connection, query: str, *parameters: object) -> Any:
    row = database.execute(query, parameters).fetchone()
    return row and row[0]


def stored_page(database: sqlite3.Connection, key: str) -> Page | None:
    text = first_value(database, "SELECT page FROM pages WHERE key = ?", key)
    return decode_page(text) if text else None
