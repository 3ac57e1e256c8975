"""Standard error: failures, notices, live progress and the closing summary."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Self

from noxa.core.text import one_line
from noxa.inputs.logins import hide_logins
from noxa.terminal.flags import with_flag_names

if TYPE_CHECKING:
    from noxa.client.run import Run
    from noxa.terminal.progress_bar import ProgressBar

_REFRESH_SECONDS = 0.1


def say(message: str) -> None:
    """One line, with no login in it, and nothing that a terminal would obey."""
    with suppress(OSError):
        print(hide_logins(one_line(message)), file=sys.stderr, flush=True)


def notice(text: str) -> None:
    say(with_flag_names(text))


class Console:
    """Shows one run. Only counts go through rich, so no page's text can be read as its markup."""

    def __init__(self, run: Run[Any], *, unit: str, live: bool) -> None:
        self._run = run
        self._unit = unit
        self._is_live = live and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._started = time.monotonic()
        self._lock = threading.RLock()
        self._stopped = threading.Event()
        self._bar: ProgressBar | None = None

    def __enter__(self) -> Self:
        if self._is_live:
            from noxa.terminal.progress_bar import ProgressBar

            self._bar = ProgressBar(self._run.progress, self._unit)
            threading.Thread(target=self._keep_drawing, args=[self._bar], daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        with self.cleared():
            self._stopped.set()

    @contextmanager
    def cleared(self) -> Iterator[None]:
        """Keeps the progress bar out of the way of other output."""
        with self._lock:
            if self._bar:
                self._bar.erase()
            yield

    def say(self, message: str) -> None:
        with self.cleared():
            say(message)

    def notice(self, text: str) -> None:
        with self.cleared():
            notice(text)

    def summarise(self, reason: str) -> None:
        progress, seconds = self._run.progress, time.monotonic() - self._started
        counts = [f"{_counted(progress.done, self._unit)} in {seconds:.1f} s"]
        counts += [f"{progress.unchanged:,} unchanged"] if progress.unchanged else []
        counts += [_counted(progress.duplicates, "duplicates")] if progress.duplicates else []
        counts += [f"{progress.failed:,} failed"] if progress.failed else []
        if progress.llm_failed:
            counts.append(f"{_counted(progress.llm_failed, 'LLM steps')} failed")
        self.say(f"{', '.join(counts)}. Stopped: {with_flag_names(reason)}.")
        if sync := self._run.sync:
            self.say(
                f"Sync {sync.number}: {sync.added:,} added, {sync.changed:,} changed, "
                f"{sync.removed:,} removed, {sync.kept:,} kept."
            )

    def _keep_drawing(self, bar: ProgressBar) -> None:
        while not self._stopped.wait(_REFRESH_SECONDS):
            with self._lock:
                if not self._stopped.is_set():
                    bar.draw()


def _counted(count: int, plural: str) -> str:
    return f"{count:,} {plural.removesuffix('s') if count == 1 else plural}"
