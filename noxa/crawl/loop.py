"""The loop of a crawl or a batch: take a URL, visit it, publish its Page, queue its links."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import TYPE_CHECKING

from scrapy.http import Response

from noxa.core.messages import Event, Result, Skipped
from noxa.core.page import Page
from noxa.core.urls import origin_of, request_url
from noxa.core.visits import Entry
from noxa.crawl.sitemaps import SitemapReader
from noxa.crawl.visitor import Visitor
from noxa.frontier.frontier import Frontier
from noxa.spiders.base import first_cause

if TYPE_CHECKING:
    from noxa.jobs.job import Job
    from noxa.spiders.base import BaseSpider

_SEEDS_PER_STEP = 2000


class Crawl:
    def __init__(
        self,
        spider: BaseSpider,
        frontier: Frontier,
        visitor: Visitor,
        *,
        job: Job | None = None,
        send: Callable[[Event], Awaitable[None]] | None = None,
    ) -> None:
        self.named_failures = 0
        self._spider = spider
        self._frontier = frontier
        self._visitor = visitor
        self._job = job
        self._send = send or spider.sink.send
        self._is_sync = spider.options.sync
        self._tasks = asyncio.TaskGroup()
        self._mapped: set[str] = set()

    async def run(self, named_urls: list[str]) -> None:
        try:
            async with self._tasks:
                for start in range(0, len(named_urls), _SEEDS_PER_STEP):
                    self._frontier.add_named(named_urls[start : start + _SEEDS_PER_STEP])
                    self._dispatch()
                    await asyncio.sleep(0)
                self._read_new_sitemaps()
        except ExceptionGroup as errors:
            raise first_cause(errors) from None

    async def deliver(self, page: Page, is_named: bool) -> None:
        """Give the user a Page that did not come from a visit of this run."""
        await self._publish(page, None)
        await self._report(page, is_named)

    def _dispatch(self) -> None:
        while entry := self._frontier.take():
            if self._job:
                entry.known = self._job.known(entry)
            self._tasks.create_task(self._process(entry))

    async def _process(self, entry: Entry) -> None:
        await self._visit_and_report(entry)
        # Only now, so that a reader who is behind holds back the fetching.
        self._frontier.turns.release(entry.host)
        self._dispatch()

    async def _visit_and_report(self, entry: Entry) -> None:
        frontier, job = self._frontier, self._job
        held = frontier.held_visit(entry)
        visit, response = (held, None) if held else await self._visitor.visit(entry)
        if frontier.hold(entry, visit):
            return
        frontier.drop_foreign_links(visit)
        is_first = frontier.claim(visit)
        page = visit.page if is_first else None
        if page:
            page.depth = entry.depth
        if job and is_first:
            page = job.review(entry, visit)
        if page:
            await self._publish(page, response)
        # From here to the commit nothing is awaited, so a page is stored with its links or not.
        if entry.is_named and frontier.follows_links and request_url(visit.url):
            frontier.add_site(visit.url, visit.is_private)
            self._read_new_sitemaps()
        frontier.settle(entry, visit, delivered=is_first)
        if job:
            if is_first:
                job.record(entry, visit, page)
            job.record_way(entry, visit)
            job.commit()
        del visit, response
        if is_first:
            await self._report(page, entry.is_named)

    async def _publish(self, page: Page, response: Response | None) -> None:
        if page.change or not self._is_sync:
            await self._spider.publish(page, response)

    async def _report(self, page: Page | None, is_named: bool) -> None:
        queued = self._frontier.waiting
        if page is None:
            await self._send(Skipped(queued))
            return
        self.named_failures += is_named and not page.ok
        if self._is_sync and not page.change:
            await self._send(Skipped(queued, page.failure_line()))
        else:
            await self._send(Result(page, queued))

    def _read_new_sitemaps(self) -> None:
        if self._spider.options.sitemap and not self._frontier.has_enough:
            for origin, is_private in self._frontier.unmapped_sites():
                if origin not in self._mapped:
                    self._mapped.add(origin)
                    self._tasks.create_task(self._seed_from_sitemaps(origin, is_private))

    async def _seed_from_sitemaps(self, origin: str, is_private: bool) -> None:
        job = self._job
        reader = SitemapReader(self._spider, origin, is_private)
        reader.remember(job.sitemaps(origin) if job else [])
        async with aclosing(reader.batches()) as batches:
            async for entries in batches:
                urls = (origin + entry.url[len(origin_of(entry.url)) :] for entry in entries)
                self._frontier.add_links(urls, 0, is_private)
                self._dispatch()
                await asyncio.sleep(0)
                if self._frontier.has_enough:
                    return
        if job:
            job.record_sitemaps(origin, reader.roots)
            if reader.has_failed:
                job.note_gap()
        if not reader.has_entries and not reader.has_failed:
            self._spider.notice(f"{origin} has no sitemap, so only its links are followed.")
        if not reader.has_failed:
            self._frontier.mark_mapped(origin)
