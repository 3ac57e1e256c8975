"""What every noxa spider has: its order, a fetcher, the pool, and a way to publish Pages."""

from __future__ import annotations

import asyncio
import random
from collections.abc import AsyncIterator
from copy import deepcopy
from functools import cached_property
from typing import Any, Protocol, Self, TypeVar

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.utils.defer import maybe_deferred_to_future

from noxa.core.errors import NoxaError, UsageError
from noxa.core.messages import Aborted, Event, Finished, Notice, RunRequest
from noxa.core.page import Page
from noxa.download.fetcher import Fetcher
from noxa.frontier.scheduler import HostScheduler
from noxa.pipelines.extract import ExtractPipeline
from noxa.spiders import settings
from noxa.workers.pool import Pool

T = TypeVar("T")


class Sink(Protocol):
    """Where a run's events go."""

    def post(self, event: Event) -> None: ...

    async def send(self, event: Event) -> None:
        """Like `post`, but waits while the reader is behind."""


class BaseSpider(Spider):
    """Subclasses write `run` as a coroutine that awaits its downloads.

    An awaited request always ends in a response or an exception, whereas a scheduled one can
    vanish without its callback or errback being called.
    """

    def __init__(self, order: RunRequest, sink: Sink, pool: Pool | None = None) -> None:
        super().__init__()
        self.order = order
        self.options = order.options
        self.sink = sink
        self.shared_pool = pool
        self.is_in_project = pool is None
        # Whether Pages go straight to the client, with no pipeline or job to read them here.
        self.only_relays = not (self.is_in_project or self.options.llm.wanted or self.options.job)
        self.fetcher = Fetcher(self)
        # Decides each host's identity under `--browser random`.
        self.seed = order.slice.seed if order.slice else random.getrandbits(32)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        settings.apply(crawler.settings, spider.options)
        return spider

    @property
    def named_urls(self) -> list[str]:
        return self.order.targets

    @cached_property
    def extractor(self) -> ExtractPipeline:
        pipeline = self.crawler.get_item_pipeline(ExtractPipeline)
        if pipeline is None:
            raise UsageError("The noxa spider needs its ExtractPipeline, which is switched off.")
        return pipeline

    @property
    def pool(self) -> Pool:
        return self.extractor.pool

    def middleware(self, kind: type[T]) -> T:
        middleware = self.crawler.get_downloader_middleware(kind)
        if middleware is None:
            raise UsageError(f"The noxa spider needs its {kind.__name__}, which is switched off.")
        return middleware

    def local_turns(self) -> HostScheduler:
        """Enough visits in flight to keep both a host's connections and the workers busy."""
        per_host = self.options.concurrency + 4 * self.pool.size
        is_capped = settings.is_set(self.settings, "CONCURRENT_REQUESTS")
        return HostScheduler(
            per_host, self.settings.getint("CONCURRENT_REQUESTS") if is_capped else None
        )

    def notice(self, text: str) -> None:
        self.sink.post(Notice(text))

    async def run(self) -> Finished:
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Any]:
        try:
            if self.options.llm.wanted:
                from noxa.llm.steps import check_available

                await asyncio.to_thread(check_available, self.options.llm)
            self.sink.post(await self.run())
        except Exception as error:
            self.sink.post(self._abort(error))
            raise CloseSpider("error", error=True) from None
        return
        yield

    async def publish(self, page: Page, response: Response | None = None) -> None:
        """Pass a Page through the spider middlewares, the item pipelines and the feeds."""
        if self.only_relays:
            return
        # A job stores the Page as it was, whatever a project's pipelines make of it.
        item = deepcopy(page) if self.options.job and self.is_in_project else page
        await self._process(item, response)
        page.llm = item.llm

    async def _process(self, page: Page, response: Response | None) -> None:
        scraper = self.crawler.engine.scraper
        if response is None or response.request is None or not scraper.spidermw.middlewares:
            await scraper.start_itemproc_async(page, response=response)
            return
        request = response.request
        request.callback = lambda _: [page]
        request.meta["handle_httpstatus_all"] = True
        # Scrapy finishes the items that it has taken, even when the spider is told to close.
        await asyncio.shield(maybe_deferred_to_future(scraper.enqueue_scrape(response, request)))

    def _abort(self, error: BaseException) -> Aborted:
        cause = first_cause(error)
        if isinstance(cause, NoxaError):
            return Aborted(str(cause), isinstance(cause, UsageError))
        self.logger.error("The run failed", exc_info=error)
        return Aborted(f"Internal error ({type(cause).__name__}: {cause}); -v shows where.")


def first_cause(error: BaseException) -> BaseException:
    """What a task group's exception was raised for."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
