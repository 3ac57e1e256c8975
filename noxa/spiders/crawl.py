"""The `noxa` spider: crawls and batches."""

from __future__ import annotations

import sqlite3
from contextlib import AsyncExitStack, closing
from typing import TYPE_CHECKING, Any, Self

from scrapy.crawler import Crawler

from noxa.core.errors import UsageError
from noxa.core.messages import Finished, RunRequest
from noxa.core.options import ANY_DEPTH, Options
from noxa.download.hop import RunStopped
from noxa.engine.loop import Crawl, local_scheduler
from noxa.engine.visitor import LocalVisitor, Visitor
from noxa.frontier.frontier import Frontier
from noxa.frontier.omissions import links_left, skipped_patterns
from noxa.frontier.scope import Scope
from noxa.frontier.tables import SCHEMA, temporary_database
from noxa.spiders import base, project

if TYPE_CHECKING:
    from noxa.jobs.job import Job


class NoxaSpider(base.BaseSpider):
    """`scrapy crawl noxa -a url=URL` takes the options of `noxa.crawl` as further arguments.

    A subclass may give `start_urls`, take arguments of its own, and log in before it iterates over
    `super().start()`.
    """

    name = "noxa"
    _refusal: UsageError | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        if isinstance(kwargs.get("request"), RunRequest):
            return super().from_crawler(crawler, *args, **kwargs)
        given, own = project.split_arguments(kwargs, takes_own=cls is not NoxaSpider)
        spider = super(base.BaseSpider, cls).from_crawler(crawler, *args, **own)
        sink = project.LogSink(crawler)
        try:
            request = project.run_request(crawler.settings, given, spider.start_urls)
            spider.set_up(request, sink, is_in_project=True)
        except UsageError as error:
            # Raised once the spider runs, where it is logged without a traceback.
            spider._refusal = error
            spider.set_up(RunRequest("crawl", [], Options()), sink, is_in_project=True)
        return spider

    async def run(self) -> Finished:
        if self._refusal:
            raise self._refusal
        async with AsyncExitStack() as stack:
            if self.run_context.options.job:
                return await self._run_job(stack, self.run_context.options.job)
            database = stack.enter_context(closing(temporary_database(SCHEMA)))
            crawl = await self._crawl(stack, database)
            await crawl.run(self.run_context.named_urls)
            if self.run_context.is_stopping:
                raise RunStopped
            return Finished(self._summarise(crawl.frontier, database), crawl.named_failures)

    async def _run_job(self, stack: AsyncExitStack, folder: str) -> Finished:
        from noxa.engine.job_run import JobRun, open_job
        from noxa.jobs.store import open_store

        database = await stack.enter_async_context(open_store(folder))
        job = open_job(self.run_context, database)
        crawl = await self._crawl(stack, database, job)
        summary = await JobRun(self.run_context, job, crawl).run()
        if job.is_read_only:
            reason = "the job holds the site as of its last sync"
        else:
            reason = self._summarise(crawl.frontier, database)
        return Finished(reason, crawl.named_failures, summary)

    async def _crawl(
        self, stack: AsyncExitStack, database: sqlite3.Connection, job: Job | None = None
    ) -> Crawl:
        context, options = self.run_context, self.run_context.options
        scope = Scope(context.named_urls, options) if context.request.kind == "crawl" else None
        scheduler = local_scheduler(context)
        visitor: Visitor | None = None
        if options.broker and scope:
            from noxa.cluster.coordinator import Coordinator, cluster_scheduler

            scheduler = cluster_scheduler()
            visitor = await stack.enter_async_context(Coordinator(context, scope))
        frontier = Frontier(database, scheduler, scope, options.depth, options.max_pages)
        visitor = visitor or LocalVisitor(context, scope, frontier.has_page)
        return Crawl(context, database, frontier, visitor, job=job)

    def _summarise(self, frontier: Frontier, database: sqlite3.Connection) -> str:
        """Tell of the URLs that were skipped, and return why the run ended."""
        options = self.run_context.options
        if not frontier.scope:
            return "every URL is done"
        for text in skipped_patterns(database):
            self.run_context.notice(text)
        if left := frontier.scheduler.queued:
            reason = f"reached the limit of {options.max_pages:,} pages, {left:,} still queued"
        elif options.depth < ANY_DEPTH:
            reason = f"no pages left within depth {options.depth}"
        else:
            reason = "no pages left"
        return reason + links_left(database, options.scope)
