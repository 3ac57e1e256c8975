"""Stopping promptly, and never in the middle of a result."""

from __future__ import annotations

import select
import signal
import threading
from collections.abc import Callable
from types import FrameType

# How long a write may go on after Ctrl-C, in case nobody reads the pipe.
_WRITE_GRACE_SECONDS = 1.0


class Interrupted(KeyboardInterrupt):
    def __init__(self, signal_number: int) -> None:
        self.exit_status = 128 + signal_number


class Interrupts:
    """Turns Ctrl-C and SIGTERM into `Interrupted`, but not before its `with` block has ended."""

    def __init__(self) -> None:
        self.raised: Interrupted | None = None
        self._is_deferring = False
        self._pending: int | None = None
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._handle)

    def __enter__(self) -> None:
        self._is_deferring = True

    def __exit__(self, *exception: object) -> None:
        self._is_deferring = False
        if self._pending:
            self._interrupt(self._pending)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if not self._is_deferring or self._pending:
            self._interrupt(self._pending or number)
        self._pending = number
        signal.signal(signal.SIGALRM, self._handle)
        signal.setitimer(signal.ITIMER_REAL, _WRITE_GRACE_SECONDS)

    def _interrupt(self, number: int) -> None:
        self._pending = None
        signal.setitimer(signal.ITIMER_REAL, 0)
        self.raised = Interrupted(number)
        raise self.raised


def when_reader_leaves(descriptor: int, stop: Callable[[], None]) -> None:
    """Notice a closed pipe at once, and not only with the next result."""

    def watch() -> None:
        pipe = select.poll()
        pipe.register(descriptor, 0)
        if any(event & (select.POLLERR | select.POLLHUP) for _, event in pipe.poll()):
            stop()

    threading.Thread(target=watch, daemon=True).start()
