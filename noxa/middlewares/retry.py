"""Tries again after a transient failure, with growing waits, and never after a permanent one."""

from __future__ import annotations

import logging
import random

from scrapy import Request
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.utils.misc import load_object
from scrapy.utils.response import response_status_message

from noxa.core import limits
from noxa.core.urls import host_of
from noxa.core.visits import TRANSIENT_STATUSES
from noxa.download.context import RunContext
from noxa.download.headers import retry_after
from noxa.download.hop import FetchError, attempt_of, hop_of
from noxa.download.hosts import BUSY_ATTEMPTS, BUSY_STATUSES
from noxa.download.settings import is_set
from noxa.middlewares.base import Middleware

# Attempts and time-outs per URL. A host that has served pages is flaky rather than down, and
# gets more of both.
_SILENT_HOST_LIMITS = (3, 2)
_LIVE_HOST_LIMITS = (7, 4)
_FIRST_WAIT_SECONDS = 0.15
_LONGEST_WAIT_SECONDS = 1.5


class RetryMiddleware(Middleware):
    """A project's RETRY_TIMES and RETRY_HTTP_CODES replace noxa's own numbers."""

    def __init__(self, context: RunContext) -> None:
        settings = context.crawler.settings
        if not settings.getbool("RETRY_ENABLED"):
            raise NotConfigured
        super().__init__(context)
        self._retries = settings.getint("RETRY_TIMES") if is_set(settings, "RETRY_TIMES") else None
        self._statuses = TRANSIENT_STATUSES
        if is_set(settings, "RETRY_HTTP_CODES"):
            self._statuses = frozenset(map(int, settings.getlist("RETRY_HTTP_CODES")))

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status not in self._statuses:
            self.context.live_hosts.add(host_of(request.url))
            return response
        attempts = BUSY_ATTEMPTS if response.status in BUSY_STATUSES else self._limits(request)[0]
        asked = retry_after(response.headers) or 0
        if asked > limits.MAX_WAIT_SECONDS:
            return response
        reason = response_status_message(response.status)
        return await self._retry(request, reason, attempts, asked) or response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        attempts, timeouts = self._limits(request)
        if not isinstance(exception, FetchError):
            # From a project's own download handler.
            listed = self.context.crawler.settings.getlist("RETRY_EXCEPTIONS")
            is_transient = isinstance(exception, tuple(map(load_object, listed)))
            return await self._retry(request, exception, attempts) if is_transient else None
        if not exception.is_worth_retrying:
            return None
        hop = hop_of(request)
        hop.timeouts += exception.kind == "timeout"
        return await self._retry(
            request, exception.kind, attempts if hop.timeouts < timeouts else 1
        )

    def _limits(self, request: Request) -> tuple[int, int]:
        is_live = host_of(request.url) in self.context.live_hosts
        return _LIVE_HOST_LIMITS if is_live else _SILENT_HOST_LIMITS

    async def _retry(
        self, request: Request, reason: str | Exception, attempts: int, at_least: float = 0
    ) -> Request | None:
        if request.meta.get("dont_retry"):
            return None
        retries = attempts - 1 if self._retries is None else self._retries
        assert self.context.crawler.spider
        retry = get_retry_request(
            request,
            spider=self.context.crawler.spider,
            reason=reason,
            max_retry_times=request.meta.get("max_retry_times", retries),
            # The failed Page is logged, with its cause.
            give_up_log_level=logging.DEBUG,
        )
        if retry:
            wait = min(
                _FIRST_WAIT_SECONDS * 2 ** min(attempt_of(request) - 1, 16), _LONGEST_WAIT_SECONDS
            )
            await self.context.sleep(max(at_least, wait * random.uniform(0.8, 1.2)))
        return retry
