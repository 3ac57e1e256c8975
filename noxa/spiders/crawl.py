"""The `noxa` spider: crawls and batches."""

from __future__ import annotations

import sqlite3
from contextlib import AsyncExitStack, closing
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

from scrapy.crawler import Crawler

from noxa.core.errors import UsageError
from noxa.core.messages import AllSent, Finished
from noxa.crawl.loop import Crawl
from noxa.crawl.visitor import LocalVisitor, Visitor
from noxa.frontier.frontier import SCHEMA, Frontier, temporary_database
from noxa.frontier.scheduler import HostScheduler
from noxa.frontier.scope import Scope
from noxa.spiders import base, project

if TYPE_CHECKING:
    from noxa.jobs.job import Job


class NoxaSpider(base.BaseSpider):
    """`scrapy crawl noxa -a url=URL` takes the options of `noxa.crawl` as further arguments."""

    name = "noxa"
    _refusal: UsageError | None

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        if "order" not in kwargs:
            kwargs = project.spider_arguments(crawler, kwargs)
        refusal = kwargs.pop("refusal", None)
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider._refusal = refusal
        return spider

    async def run(self) -> Finished:
        if self._refusal:
            raise self._refusal
        options = self.options
        async with AsyncExitStack() as stack:
            database, job = await self._open_store(stack)
            scope = Scope(self.named_urls, options) if self.order.kind == "crawl" else None
            turns = self._cluster_turns() if options.broker else self.local_turns()
            frontier = Frontier(database, turns, scope, options.depth, options.max_pages)
            visitor: Visitor = LocalVisitor(self, scope, frontier.has_page)
            if options.broker and scope:
                from noxa.cluster.coordinator import Coordinator

                visitor = await stack.enter_async_context(Coordinator(self, scope))
            crawl = Crawl(self, frontier, visitor, job=job)
            if job:
                reason = await self._run_job(job, crawl, frontier)
            else:
                await crawl.run(self.named_urls)
                reason = self._reason(frontier)
            return Finished(reason, crawl.named_failures)

    async def _open_store(self, stack: AsyncExitStack) -> tuple[sqlite3.Connection, Job | None]:
        if not self.options.job:
            return stack.enter_context(closing(temporary_database(SCHEMA))), None
        from noxa.jobs.job import Job
        from noxa.jobs.store import open_store

        database = await stack.enter_async_context(open_store(self.options.job))
        return database, Job(database, self.named_urls, self.options)

    def _cluster_turns(self) -> HostScheduler:
        from noxa.cluster.coordinator import cluster_turns

        return cluster_turns()

    async def _run_job(self, job: Job, crawl: Crawl, frontier: Frontier) -> str:
        options = self.options
        for page, is_named in islice(job.replay(), None if options.sync else options.max_pages):
            await crawl.deliver(page, is_named)
        if job.is_replay_only:
            return "the job holds the site as of its last sync"
        await crawl.run(self.named_urls)
        job.commit()
        reason = self._reason(frontier)
        if options.sync and not frontier.turns.queued:
            for page in job.unreached():
                await crawl.deliver(page, is_named=False)
        if options.sync and (kept := job.count_unreached()):
            self.notice(f"Kept {kept:,} pages that this crawl did not reach: it was not complete.")
        await self.sink.send(AllSent())
        job.mark_delivered()
        return reason

    def _reason(self, frontier: Frontier) -> str:
        if not frontier.follows_links:
            return "every URL is done"
        if left := frontier.turns.queued:
            return f"reached the limit of {self.options.max_pages:,} pages, {left:,} still queued"
        return f"no pages left within depth {self.options.depth}"
