"""The pause that all calls to one model share while it answers 429."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable

from noxa.llm.errors import AnswerError, PromptTooLong, RateLimited

# Hosted limits are by the minute. One that outlasts this is a quota that has run out.
_LONGEST_LIMIT_SECONDS = 70.0
_MIN_PAUSE_SECONDS = 1.0
_MAX_PAUSE_SECONDS = 15.0
_QUOTA_RECHECK_SECONDS = 60.0
_POLL_SECONDS = 0.1


class RateLimit:
    """It holds no asyncio object, so runs on different event loops can share it."""

    def __init__(self) -> None:
        self._limited_since: float | None = None
        self._next_try = 0.0
        self._pause = 0.0
        self._quota_error: str | None = None
        # When each call that is under way was sent.
        self._in_flight: list[float] = []

    async def call(self, send: Callable[[], Awaitable[str]], on_pause: Callable[[], None]) -> str:
        """Send until the call is not refused. Raises RateLimited if waiting will not help."""
        while True:
            await self._wait()
            self._in_flight.append(sent_at := time.monotonic())
            try:
                text = await send()
            except RateLimited as error:
                self._note_refusal(error, sent_at)
                on_pause()
            except (AnswerError, PromptTooLong):
                self._note_answer(sent_at)
                raise
            else:
                self._note_answer(sent_at)
                return text
            finally:
                self._in_flight.remove(sent_at)

    async def _wait(self) -> None:
        """Under a limit, one call goes ahead after each pause. With no quota left, none waits."""
        while self._limited_since is not None:
            now = time.monotonic()
            if now > self._next_try + _LONGEST_LIMIT_SECONDS:
                # Nobody has tried for so long that the next 429 belongs to a new limit.
                self._lift()
            elif now >= self._next_try:
                self._next_try = now + self._pause
                return
            elif self._quota_error:
                raise RateLimited(self._quota_error, is_quota=True)
            else:
                await asyncio.sleep(_POLL_SECONDS)

    def _note_answer(self, sent_at: float) -> None:
        """A call that was sent before the limit began says nothing about its end."""
        if self._limited_since is not None and sent_at >= self._limited_since:
            self._lift()

    def _note_refusal(self, error: RateLimited, sent_at: float) -> None:
        now = time.monotonic()
        if self._limited_since is None:
            self._limited_since = now
        lasted, asked = sent_at - self._limited_since, error.retry_after or 0.0
        # An earlier call that has not been refused may be what fills the limit.
        has_outlasted = lasted > _LONGEST_LIMIT_SECONDS and sent_at == min(self._in_flight)
        if error.is_quota or has_outlasted or asked > _LONGEST_LIMIT_SECONDS:
            self._quota_error = error.reason
        if self._quota_error:
            self._pause = _QUOTA_RECHECK_SECONDS
            self._next_try = now + self._pause
            raise RateLimited(error.reason, is_quota=True)
        self._pause = min(max(lasted, _MIN_PAUSE_SECONDS), _MAX_PAUSE_SECONDS)
        self._next_try = max(self._next_try, now + max(asked, self._pause))

    def _lift(self) -> None:
        self._limited_since = self._quota_error = None
        self._next_try = 0.0
