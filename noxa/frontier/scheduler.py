"""Picks the next host. Hosts share the visits in flight fairly, so a slow one holds up no other."""

from __future__ import annotations

from collections import Counter, OrderedDict

_SHARED_VISITS = 192
# Hosts that joined late may go beyond the shared number, up to this.
_MAX_VISITS = 320


class HostScheduler:
    def __init__(self, per_host: int, total: int | None = None) -> None:
        self.queued = 0
        self.in_flight = 0
        self.per_host = per_host
        self._shared = total or max(_SHARED_VISITS, per_host)
        self._most = total or max(_MAX_VISITS, per_host)
        self._queued: Counter[str] = Counter()
        self._in_flight: dict[str, int] = {}
        self._ready: OrderedDict[str, None] = OrderedDict()

    def add(self, host: str, count: int = 1) -> None:
        """A negative count takes URLs out of the queue."""
        self.queued += count
        self._queued[host] += count
        self._in_flight.setdefault(host, 0)
        self._review(host)

    def take(self) -> str | None:
        if not self._ready or self.in_flight >= self._most:
            return None
        host, _ = self._ready.popitem(last=False)
        self.take_from(host)
        return host

    def take_from(self, host: str) -> None:
        """Even if it is not that host's turn."""
        self.in_flight += 1
        self._in_flight[host] += 1
        self.add(host, -1)

    def release(self, host: str) -> None:
        self.in_flight -= 1
        self._in_flight[host] -= 1
        self._review(host)

    def _review(self, host: str) -> None:
        share = max(1, min(self.per_host, self._shared // len(self._in_flight)))
        if not self._queued[host]:
            self._ready.pop(host, None)
            if not self._in_flight[host]:
                del self._queued[host], self._in_flight[host]
        elif self._in_flight[host] < share:
            self._ready[host] = None
        else:
            self._ready.pop(host, None)
