"""Have one task done by whichever worker is there. These calls block, so they run in threads."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from celery.exceptions import TaskRevokedError
from celery.exceptions import TimeoutError as ResultTimeoutError
from kombu.exceptions import OperationalError
from redis import RedisError

from noxa.cluster.broker import QUEUE, TASK_NAME, check_reachable, make_app, unreachable
from noxa.core.errors import EngineError

_CHECK_SECONDS = 2.0
_REPLY_SECONDS = 1.0
# One missed answer may be a busy worker.
_MISSES_UNTIL_LOST = 2
_WAIT_FOR_WORKER_SECONDS = 20
# A slice that nobody has begun by then is discarded, so that none outlives its coordinator.
_EXPIRY_SECONDS = 60
_MAX_FAILURES = 3


class _LostError(Exception):
    pass


class Dispatcher:
    def __init__(self, broker: str, notice: Callable[[str], None]) -> None:
        self._broker = broker
        self._app = make_app(broker)
        self._notice = notice
        self._is_closed = False

    def connect(self) -> None:
        check_reachable(self._app, self._broker)
        self._wait_for_worker()

    def close(self) -> None:
        self._is_closed = True

    def run(self, payload: str) -> str:
        failures = 0
        while not self._is_closed:
            try:
                return self._attempt(payload)
            except (_LostError, TaskRevokedError):
                self._wait_for_worker()
            except (OperationalError, RedisError, OSError) as error:
                raise unreachable(self._broker, error) from None
            except Exception as error:
                check_reachable(self._app, self._broker)
                failures += 1
                if failures == _MAX_FAILURES:
                    raise EngineError(f"The workers keep failing: {error!r}") from None
        raise EngineError("The crawl was stopped.")

    def _attempt(self, payload: str) -> str:
        # Celery would otherwise log the arguments, which hold the user's headers and proxies.
        result = self._app.send_task(TASK_NAME, [payload], expires=_EXPIRY_SECONDS, argsrepr="…")
        misses = 0
        try:
            while misses < _MISSES_UNTIL_LOST and not self._is_closed:
                with suppress(ResultTimeoutError):
                    return str(result.get(timeout=_CHECK_SECONDS))
                misses = 0 if self._is_in_hand(result) else misses + 1
            result.revoke()
        finally:
            result.forget()
        raise _LostError

    def _is_in_hand(self, result: Any) -> bool:
        replies = self._app.control.inspect(timeout=_REPLY_SECONDS).query_task(result.id) or {}
        if any(replies.values()) or result.ready():
            return True
        return bool(replies) and result.state == "PENDING" and self._queue_length() > 0

    def _queue_length(self) -> int:
        backend: Any = self._app.backend
        return int(backend.client.llen(QUEUE))

    def _wait_for_worker(self) -> None:
        deadline = time.monotonic() + _WAIT_FOR_WORKER_SECONDS
        while not self._is_closed and not self._app.control.ping(timeout=_REPLY_SECONDS, limit=1):
            if time.monotonic() > deadline:
                raise EngineError(
                    f"No worker answered within {_WAIT_FOR_WORKER_SECONDS} s. Start one with "
                    "`noxa worker --broker URL`; the same command then continues the job."
                )
            self._notice("No worker is listening on the broker; waiting for one.")
