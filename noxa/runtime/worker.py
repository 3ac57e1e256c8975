"""A worker process: it runs extraction tasks one after another."""

from __future__ import annotations

import gc
import os
import signal
import socket
import threading
import time
import traceback

import msgspec

from noxa.runtime.frames import READ_SIZE, Unpacker, pack
from noxa.runtime.spawn import use_one_math_thread
from noxa.runtime.tasks import Call, Reply, warm_up

# Extraction makes many short-lived objects and few cycles.
_GC_THRESHOLD = 50_000


def main(descriptor: int) -> None:
    # In a Scrapy project Ctrl-C reaches the whole group, and Scrapy then finishes its items.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()
    use_one_math_thread()
    gc.disable()
    warm_up()
    gc.freeze()
    gc.set_threshold(_GC_THRESHOLD)
    gc.enable()
    _serve(socket.socket(fileno=descriptor))
    os._exit(0)


def _serve(pool: socket.socket) -> None:
    decoder = msgspec.msgpack.Decoder(Call)
    unpacker = Unpacker()
    pool.sendall(pack(Reply(None)))
    while data := pool.recv(READ_SIZE):
        for message in unpacker.feed(data):
            pool.sendall(_answer(decoder.decode(message)))


def _answer(call: Call) -> bytearray:
    # The alarm's default action ends the process, even in the middle of a C call.
    signal.setitimer(signal.ITIMER_REAL, call.seconds)
    try:
        return pack(Reply(call.task.run()))
    except Exception as error:
        traceback.print_exc()
        return pack(
            Reply(None, f"{type(error).__name__}: {error}".encode(errors="replace").decode())
        )
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _end_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
