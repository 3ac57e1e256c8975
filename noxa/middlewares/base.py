"""What the middlewares have in common."""

from __future__ import annotations

from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from noxa.download.context import RunContext


class Middleware:
    """Serves one run of one of noxa's spiders."""

    def __init__(self, context: RunContext) -> None:
        self.context = context

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if (context := RunContext.of(crawler)) is None:
            raise NotConfigured
        return cls(context)

    def count(self, event: str) -> None:
        self.context.crawler.stats.inc_value(f"noxa/{event}")
