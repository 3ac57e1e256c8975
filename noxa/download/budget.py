"""Bounds the bytes of large bodies that are being downloaded, extracted or delivered.

A download takes from the budget as it grows. If too little is left, it is abandoned and repeated
once there is room: one that paused instead would hold memory while it waited for more.
"""

from __future__ import annotations

import asyncio
from collections import deque
from typing import Self

from noxa.core.limits import MEGABYTE

BUDGET_BYTES = 128 * MEGABYTE
# Ordinary pages are bounded by the number of visits in flight, and need no accounting.
FREE_BYTES = MEGABYTE
# A body of unknown size gets this many times what it had reached, so that it restarts rarely.
_GROWTH = 8


class OverBudget(Exception):
    """A download was abandoned for lack of room."""

    def __init__(self, received: int, declared: int | None) -> None:
        self.wanted = declared or _GROWTH * received


class Budget:
    """Grants bytes in the order asked. One holder alone may have more than the capacity."""

    def __init__(self, capacity: int = BUDGET_BYTES) -> None:
        self._capacity = capacity
        self._held: dict[object, int] = {}
        self._waiting: deque[tuple[object, int, asyncio.Future[None]]] = deque()

    def try_hold(self, holder: object, size: int) -> bool:
        """Raise the holder's share to `size`, unless that means waiting."""
        if size <= self._held.get(holder, 0):
            return True
        is_jumping_queue = self._waiting and holder not in self._held
        if is_jumping_queue or not self._fits(holder, size):
            return False
        self._held[holder] = size
        return True

    async def hold(self, holder: object, size: int) -> None:
        granted: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.append((holder, size, granted))
        self._grant()
        await granted

    def release(self, holder: object) -> None:
        self._held.pop(holder, None)
        self._grant()

    def _fits(self, holder: object, size: int) -> bool:
        others = sum(self._held.values()) - self._held.get(holder, 0)
        return not others or others + size <= self._capacity

    def _grant(self) -> None:
        while self._waiting:
            holder, size, granted = self._waiting[0]
            if not granted.done():
                if not self._fits(holder, size):
                    return
                self._held[holder] = size
                granted.set_result(None)
            self._waiting.popleft()


class Lease:
    """One URL's share of two budgets.

    The process's budget covers downloading and extraction. The run's also covers the wait for its
    reader, so that a reader who is behind holds back no other run.
    """

    def __init__(self, run: Budget, process: Budget) -> None:
        self._run = run
        self._process = process

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def try_grow(self, size: int) -> bool:
        return self._run.try_hold(self, size) and self._process.try_hold(self, size)

    async def wait_for(self, size: int) -> None:
        self.release()
        await self._run.hold(self, size)
        await self._process.hold(self, size)

    def end_extraction(self) -> None:
        self._process.release(self)

    def release(self) -> None:
        self._run.release(self)
        self._process.release(self)
