"""The pipeline that summarises pages, or extracts data from them, with an LLM."""

from __future__ import annotations

import logging
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import msgspec
from scrapy.crawler import Crawler

from noxa.core.options import Options
from noxa.core.page import Page
from noxa.download.context import RunContext

if TYPE_CHECKING:
    from noxa.llm.steps import LlmStep

logger = logging.getLogger("noxa")


class LlmPipeline:
    def __init__(self, crawler: Crawler) -> None:
        context = RunContext.of(crawler)
        self._options = context.options if context and context.options.llm.wanted else None
        self._notify = context.notice if context else partial(logger.info, "%s")
        self._steps: dict[bytes, LlmStep] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_item(self, item: Any) -> Any:
        if self._options and isinstance(item, Page):
            await self.apply(item, self._options)
        return item

    async def apply(self, page: Page, options: Options) -> None:
        """A page that a job replays already has its result."""
        llm = options.llm
        if not llm.wanted or not page.ok or page.llm:
            return
        from noxa.llm.steps import LlmStep

        key = msgspec.json.encode(llm)
        if key not in self._steps:
            self._steps[key] = LlmStep(llm, self._notify)
        page.llm = await self._steps[key].run(page)

    async def close_spider(self) -> None:
        for step in self._steps.values():
            await step.aclose()
