"""Find a site's sitemaps and stream the URLs in them."""

from __future__ import annotations

import asyncio
import zlib
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable
from typing import NamedTuple

import msgspec
from ada_url import join_url
from msgspec.structs import replace

from noxa.core import limits
from noxa.core.llms_txt import LLMS_TXT, llms_file_name
from noxa.core.page import MapEntry
from noxa.core.sites import is_same_site
from noxa.core.source import SitemapFile
from noxa.core.urls import duplicate_key, host_of, origin_of, request_url
from noxa.core.visits import TRANSIENT_STATUSES
from noxa.download.context import RunContext
from noxa.download.hop import FetchError, Hop
from noxa.pipelines.items import Fetched
from noxa.workers.pool import WorkerError
from noxa.workers.tasks import ReadSitemap

_USUAL_PATHS = ("sitemap.xml", "sitemap_index.xml", "wp-sitemap.xml")
_MAX_FOLDERS_PER_URL = 6
_MAX_FOLDERS = 24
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

    def __init__(
        self,
        context: RunContext,
        origin: str,
        is_private: bool,
        *,
        start_urls: Iterable[str] = (),
        is_in_scope: Callable[[str], bool] = lambda url: False,
    ) -> None:
        """It also looks beside `start_urls`, and keeps other hosts' URLs that are in scope."""
        self.has_failed = False
        self.has_entries = False
        # Whether it fell back on `llms.txt`, which lists only a choice of the site's pages.
        self.is_partial = False
        self._context = context
        self._origin = origin
        self._is_private = is_private
        self._folders = _folders_of(url for url in start_urls if url.startswith(origin))
        self._is_in_scope = is_in_scope
        self.is_named = False
        self._pending: deque[_Location] = deque()
        self._seen: set[str] = set()
        self._landed: set[str] = set()
        self._foreign = 0

    def name(self, url: str) -> None:
        """Read this sitemap, whatever sites it lists, instead of looking for any."""
        self.is_named = True
        self._add(_Location(url, self._is_private))

    def is_of_this_site(self, url: str) -> bool:
        """Sitemaps often keep an old scheme, or differ from the site by its `www.`."""
        return url.startswith(self._origin) or is_same_site(host_of(url), host_of(self._origin))

    def as_linked(self, url: str) -> str:
        """The URL as the site's own links would spell it."""
        return self._origin + url[len(origin_of(url)) :] if self.is_of_this_site(url) else url

    async def batches(self) -> AsyncGenerator[list[MapEntry]]:
        if not self.is_named and not await self._discover():
            return
        reading: deque[asyncio.Task[tuple[_Location, SitemapFile]]] = deque()
        try:
            while self._pending or reading or self._fall_back():
                while self._pending and len(reading) < _READ_AHEAD:
                    reading.append(asyncio.create_task(self._read(self._pending.popleft())))
                location, file = await reading.popleft()
                for batch in file.batches:
                    entries = self._in_scope(_decode_batch(zlib.decompress(batch)))
                    if self.is_partial:
                        entries = self._pages_of_llms_txt(entries, location)
                    self.has_entries |= bool(entries)
                    yield entries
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
        self._guess(self._origin + path for path in _USUAL_PATHS)
        self._guess(f"{folder}sitemap.xml" for folder in self._folders)
        return True

    def _fall_back(self) -> bool:
        """Look for `llms.txt` if the sitemaps gave nothing. Whether there is now more to read."""
        if not (self.is_named or self.has_entries or self.is_partial):
            self.is_partial = True
            self._guess(folder + LLMS_TXT for folder in (self._origin, *self._folders))
        return bool(self._pending)

    def _guess(self, urls: Iterable[str]) -> None:
        for url in urls:
            self._add(_Location(url, self._is_private, is_guess=True))

    def _add(self, location: _Location) -> None:
        key = duplicate_key(location.url)
        if key not in self._seen:
            self._seen.add(key)
            self._pending.append(location)

    async def _read(self, location: _Location) -> tuple[_Location, SitemapFile]:
        """The file, and its location as found out: whether it is private is then known."""
        options = self._context.options
        obeys_robots = location.is_guess and not options.ignore_robots
        try:
            with self._context.fetcher.lease() as lease:
                hop = Hop(location.may_be_private, obeys_robots, lease=lease)
                reply = await self._context.fetcher.fetch(location.url, hop)
                location = location._replace(may_be_private=reply.hop.is_private)
                fetched = Fetched.of(location.url, reply.response, options)
                return location, await self._parse(location, fetched)
        except (FetchError, WorkerError) as error:
            is_absent = isinstance(error, FetchError) and error.outcome in ("disallowed", "blocked")
            return location, self._unread(location, str(error), is_absent)

    async def _parse(self, location: _Location, fetched: Fetched) -> SitemapFile:
        if fetched.refusal:
            status = fetched.http_status
            is_absent = status < 500 and status not in TRANSIENT_STATUSES
            return self._unread(location, fetched.refusal.error, is_absent)
        # An `llms.txt` may redirect to a file of any name.
        source = replace(fetched.source, file_name=llms_file_name(location.url))
        task = ReadSitemap(source, self._context.options.max_size)
        file = await self._context.services.pool.run(task)
        if not file.is_something_else:
            # Several guesses may redirect to one sitemap.
            if (key := duplicate_key(source.url or location.url)) in self._landed:
                return SitemapFile()
            self._landed.add(key)
        if file.error:
            self._unread(location, file.error, is_absent=file.is_something_else)
        return file if self._add_children(location, file.children) else SitemapFile()

    def _add_children(self, index: _Location, urls: list[str]) -> bool:
        if urls and index.level >= limits.MAX_SITEMAP_LEVELS:
            reason = f"Its indexes nest deeper than {limits.MAX_SITEMAP_LEVELS} levels."
            self._unread(index, reason, is_absent=False)
            return False
        for url in filter(None, map(request_url, urls)):
            self._add(_Location(url, index.may_be_private, index.level + 1))
        return True

    def _unread(self, location: _Location, reason: str | None, is_absent: bool) -> SitemapFile:
        if not (location.is_guess and is_absent):
            self.has_failed = True
            self._context.notice(f"Could not read the sitemap {location.url}. {reason}")
        return SitemapFile()

    def _in_scope(self, entries: list[MapEntry]) -> list[MapEntry]:
        if self.is_named:
            return entries
        kept = [e for e in entries if self.is_of_this_site(e.url) or self._is_in_scope(e.url)]
        self._foreign += len(entries) - len(kept)
        return kept

    def _pages_of_llms_txt(self, entries: list[MapEntry], location: _Location) -> list[MapEntry]:
        """A further `llms.txt` is read in turn, and an `llms-full.txt` only repeats the pages."""
        urls = [self.as_linked(entry.url) for entry in entries]
        self._add_children(location, [url for url in urls if llms_file_name(url) == LLMS_TXT])
        return [MapEntry(url) for url in urls if not llms_file_name(url)]


def _folders_of(urls: Iterable[str]) -> list[str]:
    """The folders that hold the URLs, without the root. Sites are mostly mounted near the top."""
    depths: dict[str, int] = {}
    for url in urls:
        folder = origin_of(url)
        *names, last = url[len(folder) :].partition("?")[0].split("/")
        # /docs is as likely a folder as a page.
        if last and "." not in last:
            names.append(last)
        for depth, name in enumerate(names):
            folder += f"{name}/"
            if depth < _MAX_FOLDERS_PER_URL - 2 or depth >= len(names) - 2:
                depths[folder] = depth
    return sorted(depths, key=depths.__getitem__)[:_MAX_FOLDERS]
