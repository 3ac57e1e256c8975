"""A run's results on their way out: written as they come, delivered, and summed up."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from noxa.client.run import Run
from noxa.terminal.console import Console
from noxa.terminal.output import Writer
from noxa.terminal.stopping import Interrupted, Interrupts, when_reader_leaves

_OUTPUT_CLOSED = "the output was closed"


class Streaming:
    def __init__(
        self, run: Run[Any], writer: Writer, interrupts: Interrupts, *, unit: str, is_told: bool
    ) -> None:
        self._run = run
        self._writer = writer
        self._interrupts = interrupts
        self._is_told = is_told
        self._is_all_written = False
        self.console = Console(run, unit=unit, live=is_told)
        self.has_lost_reader = False
        run.on_notice = self.console.notice
        run.before_delivered = self._deliver

    def write_all(self, write: Callable[[Any], None]) -> None:
        reason = None
        try:
            self._write_all(write)
            reason = self._run.stop_reason
        except Interrupted:
            reason = "interrupted"
            raise
        except BrokenPipeError:
            self.has_lost_reader, reason = True, _OUTPUT_CLOSED
        finally:
            if self._is_told and reason:
                self.console.summarise(reason)

    def _write_all(self, write: Callable[[Any], None]) -> None:
        run, writer = self._run, self._writer
        # A pipe's reader may print to the terminal too.
        shares_screen = not writer.flags.output_dir and not writer.flags.output
        with writer, run, self.console:
            if not writer.flags.output_dir:
                when_reader_leaves(writer.stream.descriptor, self._stop)
            for result in run:
                with self._interrupts, self.console.cleared() if shares_screen else nullcontext():
                    write(result)
            if not self.has_lost_reader:
                with self._interrupts, self.console.cleared():
                    writer.write_index()
            writer.has_failed = bool(run.named_failures) or self.has_lost_reader

    def _stop(self) -> None:
        # A reader may leave once it has everything, and `_deliver` finds out whether it had.
        if not self._is_all_written:
            self.has_lost_reader = True
            self._run.close(_OUTPUT_CLOSED)

    def _deliver(self) -> None:
        self._is_all_written = True
        with self._interrupts, self.console.cleared():
            self._writer.finish_results()
        # Outside the block, so that Ctrl-C ends the wait at once.
        self._writer.wait_until_taken(self.console.say)
