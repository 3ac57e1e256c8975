"""What the middlewares have in common."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self, cast

from scrapy.crawler import Crawler

if TYPE_CHECKING:
    from noxa.spiders.base import BaseSpider


class Middleware:
    """Serves one run of one of noxa's spiders, whose options it reads."""

    def __init__(self, spider: BaseSpider) -> None:
        self.spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(cast("BaseSpider", crawler.spider))

    def count(self, event: str) -> None:
        self.spider.crawler.stats.inc_value(f"noxa/{event}")
