"""List a site's URLs: from its sitemaps, or else by following its links."""

from __future__ import annotations

import asyncio
import re
import sqlite3
from collections import Counter
from contextlib import aclosing, closing

from noxa.core.calendars import is_calendar_view
from noxa.core.messages import Event, Finished, Mapped, Result
from noxa.core.options import ANY_DEPTH
from noxa.core.page import MapEntry, Outcome
from noxa.core.urls import duplicate_key, origin_of, shown_url
from noxa.download.fetcher import checked_url
from noxa.download.hop import FetchError, Hop
from noxa.engine.loop import Crawl, local_scheduler
from noxa.engine.sitemaps import SitemapReader
from noxa.engine.visitor import LocalVisitor
from noxa.frontier.duplicates import Duplicates
from noxa.frontier.frontier import Frontier
from noxa.frontier.omissions import links_left, skipped_patterns
from noxa.frontier.scope import Scope
from noxa.frontier.tables import SCHEMA, temporary_database
from noxa.spiders.base import BaseSpider

_SITEMAP_NAME = re.compile(r"\.(xml|txt|gz)$")
_SITEMAP_START = re.compile(rb"<(urlset|sitemapindex)\b|\A\s*https?://\S+\s")
_LEFT_OUT = {
    "duplicate": "copies and empty calendar views; `keep_duplicates` lists them",
    "disallowed": "URLs that robots.txt disallows, that say noindex or that lead out of scope",
}
_LISTED_SCHEMA = "CREATE TABLE listed (key TEXT PRIMARY KEY) WITHOUT ROWID;"


class MapSpider(BaseSpider):
    name = "noxa-map"
    _listed = 0

    async def run(self) -> Finished:
        named = shown_url(self.run_context.named_urls[0])
        self._scope = Scope([named], self.run_context.options)
        try:
            url = checked_url(named)
        except FetchError as error:
            self.run_context.notice(error.as_page(named).failure_line())
            return Finished("the URL failed", named_failures=1)
        with closing(temporary_database(SCHEMA + _LISTED_SCHEMA)) as database:
            landed, is_private, is_sitemap = await self._locate(url)
            # Without its links, /docs counts as a folder unless it is named like a file.
            below = [] if "." in landed.rpartition("/")[2] else [f"{landed}/"]
            self._scope.folders.update(filter(None, [self._scope.start_folder(landed, below)]))
            origin = origin_of(landed)
            self._scope.follow_to(origin)
            reader = SitemapReader(
                self.run_context,
                origin,
                is_private,
                start_urls=[landed],
                is_in_scope=self._scope.is_on_subdomain,
            )
            if is_sitemap:
                reader.name(url)
            has_wanted = await self._list_sitemaps(reader, database, origin, is_private)
            if is_sitemap and reader.has_failed and not reader.has_entries:
                return Finished("the URL failed", named_failures=1)
            if is_sitemap or self._is_full or (has_wanted and not reader.is_partial):
                return self._finished("every sitemap is read")
            self._scope.folders.clear()
            why = (
                "the site's lists are partial" if reader.has_entries else "no sitemap could be read"
            )
            return await self._follow_links(database, why)

    async def _locate(self, url: str) -> tuple[str, bool, bool]:
        """Where the URL leads, whether it may be private, and if it is a sitemap."""
        if _SITEMAP_NAME.search(url.partition("?")[0]):
            return url, True, True
        fetcher, obeys_robots = self.run_context.fetcher, not self.run_context.options.ignore_robots
        try:
            with fetcher.lease() as lease:
                reply = await fetcher.fetch(
                    url, Hop(True, obeys_robots, refuses_assets=True, lease=lease)
                )
        except FetchError:
            # Its sitemaps may be fine all the same.
            return url, True, False
        if _SITEMAP_START.search(reply.response.body, 0, 1024):
            return reply.response.url, True, True
        return reply.response.url, reply.hop.is_private, False

    async def _list_sitemaps(
        self, reader: SitemapReader, database: sqlite3.Connection, origin: str, is_private: bool
    ) -> bool:
        """Whether any of their URLs is in scope: they may be of another part of the site."""
        has_wanted, disallowed = False, 0
        async with aclosing(reader.batches()) as batches:
            async for listed in batches:
                entries = [entry for entry in listed if self._scope.allows_path(entry.url)]
                has_wanted |= bool(entries)
                if not self.run_context.options.ignore_robots:
                    count = len(entries)
                    entries = await self._allowed(entries, reader, origin, is_private)
                    disallowed += count - len(entries)
                await self._list([entry for entry in entries if _is_new(entry, database)])
                if self._is_full:
                    break
        if disallowed:
            self.run_context.notice(f"Left out {disallowed:,} URLs that robots.txt disallows.")
        return has_wanted

    async def _allowed(
        self, entries: list[MapEntry], reader: SitemapReader, origin: str, is_private: bool
    ) -> list[MapEntry]:
        """Each subdomain has a robots.txt of its own."""
        robots = self.run_context.robots
        own = await robots(origin, is_private)
        origins = () if reader.is_named else {origin_of(entry.url) for entry in entries}
        others = [other for other in origins if not reader.is_of_this_site(other)]
        found = await asyncio.gather(*(robots(other, own.file.is_private) for other in others))
        rules = dict(zip(others, found, strict=True))
        return [
            entry for entry in entries if rules.get(origin_of(entry.url), own).allows(entry.url)
        ]

    async def _follow_links(self, database: sqlite3.Connection, why: str) -> Finished:
        frontier = Frontier(
            database, local_scheduler(self.run_context), self._scope, ANY_DEPTH, None
        )

        left_out: Counter[Outcome] = Counter()
        # Only the end shows which of a calendar's views are one of many empty ones.
        views: list[MapEntry] = []

        async def list_page(event: Event) -> None:
            assert isinstance(event, Result)
            page = event.page
            if page.outcome == "duplicate" or (page.outcome == "disallowed" and page.depth):
                left_out[page.outcome] += 1
            elif not page.ok:
                self.run_context.notice(page.failure_line())
            elif page.metadata.url and self._scope.allows_path(page.metadata.url):
                if not _is_new(entry := MapEntry(page.metadata.url), database):
                    return
                if is_calendar_view(entry.url) and not self.run_context.options.keep_duplicates:
                    views.append(entry)
                else:
                    await self._list([entry])
                if self._is_full:
                    frontier.stop()

        visitor = LocalVisitor(self.run_context, self._scope, frontier.has_page, links_only=True)
        crawl = Crawl(self.run_context, database, frontier, visitor, send=list_page)
        await crawl.run(self.run_context.named_urls)
        if crawl.named_failures:
            return Finished("the URL failed", crawl.named_failures)
        copied = Duplicates(database).with_copies() if views else set()
        await self._list([view for view in views if view.url not in copied])
        left_out.update("duplicate" for view in views if view.url in copied)
        for text in skipped_patterns(database):
            self.run_context.notice(text)
        for outcome, count in left_out.items():
            self.run_context.notice(f"Left out {count:,} {_LEFT_OUT[outcome]}.")
        left = links_left(database, self._scope.kind)
        return self._finished(f"{why}, so links were followed{left}")

    @property
    def _is_full(self) -> bool:
        return self._listed == self.run_context.options.max_pages

    async def _list(self, entries: list[MapEntry]) -> None:
        if self.run_context.options.max_pages:
            entries = entries[: self.run_context.options.max_pages - self._listed]
        self._listed += len(entries)
        await self.run_context.sink.send(Mapped(entries))

    def _finished(self, reason: str) -> Finished:
        return Finished(f"reached the limit of {self._listed:,} URLs" if self._is_full else reason)


def _is_new(entry: MapEntry, database: sqlite3.Connection) -> bool:
    query = "INSERT OR IGNORE INTO listed VALUES (?)"
    return bool(database.execute(query, (duplicate_key(entry.url),)).rowcount)
