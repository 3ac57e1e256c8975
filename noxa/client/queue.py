"""The queue in which runs wait to start, so that thousands of calls need few file descriptors."""

from __future__ import annotations

import resource
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import partial

# A run takes one descriptor here and about three in the crawler, and there are several lanes.
_DESCRIPTORS_PER_RUN = 16
_MIN_RUNS, _MAX_RUNS = 4, 128
_STALL_SECONDS = 0.25

# The streams that this thread or task has opened, or the task that made it had.
_opened: ContextVar[tuple[Ticket, ...]] = ContextVar("opened", default=())


class Ticket:
    """One run's place in the queue, and then among the open runs."""

    def __init__(self, lane: _Lane, host: str | None, level: int) -> None:
        self.lane = lane
        self.host = host
        self.level = level
        self.has_left = False
        # When the caller last had a result. None while it waits for one.
        self.unread_since: float | None = None
        self._is_called = False
        self._wake: Callable[[], object] = lambda: None

    def wait(self) -> None:
        """Until the run may start, or has left."""
        if _is_in_event_loop():
            # The runs ahead may belong to the loop that this call blocks.
            self.lane.admit_now(self)
            return
        called = threading.Event()
        self._wake = called.set
        if not self._is_called:
            called.wait()

    async def wait_async(self) -> None:
        import asyncio

        called = asyncio.Event()
        self._wake = partial(asyncio.get_running_loop().call_soon_threadsafe, called.set)
        if not self._is_called:
            await called.wait()

    def call(self) -> None:
        self._is_called = True
        # The waiter's event loop may have closed.
        with suppress(RuntimeError):
            self._wake()

    def leave(self) -> None:
        if not self.has_left:
            self.has_left = True
            self.lane.remove(self)


class RunQueue:
    """Calls with one result have a lane of their own, since they end without the caller's help.

    A stream stays open until its caller reads on. So one that is opened while another is held goes
    in a further lane, and never waits for the stream that waits for it.
    """

    def __init__(self) -> None:
        self._lanes: dict[int, _Lane] = {}

    def join_as_call(self, host: str) -> Ticket:
        return self._join(0, host)

    def join_as_stream(self) -> Ticket:
        held = tuple(ticket for ticket in _opened.get() if not ticket.has_left)
        ticket = self._join(held[-1].level + 1 if held else 1, None)
        _opened.set((*held, ticket))
        return ticket

    def call_all(self) -> None:
        for lane in list(self._lanes.values()):
            lane.lift_limit()

    def _join(self, level: int, host: str | None) -> Ticket:
        lane = self._lanes.get(level) or self._lanes.setdefault(level, _Lane())
        ticket = Ticket(lane, host, level)
        lane.add(ticket)
        return ticket


class _Lane:
    def __init__(self) -> None:
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        size = limit // _DESCRIPTORS_PER_RUN if limit >= 0 else _MAX_RUNS
        self._size = min(max(size, _MIN_RUNS), _MAX_RUNS)
        self._open: set[Ticket] = set()
        self._open_by_host: Counter[str | None] = Counter()
        # The inner dicts are ordered sets.
        self._waiting: dict[str | None, dict[Ticket, None]] = {}
        self._is_watching = False
        self._changes: deque[Callable[[], None]] = deque()
        self._lock = threading.Lock()

    def add(self, ticket: Ticket) -> None:
        self._change(partial(self._add, ticket))

    def remove(self, ticket: Ticket) -> None:
        self._change(partial(self._remove, ticket))

    def admit_now(self, ticket: Ticket) -> None:
        self._change(partial(self._admit, ticket))

    def lift_limit(self) -> None:
        self._change(partial(setattr, self, "_size", sys.maxsize))

    def _change(self, change: Callable[[], None]) -> None:
        """Whoever has the lock makes all changes. Nobody waits for it, so `__del__` may call."""
        self._changes.append(change)
        while self._changes and self._lock.acquire(blocking=False):
            try:
                while self._changes:
                    self._changes.popleft()()
                while ticket := self._next():
                    self._admit(ticket)
                self._watch_for_stall()
            finally:
                self._lock.release()

    def _next(self) -> Ticket | None:
        """A host gets no more places than are still free, so slow hosts always leave some."""
        if (free := self._size - len(self._open)) > 0:
            for host, tickets in self._waiting.items():
                if host is None or self._open_by_host[host] < free:
                    return next(iter(tickets))
        return None

    def _add(self, ticket: Ticket) -> None:
        self._waiting.setdefault(ticket.host, {})[ticket] = None

    def _admit(self, ticket: Ticket) -> None:
        if self._dequeue(ticket):
            self._open.add(ticket)
            self._open_by_host[ticket.host] += 1

    def _remove(self, ticket: Ticket) -> None:
        if not self._dequeue(ticket) and ticket in self._open:
            self._open.remove(ticket)
            self._open_by_host -= Counter([ticket.host])

    def _dequeue(self, ticket: Ticket) -> bool:
        if ticket not in self._waiting.get(ticket.host, ()):
            return False
        # Put back at the end, so that hosts take turns.
        tickets = self._waiting.pop(ticket.host)
        del tickets[ticket]
        if tickets:
            self._waiting[ticket.host] = tickets
        ticket.call()
        return True

    def _watch_for_stall(self) -> None:
        if None in self._waiting and not self._is_watching and not sys.is_finalizing():
            self._is_watching = True
            timer = threading.Timer(_STALL_SECONDS, self._change, [self._admit_if_stalled])
            timer.daemon = True
            timer.start()

    def _admit_if_stalled(self) -> None:
        """If nobody reads the open streams, their holders may be waiting for one that is queued."""
        self._is_watching = False
        now = time.monotonic()
        is_stalled = all(now - (held.unread_since or now) >= _STALL_SECONDS for held in self._open)
        if is_stalled and None in self._waiting:
            self._admit(next(iter(self._waiting[None])))


def _is_in_event_loop() -> bool:
    if "asyncio" not in sys.modules:
        return False
    import asyncio

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
