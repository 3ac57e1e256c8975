"""The fork server process, and the workers that it forks. Each runs tasks one after another."""

from __future__ import annotations

import gc
import os
import signal
import socket
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from typing import NoReturn

import msgspec

from noxa.core.frames import READ_SIZE, Unpacker, pack
from noxa.core.source import Unextractable
from noxa.core.spawn import use_one_math_thread
from noxa.workers.fork_server import MESSAGE
from noxa.workers.tasks import Call, Reply, warm_up

# Extraction makes many short-lived objects and few cycles.
_GC_THRESHOLD = 50_000


def main(descriptor: int) -> None:
    # In a Scrapy project Ctrl-C reaches the whole group, and Scrapy then finishes its items.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # If it were ignored, as a host program may have it, no exit status could be read.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    use_one_math_thread()
    gc.disable()
    warm_up()
    gc.freeze()
    gc.set_threshold(_GC_THRESHOLD)
    gc.enable()
    workers: dict[int, int] = {}
    signal.signal(signal.SIGTERM, lambda *_: _exit_with(workers))
    with suppress(ConnectionError):
        _take_requests(socket.socket(fileno=descriptor), workers)
    _exit_with(workers)


def _take_requests(control: socket.socket, workers: dict[int, int]) -> None:
    """`workers` holds the process id for each number."""
    fork_server = os.getpid()
    while True:
        request, descriptors, _, _ = socket.recv_fds(control, MESSAGE.size, 1)
        if not request:
            return
        (number,) = MESSAGE.unpack(request)
        if not descriptors:
            control.sendall(MESSAGE.pack(_end(workers.pop(number)) if number in workers else 1))
            continue
        with socket.socket(fileno=descriptors[0]) as pool, suppress(OSError):
            if process := os.fork():
                workers[number] = process
            else:
                workers.clear()
                control.close()
                _work(pool, fork_server)


def _end(process: int) -> int:
    os.kill(process, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])


def _exit_with(workers: dict[int, int]) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    for process in workers.values():
        os.kill(process, signal.SIGKILL)
    for process in workers.values():
        os.waitpid(process, 0)
    os._exit(0)


def _work(pool: socket.socket, fork_server: int) -> NoReturn:
    try:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        threading.Thread(target=_end_with_parent, args=[fork_server], daemon=True).start()
        _serve(pool)
    finally:
        os._exit(1)


def _serve(pool: socket.socket) -> None:
    decoder = msgspec.msgpack.Decoder(Call)
    unpacker = Unpacker()
    pool.sendall(pack(Reply(None)))
    while data := pool.recv(READ_SIZE):
        calls = deque(map(decoder.decode, unpacker.feed(data)))
        while calls:
            pool.sendall(_answer(calls.popleft()))


def _answer(call: Call) -> bytearray:
    # The alarm's default action ends the process, even in the middle of a C call.
    signal.setitimer(signal.ITIMER_REAL, call.seconds)
    try:
        return pack(Reply(call.task.run()))
    except Unextractable as refusal:
        return pack(Reply(None, str(refusal), refusal.outcome))
    except Exception as error:
        sys.excepthook(*sys.exc_info())
        return pack(Reply.of_fault(error))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _end_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
