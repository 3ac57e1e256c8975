"""Passes a visit's results through Scrapy's spider middlewares, item pipelines and feeds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from noxa.core.page import Page
from noxa.core.urls import duplicate_key, request_url
from noxa.core.visits import Entry, Visit


class Publisher:
    def __init__(self, crawler: Crawler) -> None:
        self._engine = crawler.engine
        self._scraper = crawler.engine.scraper
        self.has_middlewares = bool(self._scraper.spidermw.middlewares)
        # The Requests for queued links as the middlewares left them, by duplicate key.
        self._requests: dict[str, Request] = {}

    def take_request(self, entry: Entry) -> Request | None:
        """The Request to fetch an entry with, if there are middlewares to have a say in it."""
        if not self.has_middlewares:
            return None
        request = self._requests.pop(duplicate_key(entry.url), None) or Request("data:,")
        request.meta["depth"] = entry.depth
        return request

    async def publish(self, item: Any, response: Response | None = None) -> None:
        await self._scraper.start_itemproc_async(item, response=response)

    async def scrape(
        self,
        entry: Entry,
        visit: Visit,
        response: Response | None,
        page: Page | None,
        is_new: Callable[[str], bool],
    ) -> list[str]:
        """Give the middlewares the page and a Request for each new link, as a callback would.

        Returns the links to follow.
        """
        if not self.has_middlewares or (response is None and not visit.links):
            if page:
                await self.publish(page, response)
            return visit.links
        if response is None or response.request is None:
            # The links are stored ones, or another machine has the response.
            response = Response(visit.url, request=_request_for(visit.url))
        response.meta.update(depth=entry.depth, handle_httpstatus_all=True)
        offered = dict.fromkeys(filter(is_new, visit.links))
        followed = [link for link in visit.links if link not in offered]
        results = [*filter(None, [page]), *map(_request_for, offered)]
        for result in await self._through_middlewares(response, results):
            if not isinstance(result, Request):
                await self.publish(result, response)
            elif result.callback is not None:
                self._engine.crawl(result)
            elif url := request_url(result.url):
                followed.append(url)
                if is_new(url):
                    self._requests[duplicate_key(url)] = result
        return followed

    async def _through_middlewares(self, response: Response, results: list[Any]) -> list[Any]:
        async def callback(given: Response | Failure, request: Request) -> list[Any]:
            if isinstance(given, Failure):
                given.raiseException()
            return results

        assert response.request
        passed = []
        try:
            spidermw = self._scraper.spidermw
            output: Any = await spidermw.scrape_response_async(callback, response, response.request)
            async for result in output:
                if result is not None:
                    passed.append(result)
        except Exception as error:
            failure = Failure(error)  # type: ignore[no-untyped-call]
            self._scraper.handle_spider_error(failure, response.request, response)
        return passed


def _request_for(url: str) -> Request:
    return Request(url, meta={"verbatim_url": True})
