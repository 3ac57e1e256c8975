"""One run of a job: replay what it has, crawl the rest, and deliver a sync's changes."""

from __future__ import annotations

import asyncio
import secrets
import sqlite3
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from noxa.core.messages import AllSent, SyncSummary
from noxa.core.page import Page
from noxa.core.urls import host_of
from noxa.core.visits import Entry
from noxa.download.context import RunContext
from noxa.download.hop import RunStopped
from noxa.engine.loop import Crawl
from noxa.jobs.definition import Access
from noxa.jobs.job import Job
from noxa.jobs.sync import Sync

# Enough to keep any provider's calls in flight.
_LLM_PAGES_AT_ONCE = 16


def open_job(context: RunContext, database: sqlite3.Connection) -> Job:
    options = context.options
    access = Access(
        options.max_size, options.browser, bool(context.credentials), bool(context.proxies)
    )
    return Job(database, context.named_urls, options, access)


class JobRun:
    """Raises RunStopped if the run closes early, which leaves the job to be continued."""

    def __init__(self, context: RunContext, job: Job, crawl: Crawl) -> None:
        self._context = context
        self._job = job
        self._crawl = crawl

    async def run(self) -> SyncSummary | None:
        job, options = self._job, self._context.options
        if options.since is not None and not options.sync:
            return await self._give_changes(SyncSummary(job.last_finished), options.since)
        self._crawl.frontier.extend_from(job.earlier_depth)
        if self._crawl.frontier.waiting and not job.is_read_only:
            job.reopen()
        job.commit()
        summary = None
        if job.sync:
            summary = await self._synchronise(job.sync)
        else:
            await self._replay()
            if not job.is_read_only:
                await self._crawl_site()
                job.finish()
            if options.sync:
                summary = SyncSummary(job.number, added=job.count_pages())
        if not job.is_read_only:
            await self._context.sink.send(AllSent())
            job.mark_delivered()
        return summary

    async def _replay(self) -> None:
        options = self._context.options
        most = None if options.sync else options.max_pages
        given = await self._give(islice(self._job.pages(), most))
        await self._give_failures(most and most - given.total())

    async def _give_failures(self, most: int | None = None) -> None:
        for page, is_named in islice(self._job.failures(), most):
            if not self._context.options.sync:
                await self._crawl.publisher.publish(page)
            await self._crawl.report(page, is_named=is_named)

    async def _crawl_site(self) -> None:
        await self._crawl.run(self._context.named_urls)
        self._check_running()

    async def _synchronise(self, sync: Sync) -> SyncSummary:
        await self._give_failures()
        await self._crawl_site()
        if not self._crawl.frontier.scheduler.queued:
            self._crawl.frontier.add_unlinked(sync.unreached())
            await self._crawl.run([])
            self._check_running()
        origins = sync.origins_with_rewritten_pages()
        probes = await asyncio.gather(*(self._ask_for_missing_page(*site) for site in origins))
        outcome = sync.apply([page for page in probes if page and page.ok])
        self._job.finish()
        for text in outcome.notices:
            self._context.notice(text)
        self._crawl.named_failures += outcome.named_failures
        summary = SyncSummary(self._job.number, kept=outcome.kept)
        summary.refused_removals = outcome.refused_removals
        since = self._context.options.since
        return await self._give_changes(summary, self._job.delivered if since is None else since)

    async def _ask_for_missing_page(self, origin: str, is_private: bool) -> Page | None:
        """What the site answers for a URL that cannot exist."""
        url = f"{origin}{secrets.token_hex(12)}"
        entry = Entry(-1, url, host_of(url), may_be_private=is_private)
        with self._context.fetcher.lease() as lease:
            visit, _ = await self._crawl.visitor.visit(entry, lease)
        return visit.page

    async def _give_changes(self, summary: SyncSummary, since: int) -> SyncSummary:
        counts = await self._give(self._job.history.changes_since(since))
        summary.added, summary.changed = counts["added"], counts["changed"]
        summary.removed = counts["removed"]
        return summary

    async def _give(self, pages: Iterable[Page]) -> Counter[str | None]:
        """Deliver stored pages, and count them by their change."""
        counts: Counter[str | None] = Counter()
        remaining = iter(pages)

        async def give_in_turn() -> None:
            for page in remaining:
                self._check_running()
                counts[page.change] += 1
                await self._give_page(page)

        async with asyncio.TaskGroup() as tasks:
            for _ in range(_LLM_PAGES_AT_ONCE if self._context.options.llm.wanted else 1):
                tasks.create_task(give_in_turn())
        return counts

    async def _give_page(self, page: Page) -> None:
        # After a sync, only another sync may repeat a failed step: it gives the page as changed.
        if page.llm and page.llm.error and not self._job.is_read_only:
            page.llm = None
        url, lacked_answer = page.metadata.url, page.llm is None
        await self._crawl.publisher.publish(page)
        if url and lacked_answer and page.llm:
            self._job.store_llm_result(url, page.llm)
        await self._crawl.report(page)

    def _check_running(self) -> None:
        if self._context.is_stopping:
            raise RunStopped
