"""Which page each content was first given as."""

from __future__ import annotations

import sqlite3
import zlib
from typing import NamedTuple

from noxa.core.page import Page
from noxa.core.urls import is_same_page


class Original(NamedTuple):
    url: str
    # With the one that is being asked about.
    copies: int


class Duplicates:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def original_of(self, url: str, digests: list[int]) -> Original | None:
        """The other page that has one of the digests."""
        query = f"SELECT url, copies FROM digests WHERE digest IN ({','.join('?' * len(digests))})"
        for other, copies in self._database.execute(query, digests).fetchall():
            if not is_same_page(other, url):
                return Original(other, copies + 1)
        return None

    def with_copies(self) -> set[str]:
        return {url for (url,) in self._database.execute("SELECT url FROM digests WHERE copies")}

    def add_original(self, url: str, digests: list[int]) -> None:
        rows = [(digest, url) for digest in digests]
        self._database.executemany("REPLACE INTO digests VALUES (?, ?, 0)", rows)

    def count_copy(self, digests: list[int]) -> None:
        query = "UPDATE digests SET copies = copies + 1 WHERE digest = ?"
        self._database.executemany(query, [(digest,) for digest in digests])


def of_site(digests: list[int], site: str) -> list[int]:
    """Each site of a crawl gives all its pages, even those that another site has too."""
    salt = zlib.crc32(site.encode())
    return [digest ^ salt for digest in digests]


def as_duplicate(page: Page, original_url: str) -> Page:
    duplicate = page.emptied("duplicate", f"It is a copy of {original_url}.")
    duplicate.duplicate_of = original_url
    return duplicate
