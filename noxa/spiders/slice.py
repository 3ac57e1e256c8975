"""Visit a slice of one host's URLs on behalf of a coordinator on another machine."""

from __future__ import annotations

import asyncio
import time
from collections import deque

from noxa.core.messages import Finished, Sliced
from noxa.core.visits import HostMemory, SliceResult, Visit
from noxa.crawl.visitor import LocalVisitor
from noxa.frontier.scope import Scope
from noxa.middlewares.cookies import CookiesMiddleware
from noxa.middlewares.pacing import PacingMiddleware
from noxa.middlewares.retry import RetryMiddleware
from noxa.middlewares.robots import RobotsMiddleware
from noxa.spiders.base import BaseSpider

# After this no further URL is begun, so that a slow host's results are not long at risk.
_SLICE_SECONDS = 5


class SliceSpider(BaseSpider):
    name = "noxa-slice"

    def notice(self, text: str) -> None:
        self._notices.append(text)

    async def run(self) -> Finished:
        work = self.order.slice
        assert work
        self._notices: list[str] = []
        host = work.entries[0].host
        robots, cookies = self.middleware(RobotsMiddleware), self.middleware(CookiesMiddleware)
        live_hosts = self.middleware(RetryMiddleware).live_hosts
        robots.restore(work.memory.robots)
        cookies.restore(work.memory.cookies)
        live_hosts.update([host] if work.memory.has_answered else [])
        scope = Scope([], self.options)
        scope.origins.update(work.origins)
        visitor, entries = LocalVisitor(self, scope, stays_on_host=True), deque(work.entries)
        visits: dict[int, Visit] = {}
        deadline = time.monotonic() + _SLICE_SECONDS

        async def visit_in_turn() -> None:
            while entries and time.monotonic() < deadline:
                entry = entries.popleft()
                visits[entry.id], _ = await visitor.visit(entry)

        async with asyncio.TaskGroup() as tasks:
            for _ in range(self.local_turns().per_host):
                tasks.create_task(visit_in_turn())
        memory = HostMemory(robots.export(), cookies.export(), host in live_hosts)
        wait = self.middleware(PacingMiddleware).gate(host).seconds_to_wait
        await self.sink.send(Sliced(SliceResult(visits, memory, max(wait, 0), self._notices)))
        return Finished("done")
