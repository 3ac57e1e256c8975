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
from operator import attrgetter
from typing import Any, Protocol, TypeVar, cast, get_type_hints

import msgspec

from noxa.core import limits
from noxa.core.frames import Unpacker, pack
from noxa.core.page import Outcome
from noxa.core.source import Unextractable
from noxa.workers.fork_server import ForkServer
from noxa.workers.tasks import Call, Reply, Task

T_co = TypeVar("T_co", covariant=True)

# A worker is sent its next small tasks while it works, so that it never waits for us.
_MAX_TASKS_PER_WORKER = 4
# Nothing is queued behind a larger task, which may take long.
_SMALL_TASK_BYTES = limits.MEGABYTE
_MAX_FAILED_STARTS = 3
_load = attrgetter("load")


class Runnable(Protocol[T_co]):
    def run(self) -> T_co: ...


class WorkerError(Unextractable):
    """A task raised, ran out of time, or lost its worker."""


@dataclass(slots=True)
class _Pending:
    frame: bytearray
    decoder: msgspec.msgpack.Decoder[Reply[Any]]
    future: asyncio.Future[Any]
    seconds: float
    lost_a_worker_at: float = math.inf

    def fail(self, reason: str, outcome: Outcome = "failed") -> None:
        if not self.future.done():
            self.future.set_exception(WorkerError(outcome, reason))


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Pool:
    """Starts workers only as tasks wait for them. Callers bound how many tasks they submit."""

    def __init__(self, fork_server: ForkServer | None = None) -> None:
        self.size = usable_cores()
        self._waiting: deque[_Pending] = deque()
        self._workers: list[_Worker] = []
        self.failed_starts = 0
        self._fork_server = fork_server
        if fork_server:
            self.grow_to(1)

    async def run(
        self,
        task: Runnable[T_co],
        seconds: float = limits.MAX_EXTRACTION_SECONDS,
    ) -> T_co:
        future: asyncio.Future[T_co] = asyncio.get_running_loop().create_future()
        frame = pack(Call(cast(Task, task), seconds))
        decoder = _reply_decoder(type(task))
        self._waiting.append(_Pending(frame, decoder, future, seconds))
        self.assign()
        return await future

    def grow_to(self, count: int) -> None:
        while len(self._workers) < min(count, self.size):
            if self._fork_server is None or self._fork_server.is_closed:
                self._fork_server = ForkServer()
            self._workers.append(_Worker(self, self._fork_server))

    def assign(self) -> None:
        waiting, workers = self._waiting, self._workers
        while waiting:
            if waiting[0].future.done():
                waiting.popleft()
                continue
            if len(workers) < self.size and all(map(_load, workers)):
                self.grow_to(len(waiting) + sum(worker.is_ready for worker in workers))
            worker = min(workers, key=_load)
            if worker.load >= _MAX_TASKS_PER_WORKER:
                return
            worker.send(waiting.popleft())

    def replace(self, worker: _Worker, unstarted: deque[_Pending]) -> None:
        if worker not in self._workers:
            return
        self._workers.remove(worker)
        self._waiting.extendleft(reversed(unstarted))
        # Workers that were waiting for one fork server fail together, which is one failure.
        if not worker.is_ready and worker.fork_server is self._fork_server:
            self.failed_starts += 1
        if self.failed_starts >= _MAX_FAILED_STARTS:
            while self._waiting:
                self._waiting.pop().fail("No extraction worker could start; -v shows why.")
        self.assign()

    def close(self) -> None:
        self._workers.clear()
        if self._fork_server:
            self._fork_server.close()


class _Worker(asyncio.Protocol):
    def __init__(self, pool: Pool, fork_server: ForkServer) -> None:
        self.fork_server = fork_server
        self._number, connection = fork_server.start_worker()
        self.is_ready = False
        self.load = _MAX_TASKS_PER_WORKER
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

    def send(self, task: _Pending) -> None:
        assert self._transport
        self._tasks.append(task)
        self._transport.write(memoryview(task.frame))
        self._update_load()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        for message in self._unpacker.feed(data):
            if self.is_ready:
                _resolve(self._tasks.popleft(), message)
            else:
                self.is_ready, self._pool.failed_starts = True, 0
            self._update_load()
        self._pool.assign()

    def connection_lost(self, exc: Exception | None) -> None:
        status = self.fork_server.end_worker(self._number)
        if self._tasks:
            task = self._tasks[0]
            # A death may be none of the task's doing, nor may a second if all were killed at once.
            if task.lost_a_worker_at < self._started or status == -signal.SIGALRM:
                self._tasks.popleft().fail(*_cause_of_death(status, task.seconds))
            task.lost_a_worker_at = min(task.lost_a_worker_at, time.monotonic())
        self._pool.replace(self, self._tasks)

    def _update_load(self) -> None:
        is_blocked = self._tasks and len(self._tasks[-1].frame) > _SMALL_TASK_BYTES
        self.load = _MAX_TASKS_PER_WORKER if is_blocked else len(self._tasks)


def _resolve(task: _Pending, message: bytearray) -> None:
    try:
        reply = task.decoder.decode(message)
    except (msgspec.DecodeError, RecursionError) as error:
        reply = Reply.of_fault(error)
    if reply.error is not None:
        task.fail(reply.error, reply.outcome)
    elif not task.future.done():
        task.future.set_result(reply.value)


def _cause_of_death(status: int, seconds: float) -> tuple[str, Outcome]:
    if status == -signal.SIGALRM:
        return limits.too_slow(seconds), "failed"
    if status == -signal.SIGKILL:
        # That is how the system ends a process when memory runs out.
        return f"The extraction worker was killed twice. {limits.out_of_memory()}", "too_large"
    how = f"signal {-status}" if status < 0 else f"exit code {status}"
    return f"The extraction worker died twice on this page ({how}).", "failed"


@cache
def _reply_decoder(task_type: Any) -> msgspec.msgpack.Decoder[Reply[Any]]:
    reply: Any = Reply
    return msgspec.msgpack.Decoder(reply[get_type_hints(task_type.run)["return"]])
