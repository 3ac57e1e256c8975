"""Rotates requests over the proxies, and rests those that fail."""

from __future__ import annotations

import time

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from noxa.core.urls import split_user_info
from noxa.download.context import RunContext
from noxa.download.hop import FetchError, hop_of
from noxa.middlewares.base import Middleware

_REST_SECONDS = 30


class ProxyMiddleware(Middleware):
    def __init__(self, context: RunContext) -> None:
        if not context.proxies:
            raise NotConfigured
        super().__init__(context)
        self._turn = 0
        self._resting_until: dict[str, float] = {}
        self._has_said_all_failed = False

    def process_request(self, request: Request) -> None:
        hop, proxies = hop_of(request), self.context.proxies
        if proxies.are_from_environment and request.meta.get("proxy", hop.proxy) != hop.proxy:
            # As in Scrapy, a proxy that the project chose for the request comes first.
            return
        candidates = proxies.for_url(request.url)
        hop.proxy = self._choose(candidates, hop.failed_proxies) if candidates else None
        request.meta["proxy"] = hop.proxy

    def process_response(self, request: Request, response: Response) -> Response:
        hop = hop_of(request)
        if hop.proxy and response.status >= 500:
            hop.failed_proxies.append(hop.proxy)
        elif hop.proxy:
            # A stall or a reset may be the site's; it was the proxy's if another one got through.
            for suspect in hop.failed_proxies:
                self._rest(suspect)
            self._resting_until.pop(hop.proxy, None)
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        proxy, failed = hop_of(request).proxy, hop_of(request).failed_proxies
        if not proxy or not isinstance(exception, FetchError) or not exception.is_worth_retrying:
            return None
        candidates = self.context.proxies.for_url(request.url)
        failed.append(proxy)
        if exception.kind == "timeout" and len(candidates) > 1:
            # Too costly to repeat while waiting for proof.
            self._rest(proxy)
        if exception.kind != "proxy":
            return None
        self._rest(proxy)
        self.count("proxy_failed")
        if any(other not in failed and self._is_rested(other) for other in candidates):
            return request
        which = "The proxy" if len(candidates) == 1 else f"All {len(candidates)} proxies"
        if self.context.proxies.are_from_environment:
            which += " of the environment"
        cause = f"{split_user_info(proxy)[0]}: {exception}"
        reason = f"{which} failed ({cause}); nothing is sent directly."
        if not self._has_said_all_failed:
            self._has_said_all_failed = True
            self.context.notice(reason)
        exception.args = (reason,)
        return None

    def _choose(self, candidates: tuple[str, ...], failed: list[str]) -> str:
        """The next proxy in turn that is fit. If none is, the one that has rested longest."""
        for _ in candidates:
            proxy = candidates[self._turn % len(candidates)]
            self._turn += 1
            if proxy not in failed and self._is_rested(proxy):
                return proxy
        return min(candidates, key=lambda one: (failed.count(one), self._resting_until.get(one, 0)))

    def _rest(self, proxy: str) -> None:
        self._resting_until[proxy] = time.monotonic() + _REST_SECONDS

    def _is_rested(self, proxy: str) -> bool:
        return self._resting_until.get(proxy, 0) < time.monotonic()
