"""The process that loads the extractor once and forks the workers, as its owner sees it."""

from __future__ import annotations

import itertools
import signal
import socket
import struct
from contextlib import suppress

from noxa.core.spawn import spawn

# A request is a worker's number: with a socket to start it, and without to end it. Only the
# second kind has an answer, the exit status.
MESSAGE = struct.Struct("q")


class ForkServer:
    def __init__(self) -> None:
        self._process, self._control = spawn("noxa.workers.main")
        self._numbers = itertools.count()
        self.is_closed = False

    def start_worker(self) -> tuple[int, socket.socket]:
        """The worker's number and our end of its socket, which just ends if it cannot start."""
        number = next(self._numbers)
        ours, theirs = socket.socketpair()
        with theirs, suppress(OSError):
            socket.send_fds(self._control, [MESSAGE.pack(number)], [theirs.fileno()])
        return number, ours

    def end_worker(self, number: int) -> int:
        """Its exit status, or minus the signal that ended it."""
        try:
            self._control.sendall(MESSAGE.pack(number))
            return int(MESSAGE.unpack(self._control.recv(MESSAGE.size))[0])
        except (OSError, struct.error):
            self.close()
            return -signal.SIGKILL

    def close(self) -> None:
        """End it with all its workers."""
        self.is_closed = True
        self._control.close()
        self._process.terminate()
        self._process.wait()
