"""The pipeline that has bodies extracted in the pool of worker processes."""

from __future__ import annotations

from typing import Any, Self

from scrapy.crawler import Crawler

from noxa.core.page import Page
from noxa.core.source import Extraction
from noxa.download.services import Services
from noxa.pipelines.items import Fetched
from noxa.pipelines.llm import LlmPipeline
from noxa.workers.pool import Pool, Runnable, WorkerError, usable_cores
from noxa.workers.tasks import ExtractPage


class ExtractPipeline:
    """Turns each Fetched into a Page, and lets every other item pass."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._services = Services.acquire()
        self._services.pool.size = crawler.settings.getint("NOXA_WORKERS") or usable_cores()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_item(self, item: Any) -> Any:
        if not isinstance(item, Fetched):
            return item
        task = ExtractPage(item.source, item.options.content)
        page = (await extract_in_pool(self._services.pool, item, task)).page
        if llm := self._crawler.get_item_pipeline(LlmPipeline):
            await llm.apply(page, item.options)
        return page

    async def close_spider(self) -> None:
        await self._services.release()


async def extract_in_pool(pool: Pool, fetched: Fetched, task: Runnable[Extraction]) -> Extraction:
    """noxa's own spiders call this before the pipelines: they need the links and the outcome."""
    try:
        extraction = Extraction(fetched.refusal) if fetched.refusal else await pool.run(task)
    except WorkerError as error:
        extraction = Extraction(Page.without_content(fetched.source.url, error.outcome, str(error)))
    extraction.page.url = fetched.url
    extraction.page.http_status = fetched.http_status
    return extraction
