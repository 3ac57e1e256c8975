"""What the server keeps of what it has fetched, so that `read`, `find` and `diff` need no fetch."""

from __future__ import annotations

import re
import sqlite3
from typing import Any

import msgspec
from msgspec import Struct, structs

from noxa.addresses import duplicate_key, request_url, with_scheme
from noxa.limits import MEGABYTE
from noxa.mcp.words import TOKENIZER, indexed_form, match_expression
from noxa.page import Chunk, Page

MAX_ENTRIES = 5000
MAX_BYTES = 256 * MEGABYTE

_HANDLE = re.compile(r"noxa:(\d{1,15})")
_SCHEMA = f"""
CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT, url TEXT, final_url TEXT, used INTEGER, size INTEGER
);
CREATE INDEX entries_by_url ON entries (url);
CREATE INDEX entries_by_final_url ON entries (final_url);
CREATE INDEX entries_by_use ON entries (used, size);
CREATE TABLE bodies (entry INTEGER PRIMARY KEY, body BLOB);
CREATE TABLE passages (id INTEGER PRIMARY KEY, entry INTEGER, chunk BLOB);
CREATE INDEX passages_by_entry ON passages (entry);
CREATE VIRTUAL TABLE words USING fts5 (title, headings, text, content='', tokenize="{TOKENIZER}");
INSERT INTO words (words, rank) VALUES ('rank', 'bm25(0.5, 3.0, 1.0)');
"""
_FIND = """
SELECT chunk FROM words
JOIN passages ON passages.id = words.rowid JOIN entries ON entries.id = entry
WHERE words MATCH :match AND (
    :scope = '' OR entry = :entry OR :scope IN (url, final_url)
    OR instr(url, :below) = 1 OR instr(final_url, :below) = 1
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
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def keep_page(self, page: Page, options: dict[str, Any]) -> Entry:
        """The entry's Page has no chunks: `chunks` gives them."""
        bare = structs.replace(page, content=structs.replace(page.content, chunks=None), llm=None)
        url, final_url = _key(page.url or ""), _key(page.metadata.url or "")
        return self._keep(Entry(bare, options), page.content.chunks or [], url, final_url)

    def keep_text(self, text: str) -> Entry:
        return self._keep(Entry(text), [], None, None)

    def get(self, name: str) -> Entry | None:
        """By handle, or the latest fetch that began or ended at a URL."""
        row = self._db.execute(
            "SELECT id, body FROM entries JOIN bodies ON entry = id "
            "WHERE id = ?1 OR url = ?2 OR final_url = ?2 ORDER BY id DESC LIMIT 1",
            (_id_of(name), _key(name)),
        ).fetchone()
        if row is None:
            return None
        self._db.execute("UPDATE entries SET used = ? WHERE id = ?", (self._tick(), row[0]))
        return structs.replace(msgspec.msgpack.decode(row[1], type=Entry), id=row[0])

    def count_kept(self, urls: list[str]) -> int:
        query = "SELECT 1 FROM entries WHERE url = ?1 OR final_url = ?1"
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
        key = _key(scope) or scope
        bounds = {"scope": key, "below": f"{key.rstrip('/')}/", "entry": _id_of(scope)}
        rows = self._db.execute(_FIND, {"match": match, "limit": limit, **bounds})
        return [_decode_chunk(chunk) for (chunk,) in rows]

    def _keep(
        self, entry: Entry, chunks: list[Chunk], url: str | None, final_url: str | None
    ) -> Entry:
        body, passages = msgspec.msgpack.encode(entry), list(map(msgspec.msgpack.encode, chunks))
        # A passage counts twice, for its part of the index.
        size = len(body) + 2 * sum(map(len, passages))
        with self._db:
            self._make_room(size, url, final_url)
            row = (url, final_url, self._tick(), size)
            added = self._db.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?)", row)
            entry.id = added.lastrowid or 0
            self._db.execute("INSERT INTO bodies VALUES (?, ?)", (entry.id, body))
            for chunk, passage in zip(chunks, passages, strict=True):
                added = self._db.execute(
                    "INSERT INTO passages VALUES (NULL, ?, ?)", (entry.id, passage)
                )
                self._index(None, added.lastrowid, chunk)
        return entry

    def _make_room(self, size: int, url: str | None, final_url: str | None) -> None:
        earlier = self._db.execute("SELECT id FROM entries WHERE url IN (?, ?)", (url, final_url))
        for (entry_id,) in earlier.fetchall():
            self._drop(entry_id)
        count, total = self._db.execute("SELECT count(*), total(size) FROM entries").fetchone()
        while count and (count >= self._max_entries or total + size > self._max_bytes):
            oldest = self._db.execute("SELECT id, size FROM entries ORDER BY used LIMIT 1")
            entry_id, freed = oldest.fetchone()
            self._drop(entry_id)
            count, total = count - 1, total - freed

    def _drop(self, entry_id: int) -> None:
        rows = self._db.execute("SELECT id, chunk FROM passages WHERE entry = ?", [entry_id])
        for passage_id, chunk in rows.fetchall():
            self._index("delete", passage_id, _decode_chunk(chunk))
        self._db.execute("DELETE FROM passages WHERE entry = ?", [entry_id])
        self._db.execute("DELETE FROM bodies WHERE entry = ?", [entry_id])
        self._db.execute("DELETE FROM entries WHERE id = ?", [entry_id])

    def _index(self, command: str | None, passage_id: int | None, chunk: Chunk) -> None:
        """The index holds no text, so to delete a passage it must be given the text again."""
        columns = (chunk.title or "", " ".join(chunk.heading_path), chunk.text)
        self._db.execute(
            "INSERT INTO words (words, rowid, title, headings, text) VALUES (?, ?, ?, ?, ?)",
            (command, passage_id, *map(indexed_form, columns)),
        )

    def _tick(self) -> int:
        self._clock += 1
        return self._clock


_decode_chunk = msgspec.msgpack.Decoder(Chunk).decode


def _key(url: str) -> str | None:
    requested = None if _id_of(url) else request_url(with_scheme(url))
    return requested and duplicate_key(requested)


def _id_of(name: str) -> int | None:
    return int(found[1]) if (found := _HANDLE.fullmatch(name.strip())) else None
