"""The pipeline that has bodies extracted in the pool of worker processes."""

from __future__ import annotations

from typing import Any, Self

from scrapy.crawler import Crawler

from noxa.core.page import Page
from noxa.core.source import Extraction
from noxa.pipelines.items import Fetched
from noxa.pipelines.llm import LlmPipeline
from noxa.workers.pool import Pool, Runnable, WorkerError, usable_cores
from noxa.workers.tasks import ExtractPage, SealedExtraction


class ExtractPipeline:
    """Turns each Fetched into a Page, and lets every other item pass."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        # The crawler process keeps one warm pool for all its runs.
        shared: Pool | None = getattr(crawler.spider, "shared_pool", None)
        self.pool = shared or Pool()
        self._owns_pool = shared is None
        self.pool.size = crawler.settings.getint("NOXA_WORKERS") or usable_cores()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_item(self, item: Any) -> Any:
        if not isinstance(item, Fetched):
            return item
        task = ExtractPage(item.source, item.options.content)
        page = (await self.extract(item, task)).page
        if llm := self._crawler.get_item_pipeline(LlmPipeline):
            await llm.apply(page, item.options)
        return page

    async def extract(
        self, fetched: Fetched, task: Runnable[Extraction], *, sealed: bool = False
    ) -> Extraction:
        """noxa's own spiders call this ahead of the other pipelines, since they need the links."""
        read_as = SealedExtraction if sealed else Extraction
        try:
            extraction = (
                Extraction(fetched.refusal)
                if fetched.refusal
                else await self.pool.run(task, read_as=read_as)
            )
        except WorkerError as error:
            extraction = Extraction(
                Page.without_content(fetched.source.url, error.outcome, str(error))
            )
        extraction.page.url = fetched.url
        extraction.page.http_status = fetched.http_status
        return extraction

    def close_spider(self) -> None:
        if self._owns_pool:
            self.pool.close()
