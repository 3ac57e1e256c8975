"""What all the runs of one process share."""

from __future__ import annotations

from typing import ClassVar

from noxa.download.budget import Budget
from noxa.download.connections import ConnectionPools
from noxa.download.hosts import HostLimiters
from noxa.download.resolver import Resolver
from noxa.download.robots import RobotsCache
from noxa.workers.fork_server import ForkServer
from noxa.workers.pool import Pool


class Services:
    """They start with the first user in a process, and close when the last one releases them."""

    _current: ClassVar[Services | None] = None

    def __init__(self, fork_server: ForkServer | None) -> None:
        self.pool = Pool(fork_server)
        self.connections = ConnectionPools()
        self.limiters = HostLimiters()
        self.robots = RobotsCache()
        self.resolver = Resolver()
        self.budget = Budget()
        self._users = 0

    @classmethod
    def acquire(cls, fork_server: ForkServer | None = None) -> Services:
        cls._current = cls._current or cls(fork_server)
        cls._current._users += 1
        return cls._current

    async def release(self) -> None:
        self._users -= 1
        if not self._users:
            Services._current = None
            self.pool.close()
            await self.connections.close()
