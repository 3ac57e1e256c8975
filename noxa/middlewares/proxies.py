"""Rotates requests over the proxies, and rests those that fail."""

from __future__ import annotations

import time
from collections import deque
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from noxa.core.urls import split_user_info
from noxa.download.hop import FetchError, hop_of
from noxa.middlewares.base import Middleware

if TYPE_CHECKING:
    from noxa.spiders.base import BaseSpider

_REST_SECONDS = 30


class ProxyMiddleware(Middleware):
    def __init__(self, spider: BaseSpider) -> None:
        if not spider.options.proxy:
            raise NotConfigured
        super().__init__(spider)
        self._rotation = deque(dict.fromkeys(spider.options.proxy))
        self._resting_until: dict[str, float] = {}
        self._has_said_all_failed = False

    def process_request(self, request: Request) -> None:
        request.meta["proxy"] = self._choose(hop_of(request).failed_proxies)

    def process_response(self, request: Request, response: Response) -> Response:
        proxy, failed = request.meta.get("proxy"), hop_of(request).failed_proxies
        if proxy and response.status >= 500:
            failed.append(proxy)
        elif proxy:
            # A stall or a reset may be the site's; it was the proxy's if another one got through.
            for suspect in failed:
                self._rest(suspect)
            self._resting_until.pop(proxy, None)
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        proxy = request.meta.get("proxy")
        if not proxy or not isinstance(exception, FetchError) or not exception.is_worth_retrying:
            return None
        failed = hop_of(request).failed_proxies
        failed.append(proxy)
        if exception.kind == "timeout" and len(self._rotation) > 1:
            # Too costly to repeat while waiting for proof.
            self._rest(proxy)
        if exception.kind != "proxy":
            return None
        self._rest(proxy)
        self.count("proxy_failed")
        if any(other not in failed and self._is_rested(other) for other in self._rotation):
            return request
        count = len(self._rotation)
        which = "The proxy failed" if count == 1 else f"All {count} proxies failed"
        reason = f"{which} ({split_user_info(proxy)[0]}: {exception}); nothing is sent directly."
        if not self._has_said_all_failed:
            self._has_said_all_failed = True
            self.spider.notice(reason)
        exception.args = (reason,)
        return None

    def _choose(self, failed: list[str]) -> str:
        """The next proxy in turn that is fit. If none is, the one that has rested longest."""
        for _ in range(len(self._rotation)):
            self._rotation.rotate(-1)
            proxy = self._rotation[-1]
            if proxy not in failed and self._is_rested(proxy):
                return proxy
        return min(
            self._rotation, key=lambda one: (failed.count(one), self._resting_until.get(one, 0))
        )

    def _rest(self, proxy: str) -> None:
        self._resting_until[proxy] = time.monotonic() + _REST_SECONDS

    def _is_rested(self, proxy: str) -> bool:
        return self._resting_until.get(proxy, 0) < time.monotonic()
