"""What every noxa spider does: set up its run's context, run to the end, and say how it went."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider

from noxa.core.errors import NoxaError, UsageError
from noxa.core.messages import Aborted, Finished, RunRequest
from noxa.download.context import RunContext, Sink
from noxa.download.hop import RunStopped
from noxa.engine.loop import first_cause
from noxa.spiders import settings


class BaseSpider(Spider):
    """Subclasses write `run` as a coroutine that awaits its downloads.

    An awaited request always ends in a response or an exception, whereas a scheduled one can
    vanish without its callback or errback being called.
    """

    run_context: RunContext
    _running: asyncio.Task[None] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        request, sink = kwargs.pop("request"), kwargs.pop("sink")
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider.set_up(request, sink, is_in_project=False)
        return spider

    def set_up(self, request: RunRequest, sink: Sink, *, is_in_project: bool) -> None:
        self.run_context = RunContext(self.crawler, request, sink, is_in_project=is_in_project)
        settings.apply(self.crawler.settings, request.options)

    async def run(self) -> Finished:
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Any]:
        self._running = asyncio.create_task(self._run_and_report())
        try:
            # Scrapy cancels `start` when it closes the spider. The pages in flight still finish.
            await asyncio.shield(self._running)
        finally:
            self.run_context.end_waits()
        return
        yield

    def cancel(self) -> None:
        """Drop the pages in flight, which nobody will read."""
        if self._running:
            self._running.cancel()

    async def _run_and_report(self) -> None:
        context = self.run_context
        with _scraper_kept_open(self.crawler):
            try:
                if context.options.llm.wanted:
                    from noxa.llm.steps import check_available

                    await asyncio.to_thread(check_available, context.options.llm)
                finished = await self.run()
                # First, since the client may start its next run at once.
                context.leave_hosts()
                context.sink.post(finished)
            except Exception as error:
                self._report_failure(first_cause(error))

    def _report_failure(self, cause: BaseException) -> None:
        sink = self.run_context.sink
        if isinstance(cause, RunStopped):
            sink.post(Finished("the spider was closed"))
            return
        if isinstance(cause, CloseSpider):
            reason, is_error = cause.reason, cause.error
        elif isinstance(cause, NoxaError):
            reason, is_error = "error", True
            sink.post(Aborted(str(cause), isinstance(cause, UsageError)))
        else:
            reason, is_error = "error", True
            self.logger.error("The run failed", exc_info=cause)
            sink.post(Aborted(f"Internal error ({type(cause).__name__}: {cause}); -v shows where."))
        closing = self.crawler.engine.close_spider_async(reason=reason, error=is_error)
        self._closing = asyncio.create_task(closing)


@contextmanager
def _scraper_kept_open(crawler: Crawler) -> Iterator[None]:
    """Scrapy closes the pipelines once no item is in them, so the whole run counts as one."""
    slot = crawler.engine.scraper.slot
    assert slot
    assert crawler.spider
    slot.itemproc_size += 1
    try:
        yield
    finally:
        slot.itemproc_size -= 1
        if slot.closing and slot.is_idle() and not slot.closing.called:
            slot.closing.callback(crawler.spider)
