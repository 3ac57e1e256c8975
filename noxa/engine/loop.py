"""The loop of a crawl or a batch: take a URL, visit it, publish its Page, queue its links."""

from __future__ import annotations

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import suppress
from copy import deepcopy
from typing import TYPE_CHECKING, NamedTuple

from noxa.core.messages import Event, Result, Skipped
from noxa.core.page import Page
from noxa.core.urls import request_url
from noxa.core.visits import Entry, Visit
from noxa.download.budget import Lease
from noxa.download.context import RunContext
from noxa.download.hop import RunStopped
from noxa.download.settings import is_set
from noxa.engine.originals import Originals
from noxa.engine.publisher import Publisher
from noxa.engine.seeds import SitemapSeeds
from noxa.engine.visitor import Visited, Visitor
from noxa.frontier.duplicates import Duplicates, Original, as_duplicate
from noxa.frontier.frontier import Frontier
from noxa.frontier.link_policy import LinkPolicy
from noxa.frontier.scheduler import HostScheduler

if TYPE_CHECKING:
    from noxa.jobs.job import Job
    from noxa.jobs.sync import Sync

_SEEDS_PER_STEP = 2000


class _Verdict(NamedTuple):
    # Whether this visit is the one that gives the page at its URL.
    is_first: bool
    # The page with its content, whatever its outcome has become.
    read: Page | None = None
    original: Original | None = None


class Crawl:
    def __init__(
        self,
        context: RunContext,
        database: sqlite3.Connection,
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
        has_seeds = context.options.sitemap and frontier.scope
        self._seeds = SitemapSeeds(context, frontier, self._dispatch) if has_seeds else None
        self._policy: LinkPolicy | None = None
        self._originals: Originals | None = None
        if frontier.scope:
            self._policy = LinkPolicy(
                database,
                frontier,
                frontier.scope,
                context.options,
                context.named_urls,
                has_login=context.may_have_login,
            )
            self._originals = Originals(
                Duplicates(database), frontier, self._policy, visitor, self._start
            )

    async def run(self, named_urls: list[str]) -> None:
        """Until nothing is queued, the page budget is spent or the run closes."""
        try:
            async with asyncio.TaskGroup() as self._tasks:
                self._dispatch()
                for start in range(0, len(named_urls), _SEEDS_PER_STEP):
                    self.frontier.add_named(named_urls[start : start + _SEEDS_PER_STEP])
                    self._dispatch()
                    await asyncio.sleep(0)
                if self._seeds:
                    self._seeds.read_new_sites(self._tasks)
        except ExceptionGroup as errors:
            raise first_cause(errors) from None
        if self._seeds and not self._context.is_stopping and self._seeds.queue_postponed():
            await self.run([])

    async def report(self, page: Page, *, is_named: bool = False) -> None:
        """A sync gives only changes, so it tells of a failure without giving its Page."""
        self.named_failures += is_named and page.is_failure
        if self._context.options.sync and not page.change:
            failure = page.failure_line() if page.is_failure else None
            await self._send(Skipped(self.frontier.waiting, failure))
        else:
            await self._send(Result(page, self.frontier.waiting))

    def _dispatch(self) -> None:
        while not self._context.is_stopping and (entry := self.frontier.take()):
            self._start(entry)

    def _start(self, entry: Entry, visited: Visited | None = None) -> None:
        if not (self._policy and self._originals):
            entry.typed_url = self._context.named_urls[entry.id]
        elif self._policy.turns_away(entry):
            return
        else:
            self._originals.expect(entry)
            if self._job and self._job.sync:
                stored = self._job.sync.validators(entry)
                if stored and (not entry.is_named or self._policy.knows_start(stored.url)):
                    entry.validators = stored
        self._tasks.create_task(self._process(entry, [visited] if visited else []))

    async def _process(self, entry: Entry, visited: list[Visited]) -> None:
        """`visited` holds the entry's visit if that was made beforehand, until it is taken out."""
        with suppress(RunStopped), self._context.fetcher.lease() as lease:
            try:
                message = await self._visit_and_settle(entry, lease, visited)
            finally:
                if self._originals:
                    self._originals.release(entry)
            if isinstance(message, Page):
                await self.report(message, is_named=entry.is_named)
            elif message:
                await self._send(message)
        # Only now, so that a reader who is behind holds back the fetching.
        self.frontier.scheduler.release(entry.host)
        self._dispatch()

    async def _visit_and_settle(
        self, entry: Entry, lease: Lease, visited: list[Visited]
    ) -> Page | Skipped | None:
        """Returns what to report."""
        frontier, job = self.frontier, self._job
        sync = job.sync if job else None
        visit, response = visited.pop() if visited else (frontier.held_visit(entry), None)
        if visit is None:
            template = self.publisher.take_request(entry)
            visit, response = await self.visitor.visit(entry, lease, template)
        if frontier.hold(entry, visit):
            return None
        verdict = await self._judge(entry, visit, lease, sync)
        page, found_links = visit.page if verdict.is_first else None, visit.links
        if page:
            page.depth = entry.depth
        if sync and verdict.is_first:
            visit.links = sync.links_to_follow(entry, visit)
        item = None if sync else self._item_for(page)
        visit.links = await self.publisher.scrape(entry, visit, response, item, frontier.is_new)
        if page and item:
            page.llm = item.llm
        # From here to the commit nothing is awaited, so a page is stored with its links or not.
        if entry.is_named and frontier.scope and request_url(visit.url):
            frontier.add_site(visit.url, visit.is_private)
            if self._seeds:
                self._seeds.add_start(visit.url)
                self._seeds.read_new_sites(self._tasks)
        suspects = self._note_verdict(entry, visit, verdict)
        frontier.settle(entry, visit, delivered=verdict.is_first, suspects=suspects)
        visit.links = found_links
        if job and (skipped := job.record(entry, visit, is_first=verdict.is_first)):
            self.named_failures += entry.is_named and page is not None and page.is_failure
            skipped.queued = frontier.waiting
            return skipped
        return page

    async def _judge(self, entry: Entry, visit: Visit, lease: Lease, sync: Sync | None) -> _Verdict:
        """Sort out the visit's links, and empty its page if that says noindex or is a copy."""
        policy, originals, scope = self._policy, self._originals, self.frontier.scope
        if not (policy and originals and scope):
            return _Verdict(is_first=True)
        read = visit.page
        if entry.is_named:
            policy.read_start(visit, is_sync=sync is not None)
        policy.obey_robots_tags(entry, visit)
        policy.sort_links(entry, visit)
        originals.answered(entry)
        if not self.frontier.claim(visit):
            return _Verdict(is_first=False)
        if sync and sync.has_page(visit.url):
            # It keeps its place, whichever of its copies answered first.
            stored = sync.stand_in_for(visit, scope.site_of(visit.url))
            return _Verdict(is_first=True, read=read or stored)
        original = await originals.original_of(entry, visit, lease) if visit.digests else None
        # A sync leaves out copies at its end, when it knows which stored pages are still there.
        if original and read and not (sync or self._context.options.keep_duplicates):
            visit.page = as_duplicate(read, original.url)
        return _Verdict(is_first=True, read=read, original=original)

    def _note_verdict(self, entry: Entry, visit: Visit, verdict: _Verdict) -> dict[str, str]:
        """Returns the patterns of those of its links that may lead into a trap."""
        if not (self._policy and self._originals and verdict.is_first):
            return {}
        if visit.digests:
            self._originals.record(visit, verdict.original)
        traps = self._policy.traps
        return traps.judge(entry, visit, verdict.read, verdict.original) if traps else {}

    def _item_for(self, page: Page | None) -> Page | None:
        if page and self._context.options.sync:
            if not page.ok:
                return None
            page.change = "added"
        # A job stores the Page as it was, whatever a project's components make of it.
        return deepcopy(page) if self._job and self._context.is_in_project else page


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
