"""Paces each host: so many requests at once, a delay between them, and a pause when it is busy."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.http import Response

from noxa.core import limits
from noxa.core.urls import host_of
from noxa.download.headers import retry_after
from noxa.download.hop import FetchError, hop_of
from noxa.middlewares.base import Middleware

if TYPE_CHECKING:
    from noxa.spiders.base import BaseSpider

BUSY_STATUSES = (429, 503)

_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 8.0
# Once a host has done nothing but refuse for this long, its pauses are no longer waited out.
_PATIENCE_SECONDS = 150
# One URL may send us away for an hour; this many in a row speak for the host.
_DISMISSALS_TO_STOP = 3
_TIMEOUTS_TO_STOP = 24


class HostLimiter:
    """Lets one host's requests through in turn."""

    def __init__(self, concurrency: int, delay: float) -> None:
        self.delay = delay
        self._concurrency = concurrency
        self._allowed = float(concurrency)
        self._active = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._timer: asyncio.TimerHandle | None = None
        self._last_start = -float("inf")
        self._paused_until = 0.0
        self._last_refusal = 0.0
        self._refusals = 0
        self._dismissals = 0
        self._timeouts = 0
        self._refusing_since: float | None = None

    @property
    def seconds_to_wait(self) -> float:
        return max(self._paused_until, self._last_start + self.delay) - time.monotonic()

    @property
    def is_idle(self) -> bool:
        return not (self._active or self._waiting or self._refusals or self.seconds_to_wait > 0)

    def enter_at_once(self) -> bool:
        if self._waiting or self._active >= int(self._allowed) or self.seconds_to_wait > 0:
            return False
        self._start()
        return True

    def enter(self) -> asyncio.Future[None]:
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._admit()
        return turn

    def leave(self) -> None:
        self._active -= 1
        self._admit()

    def succeeded(self) -> None:
        self._refusals = self._dismissals = self._timeouts = 0
        self._refusing_since = None
        # A reply that was under way must not leave the queue waiting out an hour's pause.
        self._paused_until = min(self._paused_until, time.monotonic() + limits.MAX_WAIT_SECONDS)
        self._allowed = min(self._concurrency, self._allowed + 1 / self._allowed)

    def refused(self, status: int, started: float, asked: float | None, is_retry: bool) -> None:
        now = time.monotonic()
        self._refusing_since = self._refusing_since or now
        pause = asked or 0
        if pause > limits.MAX_WAIT_SECONDS:
            self._dismissals += 1
            pause = pause if self._dismissals >= _DISMISSALS_TO_STOP else 0
        # Requests that were already under way tell nothing new, and one broken URL little.
        if started >= self._last_refusal and (status == 429 or not is_retry):
            self._last_refusal = now
            backoff = _FIRST_PAUSE_SECONDS * 2 ** (0 if is_retry else min(self._refusals, 16))
            pause = max(pause, min(backoff, _LONGEST_PAUSE_SECONDS))
            self._refusals += not is_retry
            if status == 429:
                self._allowed = max(1.0, self._allowed / 2)
        self._paused_until = max(self._paused_until, now + pause)

    def timed_out(self) -> None:
        self._refusing_since = self._refusing_since or time.monotonic()
        self._timeouts += 1
        if self._timeouts >= _TIMEOUTS_TO_STOP and self._why_hopeless():
            self._paused_until = time.monotonic() + _LONGEST_PAUSE_SECONDS

    def _why_hopeless(self) -> str | None:
        if self._dismissals >= _DISMISSALS_TO_STOP:
            return f"the host keeps asking to wait longer than {limits.MAX_WAIT_SECONDS:g} s"
        since = self._refusing_since
        if since is not None and time.monotonic() - since > _PATIENCE_SECONDS:
            return f"the host has refused or ignored every request for {_PATIENCE_SECONDS} s"
        return None

    def _admit(self) -> None:
        while self._waiting and self._active < int(self._allowed) and not self._timer:
            wait = self.seconds_to_wait
            cause = self._why_hopeless() if wait > 0 else None
            if wait > 0 and not cause:
                self._timer = asyncio.get_running_loop().call_later(wait, self._wake)
            elif (turn := self._waiting.popleft()).done():
                continue
            elif cause:
                turn.set_exception(FetchError(f"Not requested: {cause}."))
            else:
                self._start()
                turn.set_result(None)

    def _start(self) -> None:
        self._active += 1
        self._last_start = time.monotonic()

    def _wake(self) -> None:
        self._timer = None
        self._admit()


class PacingMiddleware(Middleware):
    """Runs shortly before the download, so that a pause holds every request that has not left."""

    def __init__(self, spider: BaseSpider) -> None:
        super().__init__(spider)
        self._concurrency = spider.options.concurrency
        self._delay = spider.options.delay / 1000
        self._gates: dict[str, HostLimiter] = {}
        self._under_way: dict[Request, tuple[HostLimiter, float]] = {}
        self._sweep_at = 1000

    def gate(self, host: str) -> HostLimiter:
        if host not in self._gates:
            self._sweep()
            self._gates[host] = HostLimiter(self._concurrency, self._delay)
        return self._gates[host]

    async def process_request(self, request: Request) -> None:
        # A later middleware may have sent the request round again, past our other methods.
        self._release(request)
        gate = self.gate(host_of(request.url))
        if not gate.enter_at_once():
            await gate.enter()
        self._under_way[request] = gate, time.monotonic()

    def process_response(self, request: Request, response: Response) -> Response:
        if request in self._under_way:
            gate, started = self._under_way.pop(request)
            if response.status in BUSY_STATUSES:
                self.count("backed_off")
                is_retry = hop_of(request).attempts > 1
                gate.refused(response.status, started, retry_after(response.headers), is_retry)
            else:
                gate.succeeded()
            gate.leave()
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        is_timeout = isinstance(exception, FetchError) and exception.kind == "timeout"
        if is_timeout and request in self._under_way:
            self._under_way[request][0].timed_out()
        self._release(request)

    def _release(self, request: Request) -> None:
        if request in self._under_way:
            self._under_way.pop(request)[0].leave()

    def _sweep(self) -> None:
        """Forget hosts that have nothing to remember, so that a large batch stays small."""
        if len(self._gates) >= self._sweep_at:
            self._gates = {
                host: gate
                for host, gate in self._gates.items()
                if not gate.is_idle or gate.delay != self._delay
            }
            self._sweep_at = 1000 + 2 * len(self._gates)
