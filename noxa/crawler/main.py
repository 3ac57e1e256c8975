"""The crawler process's entry point. It is light, so the fork server starts before Scrapy loads."""

from __future__ import annotations

import gc
import os
import resource
import signal
import socket
from contextlib import suppress

from noxa.workers.fork_server import ForkServer

_WANTED_OPEN_FILES = 4096
_GC_THRESHOLD = 20_000


def main(descriptor: int) -> None:
    # Until the server runs there is nothing to save, but the fork server must go with us.
    signal.signal(signal.SIGTERM, lambda *_: os.killpg(0, signal.SIGKILL))
    fork_server = ForkServer()
    _allow_many_sockets()
    gc.disable()
    from noxa.crawler.server import serve

    gc.freeze()
    gc.set_threshold(_GC_THRESHOLD)
    gc.enable()
    serve(socket.socket(fileno=descriptor), fork_server)


def _allow_many_sockets() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _WANTED_OPEN_FILES if hard < 0 else min(_WANTED_OPEN_FILES, hard)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
