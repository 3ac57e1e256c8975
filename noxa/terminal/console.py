"""Standard error: failures, notices, the live progress line and the closing summary."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Self

from noxa.client.run import Progress
from noxa.core.text import one_line

_REFRESH_SECONDS = 0.1
_ERASE_LINE = "\r\x1b[K"


def say(message: str) -> None:
    """One line, with nothing in it that a terminal would obey."""
    with suppress(OSError):
        print(one_line(message), file=sys.stderr, flush=True)


class Console:
    def __init__(self, progress: Progress, *, unit: str, live: bool) -> None:
        self._progress = progress
        self._unit = unit
        self._is_live = live and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._started = time.monotonic()
        self._lock = threading.RLock()
        self._stopped = threading.Event()
        self._is_drawn = False

    def __enter__(self) -> Self:
        if self._is_live:
            threading.Thread(target=self._keep_drawing, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        with self.cleared():
            self._stopped.set()

    def cleared(self) -> AbstractContextManager[None]:
        """Keeps the progress line out of the way of other output."""
        return self._erased() if self._is_live else nullcontext()

    @contextmanager
    def _erased(self) -> Iterator[None]:
        with self._lock:
            if self._is_drawn:
                self._is_drawn = False
                _write(_ERASE_LINE)
            yield

    def say(self, message: str) -> None:
        with self.cleared():
            say(message)

    def summarise(self, reason: str) -> None:
        progress, seconds = self._progress, time.monotonic() - self._started
        unit = self._unit.removesuffix("s") if progress.done == 1 else self._unit
        counts = [f"{progress.done:,} {unit} in {seconds:.1f} s"]
        counts += [f"{progress.unchanged:,} unchanged"] if progress.unchanged else []
        counts += [f"{progress.failed:,} failed"] if progress.failed else []
        self.say(f"{', '.join(counts)}. Stopped: {reason}.")

    def _keep_drawing(self) -> None:
        while not self._stopped.wait(_REFRESH_SECONDS):
            progress = self._progress
            rate = progress.done / (time.monotonic() - self._started)
            line = (
                f"{progress.done:,} done, {progress.queued:,} queued, {progress.failed:,} failed, "
                f"{rate:,.1f} {self._unit}/s"
            )
            with self._lock:
                if not self._stopped.is_set():
                    self._is_drawn = True
                    _write(_ERASE_LINE + line)


def _write(text: str) -> None:
    with suppress(OSError):
        sys.stderr.write(text)
        sys.stderr.flush()
