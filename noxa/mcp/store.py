"""What the server keeps of what it has fetched, so that `read`, `find` and `diff` need no fetch."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterable
from itertools import repeat
from typing import Any

import msgspec
from msgspec import Struct, structs

from noxa.core.limits import MEGABYTE
from noxa.core.page import Chunk, Page
from noxa.core.urls import duplicate_key, request_url, with_scheme
from noxa.mcp.words import TOKENIZER, indexed_form, match_expression

MAX_ENTRIES = 5000
MAX_BYTES = 256 * MEGABYTE

_HANDLE = re.compile(r"noxa:(\d{1,15})")
_SCHEMA = f"""
CREATE TABLE entries (id INTEGER PRIMARY KEY AUTOINCREMENT, url TEXT, used INTEGER, size INTEGER);
CREATE INDEX entries_by_url ON entries (url);
CREATE INDEX entries_by_use ON entries (used, size);
-- An entry's own URL, and each that redirected to it or was a duplicate of it.
CREATE TABLE names (url TEXT PRIMARY KEY, entry INTEGER);
CREATE INDEX names_by_entry ON names (entry);
CREATE TABLE bodies (entry INTEGER PRIMARY KEY, body BLOB);
CREATE TABLE passages (id INTEGER PRIMARY KEY AUTOINCREMENT, entry INTEGER, chunk BLOB);
CREATE INDEX passages_by_entry ON passages (entry);
CREATE VIRTUAL TABLE words USING fts5 (title, headings, text, content='', tokenize="{TOKENIZER}");
INSERT INTO words (words, rank) VALUES ('rank', 'bm25(0.5, 3.0, 1.0)');
"""
_FIND = """
SELECT chunk FROM words JOIN passages ON passages.id = words.rowid
WHERE words MATCH :match AND (
    :scope = '' OR entry = :entry
    OR entry IN (SELECT entry FROM names WHERE url = :scope OR instr(url, :below) = 1)
) ORDER BY rank LIMIT :limit
"""


class Entry(Struct):
    """A page with the content options that it was fetched with, or the text of a long result."""

    content: Page | str
    options: dict[str, Any] = {}
    id: int = 0

    @property
    def handle(self) -> str:
        return f"noxa:{self.id}"


class Store:
    """A temporary file that SQLite deletes. The least recently used entries make room for new."""

    def __init__(self, max_entries: int = MAX_ENTRIES, max_bytes: int = MAX_BYTES) -> None:
        self._max_entries, self._max_bytes = max_entries, max_bytes
        self._clock = 0
        # Indexing is most of the cost of keeping a page, so it waits for a search.
        self._last_indexed = 0
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def keep_page(self, page: Page, options: dict[str, Any]) -> Entry:
        """The entry's Page has no chunks: `chunks` gives them."""
        bare = structs.replace(page, content=structs.replace(page.content, chunks=None), llm=None)
        return self._keep(Entry(bare, options), page.content.chunks or [], _keys(page))

    def keep_duplicate(self, page: Page) -> None:
        """Make its URLs lead to the page that it is a copy of, if that is kept."""
        original = _key(page.duplicate_of or "")
        row = self._db.execute("SELECT id FROM entries WHERE url = ?", [original]).fetchone()
        if row is None:
            return
        with self._db:
            names = self._names_replacing([url for url in _keys(page) if url != original])
            self._db.executemany("REPLACE INTO names VALUES (?, ?)", zip(names, repeat(row[0])))

    def keep_text(self, text: str) -> Entry:
        return self._keep(Entry(text), [], [])

    def get(self, name: str) -> Entry | None:
        """By handle, or the latest fetch that began or ended at a URL."""
        row = self._db.execute(
            "SELECT entry, body FROM bodies "
            "WHERE entry = coalesce(?, (SELECT entry FROM names WHERE url = ?))",
            (_id_of(name), _key(name)),
        ).fetchone()
        if row is None:
            return None
        self._db.execute("UPDATE entries SET used = ? WHERE id = ?", (self._tick(), row[0]))
        return structs.replace(msgspec.msgpack.decode(row[1], type=Entry), id=row[0])

    def count_kept(self, urls: list[str]) -> int:
        query = "SELECT 1 FROM names WHERE url = ?"
        return sum(self._db.execute(query, [_key(url)]).fetchone() is not None for url in urls)

    def chunks(self, entry: Entry) -> list[Chunk]:
        rows = self._db.execute(
            "SELECT chunk FROM passages WHERE entry = ? ORDER BY id", [entry.id]
        )
        return [_decode_chunk(chunk) for (chunk,) in rows]

    def find(self, query: str, scope: str, limit: int) -> list[Chunk]:
        """The best passages of the pages at or below the URL `scope`, or of all pages."""
        if not (match := match_expression(query)):
            return []
        self._index_new_passages()
        key = _key(scope) or scope
        bounds = {"scope": key, "below": f"{key.rstrip('/')}/", "entry": _id_of(scope)}
        rows = self._db.execute(_FIND, {"match": match, "limit": limit, **bounds})
        return [_decode_chunk(chunk) for (chunk,) in rows]

    def _keep(self, entry: Entry, chunks: list[Chunk], urls: list[str]) -> Entry:
        """The last of `urls` is where the fetch ended."""
        body, passages = msgspec.msgpack.encode(entry), list(map(msgspec.msgpack.encode, chunks))
        with self._db:
            names = self._names_replacing(urls)
            # A passage counts twice, for its part of the index.
            size = len(body) + 2 * sum(map(len, passages)) + sum(map(len, names))
            self._make_room(size)
            row = (urls[-1] if urls else None, self._tick(), size)
            added = self._db.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?)", row)
            entry.id = added.lastrowid or 0
            self._db.execute("INSERT INTO bodies VALUES (?, ?)", (entry.id, body))
            self._db.executemany("REPLACE INTO names VALUES (?, ?)", zip(names, repeat(entry.id)))
            rows = zip(repeat(entry.id), passages)
            self._db.executemany("INSERT INTO passages VALUES (NULL, ?, ?)", rows)
        return entry

    def _names_replacing(self, urls: list[str]) -> set[str]:
        """Drops what is kept at the URLs. Returns them, with those that led there."""
        return {*urls, *(name for url in urls for name in self._drop_version_at(url))}

    def _drop_version_at(self, url: str) -> list[str]:
        """Returns the URLs that led to it."""
        earlier = self._db.execute("SELECT id FROM entries WHERE url = ?", [url]).fetchone()
        if earlier is None:
            return []
        names = self._db.execute("SELECT url FROM names WHERE entry = ?", earlier).fetchall()
        self._drop(earlier[0])
        return [name for (name,) in names]

    def _make_room(self, size: int) -> None:
        count, total = self._db.execute("SELECT count(*), total(size) FROM entries").fetchone()
        while count and (count >= self._max_entries or total + size > self._max_bytes):
            oldest = self._db.execute("SELECT id, size FROM entries ORDER BY used LIMIT 1")
            entry_id, freed = oldest.fetchone()
            self._drop(entry_id)
            count, total = count - 1, total - freed

    def _drop(self, entry_id: int) -> None:
        query = "SELECT id, chunk FROM passages WHERE entry = ? AND id <= ?"
        self._index("delete", self._db.execute(query, (entry_id, self._last_indexed)))
        for table in ("passages", "bodies", "names"):
            self._db.execute(f"DELETE FROM {table} WHERE entry = ?", [entry_id])
        self._db.execute("DELETE FROM entries WHERE id = ?", [entry_id])

    def _index_new_passages(self) -> None:
        query = "SELECT id, chunk FROM passages WHERE id > ?"
        with self._db:
            self._index(None, self._db.execute(query, [self._last_indexed]))
        (newest,) = self._db.execute("SELECT max(id) FROM passages").fetchone()
        self._last_indexed = newest or 0

    def _index(self, command: str | None, passages: Iterable[tuple[int, bytes]]) -> None:
        """The index holds no text, so to delete a passage it must be given the text again."""
        self._db.executemany(
            "INSERT INTO words (words, rowid, title, headings, text) VALUES (?, ?, ?, ?, ?)",
            ((command, number, *_columns(_decode_chunk(chunk))) for number, chunk in passages),
        )

    def _tick(self) -> int:
        self._clock += 1
        return self._clock


_decode_chunk = msgspec.msgpack.Decoder(Chunk).decode


def _columns(chunk: Chunk) -> Iterable[str]:
    return map(indexed_form, (chunk.title or "", " ".join(chunk.heading_path), chunk.text))


def _keys(page: Page) -> list[str]:
    return [key for url in (page.url, page.metadata.url) if (key := _key(url or ""))]


def _key(url: str) -> str | None:
    requested = None if _id_of(url) else request_url(with_scheme(url))
    return requested and duplicate_key(requested)


def _id_of(name: str) -> int | None:
    return int(found[1]) if (found := _HANDLE.fullmatch(name.strip())) else None
