"""The loop of a crawl or a batch: take a URL, visit it, publish its Page, queue its links."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import aclosing, suppress
from copy import deepcopy
from typing import TYPE_CHECKING, Any

from noxa.core.messages import Event, Result, Skipped
from noxa.core.page import Page
from noxa.core.urls import origin_of, request_url
from noxa.core.visits import Entry
from noxa.download.budget import Lease
from noxa.download.context import RunContext
from noxa.download.hop import RunStopped
from noxa.download.settings import is_set
from noxa.engine.publisher import Publisher
from noxa.engine.sitemaps import SitemapReader
from noxa.engine.visitor import Visitor
from noxa.frontier.frontier import Frontier
from noxa.frontier.scheduler import HostScheduler

if TYPE_CHECKING:
    from noxa.jobs.job import Job

_SEEDS_PER_STEP = 2000


class Crawl:
    def __init__(
        self,
        context: RunContext,
        frontier: Frontier,
        visitor: Visitor,
        *,
        job: Job | None = None,
        send: Callable[[Event], Awaitable[None]] | None = None,
    ) -> None:
        self.named_failures = 0
        self.frontier = frontier
        self.visitor = visitor
        self.publisher = Publisher(context.crawler)
        self._context = context
        self._job = job
        self._send = send or context.sink.send
        self._sitemaps_begun: set[str] = set()

    async def run(self, named_urls: list[str]) -> None:
        """Until nothing is queued, the page budget is spent or the run closes."""
        try:
            async with asyncio.TaskGroup() as self._tasks:
                self._dispatch()
                for start in range(0, len(named_urls), _SEEDS_PER_STEP):
                    self.frontier.add_named(named_urls[start : start + _SEEDS_PER_STEP])
                    self._dispatch()
                    await asyncio.sleep(0)
                self._read_new_sitemaps()
        except ExceptionGroup as errors:
            raise first_cause(errors) from None

    async def report(self, page: Page, *, is_named: bool = False) -> None:
        """A sync gives only changes, so it tells of a failure without giving its Page."""
        self.named_failures += is_named and not page.ok
        if self._context.options.sync and not page.change:
            await self._send(Skipped(self.frontier.waiting, page.failure_line()))
        else:
            await self._send(Result(page, self.frontier.waiting))

    def _dispatch(self) -> None:
        while not self._context.is_stopping and (entry := self.frontier.take()):
            if self._job and self._job.sync:
                entry.validators = self._job.sync.validators(entry)
            if not self.frontier.follows_links:
                entry.typed_url = self._context.named_urls[entry.id]
            self._tasks.create_task(self._process(entry))

    async def _process(self, entry: Entry) -> None:
        with suppress(RunStopped), self._context.fetcher.lease() as lease:
            await self._visit_and_report(entry, lease)
        # Only now, so that a reader who is behind holds back the fetching.
        self.frontier.scheduler.release(entry.host)
        self._dispatch()

    async def _visit_and_report(self, entry: Entry, lease: Lease) -> None:
        frontier, job = self.frontier, self._job
        sync = job.sync if job else None
        visit, response = frontier.held_visit(entry), None
        if visit is None:
            template = self.publisher.take_request(entry)
            visit, response = await self.visitor.visit(entry, lease, template)
        if frontier.hold(entry, visit):
            return
        frontier.drop_foreign_links(visit)
        is_first = frontier.claim(visit)
        page, found_links = visit.page if is_first else None, visit.links
        if page:
            page.depth = entry.depth
        if sync and is_first:
            visit.links = sync.links_to_follow(entry, visit)
        item = None if sync else self._item_for(page)
        visit.links = await self.publisher.scrape(entry, visit, response, item, frontier.is_new)
        if page and item:
            page.llm = item.llm
        # From here to the commit nothing is awaited, so a page is stored with its links or not.
        if entry.is_named and frontier.follows_links and request_url(visit.url):
            frontier.add_site(visit.url, visit.is_private)
            self._read_new_sitemaps()
        frontier.settle(entry, visit, delivered=is_first)
        visit.links = found_links
        skipped = job.record(entry, visit, is_first=is_first) if job else None
        del visit, response, item
        if skipped:
            self.named_failures += entry.is_named and page is not None and not page.ok
            skipped.queued = frontier.waiting
            await self._send(skipped)
        elif page:
            await self.report(page, is_named=entry.is_named)

    def _item_for(self, page: Page | None) -> Page | None:
        if page and self._context.options.sync:
            if not page.ok:
                return None
            page.change = "added"
        # A job stores the Page as it was, whatever a project's components make of it.
        return deepcopy(page) if self._job and self._context.is_in_project else page

    def _read_new_sitemaps(self) -> None:
        if self._context.options.sitemap and not self.frontier.has_enough:
            for origin, is_private in self.frontier.unmapped_sites():
                if origin not in self._sitemaps_begun:
                    self._sitemaps_begun.add(origin)
                    self._tasks.create_task(_until_stopped(self._seed(origin, is_private)))

    async def _seed(self, origin: str, is_private: bool) -> None:
        """Queue the URLs of a site's sitemaps."""
        reader = SitemapReader(self._context, origin, is_private)
        async with aclosing(reader.batches()) as batches:
            async for entries in batches:
                urls = (origin + entry.url[len(origin_of(entry.url)) :] for entry in entries)
                self.frontier.add_links(urls, 0, is_private)
                self._dispatch()
                await asyncio.sleep(0)
                if self.frontier.has_enough:
                    return
        if not reader.has_entries and not reader.has_failed:
            self._context.notice(f"{origin} has no sitemap, so only its links are followed.")
        if not reader.has_failed:
            self.frontier.mark_mapped(origin)


async def _until_stopped(work: Coroutine[Any, Any, None]) -> None:
    with suppress(RunStopped):
        await work


def local_scheduler(context: RunContext) -> HostScheduler:
    """Enough visits in flight to keep both a host's connections and the workers busy."""
    settings = context.crawler.settings
    slots = settings.getdict("DOWNLOAD_SLOTS").values()
    concurrency = max(
        [context.options.concurrency, *(slot.get("concurrency", 0) for slot in slots)]
    )
    is_capped = is_set(settings, "CONCURRENT_REQUESTS")
    total = settings.getint("CONCURRENT_REQUESTS") if is_capped else None
    return HostScheduler(concurrency + 4 * context.services.pool.size, total)


def first_cause(error: BaseException) -> BaseException:
    """What a task group's exception was raised for."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
