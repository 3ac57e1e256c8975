"""Have one task done by whichever worker is there. These calls block, so they run in threads."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from celery import states
from celery.exceptions import TimeoutError as ResultTimeoutError
from kombu.exceptions import OperationalError
from redis import RedisError

from noxa.cluster.broker import QUEUE, TASK_NAME, check_reachable, make_app, unreachable
from noxa.core.errors import EngineError

T = TypeVar("T")

_CHECK_SECONDS = 2.0
_REPLY_SECONDS = 1.0
# One missed answer may be a busy worker.
_MISSES_UNTIL_LOST = 2
_WAIT_FOR_WORKER_SECONDS = 20
_WAIT_FOR_BROKER_SECONDS = 20
# A slice that nobody has begun by then is discarded, so that none outlives its coordinator.
_EXPIRY_SECONDS = 60
_MAX_FAILURES = 3
# Celery raises RuntimeError once it has given up on its subscription to results.
_BROKER_ERRORS = (OperationalError, RedisError, OSError, RuntimeError)


class Dispatcher:
    def __init__(self, broker: str, notice: Callable[[str], None]) -> None:
        self._broker = broker
        self._app = make_app(broker)
        self._notice = notice
        self._is_closed = False
        self._last_outage = -math.inf

    def connect(self) -> None:
        check_reachable(self._app, self._broker)
        self._wait_for_worker()

    def close(self) -> None:
        self._is_closed = True

    def run(self, payload: str) -> str:
        failures = 0
        while not self._is_closed:
            result = self._with_retries(lambda: self._send(payload))
            try:
                state, value = self._outcome(result)
            finally:
                # It holds pages. If this fails, it expires.
                with suppress(*_BROKER_ERRORS):
                    result.forget()
            if state == states.SUCCESS:
                return str(value)
            if state != states.FAILURE:
                self._wait_for_worker()
            elif (failures := failures + 1) == _MAX_FAILURES:
                raise EngineError(f"The workers keep failing: {value!r}")
        raise EngineError("The crawl was stopped.")

    def _send(self, payload: str) -> Any:
        # Celery would otherwise log the arguments, which hold the user's headers and proxies.
        return self._app.send_task(TASK_NAME, [payload], expires=_EXPIRY_SECONDS, argsrepr="…")

    def _outcome(self, result: Any) -> tuple[str, object]:
        """The task's last state, and its value or exception. A lost task counts as revoked."""
        misses = 0
        while misses < _MISSES_UNTIL_LOST and not self._is_closed:
            with suppress(ResultTimeoutError):
                value = self._with_retries(lambda: result.get(_CHECK_SECONDS, propagate=False))
                return result.state, value
            misses = 0 if self._with_retries(lambda: self._is_pending(result)) else misses + 1
        self._with_retries(result.revoke)
        return states.REVOKED, None

    def _is_pending(self, result: Any) -> bool:
        replies = self._app.control.inspect(timeout=_REPLY_SECONDS).query_task(result.id) or {}
        if any(replies.values()) or result.ready():
            return True
        if not replies:
            # After a restart, the workers take a few seconds to connect again.
            return time.monotonic() < self._last_outage + _WAIT_FOR_WORKER_SECONDS
        return result.state == states.PENDING and self._queue_length() > 0

    def _queue_length(self) -> int:
        backend: Any = self._app.backend
        return int(backend.client.llen(QUEUE))

    def _wait_for_worker(self) -> None:
        deadline = time.monotonic() + _WAIT_FOR_WORKER_SECONDS
        while not self._is_closed and not self._with_retries(self._ping):
            if time.monotonic() > max(deadline, self._last_outage + _WAIT_FOR_WORKER_SECONDS):
                raise EngineError(
                    f"No worker answered within {_WAIT_FOR_WORKER_SECONDS} s. Start one with "
                    "`noxa worker --broker URL`; the same command then continues the job."
                )
            self._notice("No worker is listening on the broker; waiting for one.")

    def _ping(self) -> object:
        return self._app.control.ping(timeout=_REPLY_SECONDS, limit=1)

    def _with_retries(self, call: Callable[[], T]) -> T:
        """Make a call to the broker, waiting for one that restarts."""
        deadline = time.monotonic() + _WAIT_FOR_BROKER_SECONDS
        while True:
            try:
                return call()
            except _BROKER_ERRORS as error:
                self._last_outage = time.monotonic()
                if self._is_closed or self._last_outage > deadline:
                    advice = "When it is back, the same command continues the job."
                    raise unreachable(self._broker, error.__cause__ or error, advice) from None
            self._notice("The broker has stopped answering; waiting for it.")
            time.sleep(_REPLY_SECONDS)
