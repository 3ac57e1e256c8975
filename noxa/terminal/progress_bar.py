"""A run's live progress, drawn by rich. Only a terminal needs it, so it is imported late."""

from __future__ import annotations

import time
from contextlib import suppress

import rich.console
import rich.progress
from rich.table import Column

from noxa.client.run import Progress


class ProgressBar:
    def __init__(self, progress: Progress, unit: str) -> None:
        self._progress = progress
        self._unit = unit
        self._started = time.monotonic()
        self._display = rich.progress.Progress(
            rich.progress.BarColumn(bar_width=20),
            rich.progress.TextColumn("{task.description}", table_column=Column(no_wrap=True)),
            rich.progress.TimeElapsedColumn(),
            console=rich.console.Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._task = self._display.add_task("", total=None)

    def draw(self) -> None:
        progress = self._progress
        rate = progress.done / (time.monotonic() - self._started)
        duplicates = f"{progress.duplicates:,} duplicate, " if progress.duplicates else ""
        self._display.update(
            self._task,
            description=f"{progress.done:,} done, {progress.queued:,} queued, {duplicates}"
            f"{progress.failed:,} failed, {rate:,.1f} {self._unit}/s",
            completed=progress.done,
            # One more is still in flight. A full bar would also stop rich's clock.
            total=progress.done + progress.queued + 1 if progress.queued else None,
        )
        with suppress(OSError):
            if self._display.live.is_started:
                self._display.refresh()
            else:
                self._display.start()
                # Otherwise Ctrl-Z or a kill would leave the shell without a cursor.
                self._display.console.show_cursor()

    def erase(self) -> None:
        with suppress(OSError):
            self._display.live.stop()
