"""Holds each request until its host's limiter lets it go, and tells the limiter how it went."""

from __future__ import annotations

import asyncio
import time

from scrapy import Request, signals
from scrapy.http import Response

from noxa.download.context import RunContext
from noxa.download.headers import retry_after
from noxa.download.hop import FetchError, attempt_of
from noxa.download.hosts import BUSY_STATUSES, HostLimiter
from noxa.middlewares.base import Middleware


class PacingMiddleware(Middleware):
    """Runs shortly before the download, so that a pause holds every request that has not left."""

    def __init__(self, context: RunContext) -> None:
        super().__init__(context)
        self._under_way: dict[Request, tuple[HostLimiter, float]] = {}
        context.crawler.signals.connect(self._release_all, signals.engine_stopped)

    async def process_request(self, request: Request) -> None:
        # A later middleware may have sent the request round again, past our other methods.
        self._release(request)
        limiter = self.context.limiter(request.url, request.meta.get("download_slot"))
        if not limiter.enter_at_once():
            turn = limiter.enter(is_retry=attempt_of(request) > 1)
            try:
                await self.context.wait(turn)
            except asyncio.CancelledError:
                if turn.done() and not turn.cancelled() and turn.exception() is None:
                    limiter.leave()
                raise
        self._under_way[request] = limiter, time.monotonic()

    def process_response(self, request: Request, response: Response) -> Response:
        if request in self._under_way:
            limiter, started = self._under_way[request]
            if response.status in BUSY_STATUSES:
                self.count("backed_off")
                limiter.refused(started, retry_after(response.headers), attempt_of(request))
            else:
                limiter.succeeded()
            self._release(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        is_timeout = isinstance(exception, FetchError) and exception.kind == "timeout"
        if is_timeout and request in self._under_way:
            self._under_way[request][0].timed_out()
        self._release(request)

    def _release(self, request: Request) -> None:
        if request in self._under_way:
            self._under_way.pop(request)[0].leave()

    def _release_all(self) -> None:
        """Cancelled requests pass no middleware, and other runs need their places."""
        for request in list(self._under_way):
            self._release(request)
