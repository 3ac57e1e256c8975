"""Each host's pace: requests at once, the delay between them, and pauses while it is busy."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Hashable

from noxa.core import limits
from noxa.download.hop import FetchError

BUSY_STATUSES = (429, 503)
BUSY_ATTEMPTS = 6

_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 8.0
# Longer than a retry's own wait, so that the retry is first in line.
_LAST_ATTEMPT_PAUSE_SECONDS = 2.0
# A rate limit refuses even one request at a time, so refusals also space the requests out. The
# spacing grows with each refusal and shrinks with each success, and settles near the limit.
_FIRST_SPACING_SECONDS = 0.01
_LONGEST_SPACING_SECONDS = 4.0
_SPACING_GROWTH = 1.6
_SPACING_DECAY = 0.93
# Once a host has done nothing but refuse for this long, its pauses are no longer waited out.
_PATIENCE_SECONDS = 150
# One URL may send us away for an hour; this many in a row speak for the host.
_LONG_WAITS_TO_STOP = 3
_TIMEOUTS_TO_STOP = 24
_MIN_HOSTS_TO_SWEEP = 1000


class HostLimiter:
    """Lets one host's requests through in turn, under the strictest limits of the live runs."""

    def __init__(self) -> None:
        # Concurrency and delay, by run.
        self.run_limits: dict[object, tuple[int, float]] = {}
        self._concurrency = 1
        self._delay = 0.0
        # What refusals have left of the concurrency, and added to the delay.
        self._window = float("inf")
        self._spacing = 0.0
        self._active = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._timer: asyncio.TimerHandle | None = None
        self._last_start = -float("inf")
        self._paused_until = 0.0
        self._last_refusal = 0.0
        self._refusals = 0
        self._long_waits = 0
        self._timeouts = 0
        self._refusing_since: float | None = None

    @property
    def seconds_to_wait(self) -> float:
        next_start = self._last_start + max(self._delay, self._spacing)
        return max(self._paused_until, next_start) - time.monotonic()

    @property
    def is_idle(self) -> bool:
        return not (self._active or self._waiting or self._refusals or self.seconds_to_wait > 0)

    def add_run(self, run: object, concurrency: int, delay: float) -> None:
        self.run_limits[run] = concurrency, delay
        self._apply_limits()

    def remove_run(self, run: object) -> None:
        del self.run_limits[run]
        if self.run_limits:
            self._apply_limits()
            return
        # A later run is a new attempt. It waits out a short pause, and finds out the rest anew.
        if self._paused_until > time.monotonic() + limits.MAX_WAIT_SECONDS:
            self._paused_until = 0
        if self._refusing_since:
            self._spacing = 0
        self._forget_failures()

    def enter_at_once(self) -> bool:
        if self._waiting or not self._has_room() or self.seconds_to_wait > 0:
            return False
        self._start()
        return True

    def enter(self, *, is_retry: bool) -> asyncio.Future[None]:
        """A retry goes first: right after a pause, the host is most likely to accept it."""
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.insert(0 if is_retry else len(self._waiting), turn)
        self._admit()
        return turn

    def leave(self) -> None:
        self._active -= 1
        self._admit()

    def succeeded(self) -> None:
        self._forget_failures()
        # A reply that was under way must not leave the queue waiting out an hour's pause.
        self._paused_until = min(self._paused_until, time.monotonic() + limits.MAX_WAIT_SECONDS)
        self._window += 1 / self._window
        self._spacing *= _SPACING_DECAY if self._spacing > _FIRST_SPACING_SECONDS else 0

    def refused(self, started: float, retry_after: float | None, attempt: int) -> None:
        now, is_retry = time.monotonic(), attempt > 1
        self._refusing_since = self._refusing_since or now
        pause = retry_after or 0
        if pause > limits.MAX_WAIT_SECONDS:
            self._long_waits += 1
            pause = pause if self._long_waits >= _LONG_WAITS_TO_STOP else 0
        # Requests that were already under way tell nothing new, and one broken URL little.
        if started >= self._last_refusal:
            self._last_refusal = now
            backoff = _FIRST_PAUSE_SECONDS * 2 ** (0 if is_retry else min(self._refusals, 16))
            pause = max(pause, min(backoff, _LONGEST_PAUSE_SECONDS))
            if not is_retry:
                self._slow_down()
        if attempt == BUSY_ATTEMPTS - 1:
            # Other URLs may have used up the host's rate each time, so the last attempt goes alone.
            pause = max(pause, _LAST_ATTEMPT_PAUSE_SECONDS, 2 * self._spacing)
        self._paused_until = max(self._paused_until, now + pause)

    def timed_out(self) -> None:
        self._refusing_since = self._refusing_since or time.monotonic()
        self._timeouts += 1
        if self._timeouts >= _TIMEOUTS_TO_STOP and self._reason_to_give_up():
            self._paused_until = time.monotonic() + _LONGEST_PAUSE_SECONDS

    def _slow_down(self) -> None:
        self._refusals += 1
        self._window = max(1.0, min(self._window, self._concurrency) / 2)
        spacing = max(self._spacing, _FIRST_SPACING_SECONDS) * _SPACING_GROWTH
        self._spacing = min(spacing, _LONGEST_SPACING_SECONDS)

    def _forget_failures(self) -> None:
        self._refusals = self._long_waits = self._timeouts = 0
        self._refusing_since = None

    def _apply_limits(self) -> None:
        self._concurrency = min(concurrency for concurrency, _ in self.run_limits.values())
        self._delay = max(delay for _, delay in self.run_limits.values())
        self._wake()

    def _has_room(self) -> bool:
        return self._active + 1 <= min(self._concurrency, self._window)

    def _reason_to_give_up(self) -> str | None:
        if self._long_waits >= _LONG_WAITS_TO_STOP:
            return f"the host keeps asking to wait longer than {limits.MAX_WAIT_SECONDS:g} s"
        since = self._refusing_since
        if since is not None and time.monotonic() - since > _PATIENCE_SECONDS:
            return f"the host has refused or ignored every request for {_PATIENCE_SECONDS} s"
        return None

    def _admit(self) -> None:
        while self._waiting and self._has_room() and not self._timer:
            wait = self.seconds_to_wait
            cause = self._reason_to_give_up() if wait > 0 else None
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
        now = time.monotonic()
        if now - self._last_start > _PATIENCE_SECONDS:
            self._forget_failures()
        self._active += 1
        self._last_start = now

    def _wake(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        self._admit()


class HostLimiters:
    def __init__(self) -> None:
        self._limiters: dict[Hashable, HostLimiter] = {}
        self._sweep_at = _MIN_HOSTS_TO_SWEEP

    def __getitem__(self, key: Hashable) -> HostLimiter:
        if key not in self._limiters:
            self._sweep()
            self._limiters[key] = HostLimiter()
        return self._limiters[key]

    def _sweep(self) -> None:
        """Forget hosts that have nothing to remember, so that a large batch stays small."""
        if len(self._limiters) >= self._sweep_at:
            self._limiters = {k: v for k, v in self._limiters.items() if not v.is_idle}
            self._sweep_at = _MIN_HOSTS_TO_SWEEP + 2 * len(self._limiters)
