"""Tries again after a transient failure, with growing waits, and never after a permanent one."""

from __future__ import annotations

import asyncio
import random
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from noxa.core import limits
from noxa.core.urls import host_of
from noxa.core.visits import TRANSIENT_STATUSES
from noxa.download.headers import retry_after
from noxa.download.hop import FetchError, hop_of
from noxa.middlewares.base import Middleware
from noxa.middlewares.pacing import BUSY_STATUSES

if TYPE_CHECKING:
    from noxa.spiders.base import BaseSpider

# Attempts and time-outs per URL. A host that has served pages is flaky rather than down, and
# gets more of both.
_SILENT_HOST_LIMITS = (3, 2)
_LIVE_HOST_LIMITS = (7, 4)
_BUSY_ATTEMPTS = 6
_FIRST_WAIT_SECONDS = 0.15
_LONGEST_WAIT_SECONDS = 1.5


class RetryMiddleware(Middleware):
    def __init__(self, spider: BaseSpider) -> None:
        if not spider.settings.getbool("RETRY_ENABLED"):
            raise NotConfigured
        super().__init__(spider)
        self.live_hosts: set[str] = set()

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status not in TRANSIENT_STATUSES:
            self.live_hosts.add(host_of(request.url))
            return response
        is_busy = response.status in BUSY_STATUSES
        attempts = _BUSY_ATTEMPTS if is_busy else self._limits(request)[0]
        asked = retry_after(response.headers) or 0
        if hop_of(request).attempts >= attempts or asked > limits.MAX_WAIT_SECONDS:
            return response
        return await self._again(request, asked)

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not isinstance(exception, FetchError) or not exception.is_worth_retrying:
            return None
        hop = hop_of(request)
        hop.timeouts += exception.kind == "timeout"
        attempts, timeouts = self._limits(request)
        if hop.attempts >= attempts or hop.timeouts >= timeouts:
            return None
        return await self._again(request)

    def _limits(self, request: Request) -> tuple[int, int]:
        is_live = host_of(request.url) in self.live_hosts
        return _LIVE_HOST_LIMITS if is_live else _SILENT_HOST_LIMITS

    async def _again(self, request: Request, at_least: float = 0) -> Request:
        hop = hop_of(request)
        wait = min(_FIRST_WAIT_SECONDS * 2 ** (hop.attempts - 1), _LONGEST_WAIT_SECONDS)
        hop.attempts += 1
        self.count("retried")
        await asyncio.sleep(max(at_least, wait * random.uniform(0.8, 1.2)))
        return request
