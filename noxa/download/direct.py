"""The way of a request in noxa's own process: through the middlewares to the handler, and back.

Scrapy's downloader adds slots, signals, size accounting and checks for a project's components.
With only noxa's, those are a third of the process's time.
"""

from __future__ import annotations

import logging
from collections.abc import Callable
from types import CoroutineType
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from noxa.download.handler import BrowserDownloadHandler

logger = logging.getLogger(__name__)


class DirectDownloader:
    """Calls the middlewares' methods in the order that Scrapy does."""

    def __init__(self, crawler: Crawler) -> None:
        self._handler = BrowserDownloadHandler(crawler)
        crawler.signals.connect(self._handler.close, signals.engine_stopped)
        middlewares = crawler.engine.downloader.middleware.middlewares
        self._outward = [m.process_request for m in middlewares if hasattr(m, "process_request")]
        self._inward: list[tuple[Callable[..., Any] | None, Callable[..., Any] | None]] = [
            (getattr(m, "process_response", None), getattr(m, "process_exception", None))
            for m in reversed(middlewares)
        ]

    async def download(self, request: Request) -> Response:
        result: Request | Response | Exception = request
        while isinstance(result, Request):
            request = result
            try:
                for process in self._outward:
                    if (pending := process(request)) is not None:
                        await pending
                result = await self._handler.download_request(request)
            except Exception as error:
                result = error
            result = await self._pass_back(request, result)
        if isinstance(result, Exception):
            raise result
        result.request = request
        logger.debug("%s %s", result.status, request.url)
        return result

    async def _pass_back(
        self, request: Request, result: Request | Response | Exception
    ) -> Request | Response | Exception:
        for on_response, on_exception in self._inward:
            if process := (on_exception if isinstance(result, Exception) else on_response):
                try:
                    answer = process(request, result)
                    result = (await answer if type(answer) is CoroutineType else answer) or result
                except Exception as error:
                    result = error
                if isinstance(result, Request):
                    break
        return result
