"""The client's hold on a warm crawler process."""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import weakref
from contextlib import suppress

from noxa.client.queue import RunQueue
from noxa.core.errors import EngineError
from noxa.core.forking import no_fork
from noxa.core.spawn import spawn

_GRACE_SECONDS = 1.0
_LAST_SECONDS = 0.1


class CrawlerProcess:
    """Starts the process when it is needed, and again if it has died. Safe across threads.

    Each run has a socket of its own: a slow reader holds back only its run, and closing the
    socket cancels it. The process ends once all its sockets have closed, as they do when we die.
    """

    def __init__(self) -> None:
        self._queue, self._queue_owner = RunQueue(), os.getpid()
        self._children: list[Child] = []
        self.closings = 0
        weakref.finalize(self, _end_all, self._children)

    @property
    def queue(self) -> RunQueue:
        with no_fork:
            # The runs that a forked child inherits would never end in it.
            if self._queue_owner != os.getpid():
                self._queue, self._queue_owner = RunQueue(), os.getpid()
            return self._queue

    def start(self) -> None:
        with no_fork:
            if self._children and self._children[-1].is_usable():
                return
            for child in self._children:
                child.control.close()
            self._children[:] = [child for child in self._children if not child.reap()]
            self._children.append(Child())

    def connect(self) -> tuple[socket.socket, Child]:
        """A socket for one run, and the process at its other end."""
        with no_fork:
            try:
                self.start()
                ours, theirs = socket.socketpair()
            except OSError as error:
                raise EngineError(f"Cannot start a run: {error.strerror}.") from None
            # If the process died this instant, the run reads the end of its socket and says so.
            with theirs, suppress(OSError):
                socket.send_fds(self._children[-1].control, [b"+"], [theirs.fileno()])
            return ours, self._children[-1]

    def close(self) -> None:
        with no_fork:
            self.closings += 1
            children, self._children[:] = list(self._children), []
            self.queue.call_all()
            self._queue = RunQueue()
        _end_all(children)


class Child:
    def __init__(self) -> None:
        self._owner = os.getpid()
        # A run's socket closes a moment before the system reports the death.
        self.has_dropped_a_run = False
        self._environment = os.environ.copy()
        # In its own group, Ctrl-C reaches only us, and one signal ends it with its workers.
        self._process, self.control = spawn("noxa.crawler.main", own_group=True)

    def is_usable(self) -> bool:
        """Keys and certificates come from the environment, so a changed one needs a new process."""
        return (
            self._owner == os.getpid()
            and not self.has_dropped_a_run
            and self._process.poll() is None
            and self._environment == os.environ.copy()
        )

    def reap(self) -> bool:
        return self._owner != os.getpid() or self._process.poll() is not None

    def end(self) -> None:
        with self.control:
            if self.reap():
                return
            self._process.terminate()
            try:
                # Its socket tells of its end at once, whereas a `wait` with a limit polls.
                with suppress(OSError):
                    self.control.settimeout(_GRACE_SECONDS)
                    self.control.recv(1)
                self._process.wait(_LAST_SECONDS)
            except (subprocess.TimeoutExpired, KeyboardInterrupt):
                with suppress(ProcessLookupError):
                    os.killpg(self._process.pid, signal.SIGKILL)
                self._process.wait()


def _end_all(children: list[Child]) -> None:
    while children:
        children.pop().end()
