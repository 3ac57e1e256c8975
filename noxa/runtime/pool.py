"""The pool of worker processes. A task that overruns, or loses two workers, fails alone."""

from __future__ import annotations

import asyncio
import math
import os
import signal
import socket
import time
from collections import deque
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol, TypeVar, cast, get_type_hints

import msgspec

from noxa import limits
from noxa.errors import NoxaError
from noxa.runtime.frames import Unpacker, pack
from noxa.runtime.spawn import Spawned, spawn_worker
from noxa.runtime.tasks import Call, Reply, Task

T_co = TypeVar("T_co", covariant=True)

# A worker is sent its next small tasks while it works, so that it never waits for us.
_MAX_TASKS_PER_WORKER = 4
# Nothing is queued behind a larger task, which may take long.
_SMALL_TASK_BYTES = limits.MEGABYTE
_MAX_FAILED_STARTS = 3


class Runnable(Protocol[T_co]):
    def run(self) -> T_co: ...


class WorkerError(NoxaError):
    """A task raised, ran out of time, or lost its worker."""


@dataclass(slots=True)
class _Pending:
    frame: bytearray
    decoder: msgspec.msgpack.Decoder[Reply[Any]]
    future: asyncio.Future[Any]
    seconds: float
    lost_a_worker_at: float = math.inf

    def fail(self, reason: str) -> None:
        if not self.future.done():
            self.future.set_exception(WorkerError(reason))


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Pool:
    """Starts workers only as tasks wait for them. Callers bound how many tasks they submit."""

    def __init__(self, first_worker: Spawned | None = None) -> None:
        self.size = usable_cores()
        self._waiting: deque[_Pending] = deque()
        self._workers: list[_Worker] = []
        self._failed_starts = 0
        if first_worker:
            self._workers.append(_Worker(self, first_worker))

    async def run(
        self, task: Runnable[T_co], seconds: float = limits.MAX_EXTRACTION_SECONDS
    ) -> T_co:
        future: asyncio.Future[T_co] = asyncio.get_running_loop().create_future()
        frame = pack(Call(cast(Task, task), seconds))
        self._waiting.append(_Pending(frame, _reply_decoder(type(task)), future, seconds))
        self.assign()
        return await future

    def grow_to(self, count: int) -> None:
        while len(self._workers) < min(count, self.size):
            self._workers.append(_Worker(self, spawn_worker()))

    def assign(self) -> None:
        while self._waiting:
            if self._waiting[0].future.done():
                self._waiting.popleft()
                continue
            loads = [worker.load for worker in self._workers]
            if 0 not in loads:
                self.grow_to(len(self._waiting) + sum(w.is_ready for w in self._workers))
            if not loads or min(loads) >= _MAX_TASKS_PER_WORKER:
                return
            self._workers[loads.index(min(loads))].send(self._waiting.popleft())

    def replace(self, worker: _Worker, unstarted: deque[_Pending]) -> None:
        if worker not in self._workers:
            return
        self._workers.remove(worker)
        self._waiting.extendleft(reversed(unstarted))
        self._failed_starts = 0 if worker.is_ready else self._failed_starts + 1
        if self._failed_starts >= _MAX_FAILED_STARTS:
            while self._waiting:
                self._waiting.pop().fail("No extraction worker could start; -v shows why.")
        self.assign()

    def close(self) -> None:
        workers, self._workers = self._workers, []
        for worker in workers:
            worker.kill()
        for worker in workers:
            worker.process.wait()


class _Worker(asyncio.Protocol):
    def __init__(self, pool: Pool, started: Spawned) -> None:
        self.process, connection = started
        self.is_ready = False
        self._started = time.monotonic()
        self._pool = pool
        self._tasks: deque[_Pending] = deque()
        self._unpacker = Unpacker()
        self._transport: asyncio.Transport | None = None
        # Room for the tasks that are sent ahead, so that each is one write.
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, limits.MEGABYTE)
        loop = asyncio.get_running_loop()
        self._connecting = loop.create_task(
            loop.create_unix_connection(lambda: self, sock=connection)
        )

    @property
    def load(self) -> int:
        if not self.is_ready or (self._tasks and len(self._tasks[-1].frame) > _SMALL_TASK_BYTES):
            return _MAX_TASKS_PER_WORKER
        return len(self._tasks)

    def send(self, task: _Pending) -> None:
        assert self._transport
        self._tasks.append(task)
        self._transport.write(task.frame)

    def kill(self) -> None:
        self.process.kill()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        for message in self._unpacker.feed(data):
            if self.is_ready:
                _resolve(self._tasks.popleft(), message)
            self.is_ready = True
        self._pool.assign()

    def connection_lost(self, exc: Exception | None) -> None:
        self.kill()
        status = self.process.wait()
        if self._tasks:
            task = self._tasks[0]
            # A death may be none of the task's doing, nor may a second if all were killed at once.
            if task.lost_a_worker_at < self._started or status == -signal.SIGALRM:
                self._tasks.popleft().fail(_cause_of_death(status, task.seconds))
            task.lost_a_worker_at = min(task.lost_a_worker_at, time.monotonic())
        self._pool.replace(self, self._tasks)


def _resolve(task: _Pending, message: bytearray) -> None:
    try:
        reply = task.decoder.decode(message)
    except (msgspec.DecodeError, RecursionError) as error:
        reply = Reply(None, str(error))
    if reply.error is not None:
        task.fail(f"Extraction failed with an internal error ({reply.error}); please report it.")
    elif not task.future.done():
        task.future.set_result(reply.value)


def _cause_of_death(status: int, seconds: float) -> str:
    if status == -signal.SIGALRM:
        return limits.too_slow(seconds)
    how = f"signal {-status}" if status < 0 else f"exit code {status}"
    return f"The extraction worker died twice on this page ({how}); it may have run out of memory."


@cache
def _reply_decoder(task_type: Any) -> msgspec.msgpack.Decoder[Reply[Any]]:
    reply: Any = Reply
    return msgspec.msgpack.Decoder(reply[get_type_hints(task_type.run)["return"]])
