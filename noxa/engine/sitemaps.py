"""Find a site's sitemaps and stream the URLs in them."""

from __future__ import annotations

import asyncio
import zlib
from collections import deque
from collections.abc import AsyncGenerator
from typing import NamedTuple

import msgspec
from ada_url import join_url

from noxa.core import limits
from noxa.core.page import MapEntry
from noxa.core.sites import bare_host
from noxa.core.source import SitemapFile
from noxa.core.urls import duplicate_key, host_of, request_url
from noxa.core.visits import TRANSIENT_STATUSES
from noxa.download.budget import Lease
from noxa.download.context import RunContext
from noxa.download.hop import FetchError, Hop
from noxa.pipelines.items import Fetched
from noxa.workers.pool import WorkerError
from noxa.workers.tasks import ReadSitemap

_USUAL_PATHS = ("sitemap.xml", "sitemap_index.xml", "wp-sitemap.xml")
_READ_AHEAD = 3
_decode_batch = msgspec.msgpack.Decoder(list[MapEntry]).decode


class _Location(NamedTuple):
    url: str
    may_be_private: bool
    level: int = 0
    # Nothing lists it, so its absence is no news, and robots.txt may rule it out.
    is_guess: bool = False


class SitemapReader:
    """Reads one site's sitemaps. A bad one is reported, and the rest go on."""

    def __init__(self, context: RunContext, origin: str, is_private: bool) -> None:
        self.has_failed = False
        self.has_entries = False
        self._context = context
        self._origin = origin
        self._is_private = is_private
        self._site: str | None = _site_of(origin)
        self._pending: deque[_Location] = deque()
        self._seen: set[str] = set()
        self._foreign = 0

    def name(self, url: str) -> None:
        """Read this sitemap, whatever sites it lists, instead of looking for any."""
        self._site = None
        self._add(_Location(url, self._is_private))

    async def batches(self) -> AsyncGenerator[list[MapEntry]]:
        if self._site and not await self._discover():
            return
        reading: deque[asyncio.Task[SitemapFile]] = deque()
        try:
            while self._pending or reading:
                while self._pending and len(reading) < _READ_AHEAD:
                    reading.append(asyncio.create_task(self._read(self._pending.popleft())))
                for batch in (await reading.popleft()).batches:
                    yield self._of_this_site(_decode_batch(zlib.decompress(batch)))
        finally:
            for task in reading:
                task.cancel()
        if self._foreign:
            self._context.notice(f"Left out {self._foreign:,} sitemap URLs of other sites.")

    async def _discover(self) -> bool:
        rules = await self._context.robots(self._origin, self._is_private)
        if rules.file.error and not self._context.options.ignore_robots:
            self.has_failed = True
            return False
        for listed in rules.sitemaps:
            try:
                url = request_url(join_url(self._origin, listed))
            except ValueError:
                url = None
            if url:
                self._add(_Location(url, rules.file.is_private))
            else:
                self._context.notice(f"{self._origin}robots.txt lists a sitemap with a bad URL.")
        for path in _USUAL_PATHS:
            self._add(_Location(self._origin + path, self._is_private, is_guess=True))
        return True

    def _add(self, location: _Location) -> None:
        key = duplicate_key(location.url)
        if key not in self._seen:
            self._seen.add(key)
            self._pending.append(location)

    async def _read(self, location: _Location) -> SitemapFile:
        with self._context.fetcher.lease() as lease:
            return await self._fetch_and_parse(location, lease)

    async def _fetch_and_parse(self, location: _Location, lease: Lease) -> SitemapFile:
        options = self._context.options
        hop = Hop(
            location.may_be_private, location.is_guess and not options.ignore_robots, lease=lease
        )
        try:
            reply = await self._context.fetcher.fetch(location.url, hop)
            fetched = Fetched.of(location.url, reply.response, options)
            if fetched.refusal:
                status = fetched.http_status
                is_absent = status < 500 and status not in TRANSIENT_STATUSES
                return self._unread(location, fetched.refusal.error, is_absent)
            file = await self._context.services.pool.run(
                ReadSitemap(fetched.source, options.max_size)
            )
        except (FetchError, WorkerError) as error:
            is_absent = isinstance(error, FetchError) and error.outcome in ("disallowed", "blocked")
            return self._unread(location, str(error), is_absent)
        if file.error:
            self._unread(location, file.error, is_absent=file.is_something_else)
        if file.children and location.level >= limits.MAX_SITEMAP_LEVELS:
            levels = limits.MAX_SITEMAP_LEVELS
            return self._unread(location, f"Its indexes nest deeper than {levels} levels.", False)
        for child in filter(None, map(request_url, file.children)):
            self._add(_Location(child, reply.hop.is_private, location.level + 1))
        return file

    def _unread(self, location: _Location, reason: str | None, is_absent: bool) -> SitemapFile:
        if not (location.is_guess and is_absent):
            self.has_failed = True
            self._context.notice(f"Could not read the sitemap {location.url}. {reason}")
        return SitemapFile()

    def _of_this_site(self, entries: list[MapEntry]) -> list[MapEntry]:
        prefix = self._origin if self._site else ""
        own = [e for e in entries if e.url.startswith(prefix) or _site_of(e.url) == self._site]
        self._foreign += len(entries) - len(own)
        self.has_entries |= bool(own)
        return own


def _site_of(url: str) -> str:
    """Sitemaps often keep an old scheme, or differ from the site by its `www.`."""
    return bare_host(host_of(url))
