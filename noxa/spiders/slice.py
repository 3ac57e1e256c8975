"""Visit a slice of one host's URLs on behalf of a coordinator on another machine."""

from __future__ import annotations

import asyncio
import time
from collections import deque

from noxa.core.messages import Finished, Sliced
from noxa.core.visits import SliceResult, Visit
from noxa.engine.loop import local_scheduler
from noxa.engine.visitor import LocalVisitor
from noxa.frontier.scope import Scope
from noxa.spiders.base import BaseSpider

# After this no further URL is begun, so that a slow host's results are not long at risk.
_SLICE_SECONDS = 5


class SliceSpider(BaseSpider):
    name = "noxa-slice"

    async def run(self) -> Finished:
        context = self.run_context
        work = context.request.slice
        assert work
        host = work.entries[0].host
        context.restore(host, work.memory)
        scope = Scope([], context.options)
        scope.origins.update(work.origins)
        scope.folders.update(work.folders)
        visitor, entries = LocalVisitor(context, scope, stays_on_host=True), deque(work.entries)
        visits: dict[int, Visit] = {}
        deadline = time.monotonic() + _SLICE_SECONDS

        async def visit_in_turn() -> None:
            while entries and time.monotonic() < deadline:
                entry = entries.popleft()
                with context.fetcher.lease() as lease:
                    visits[entry.id], _ = await visitor.visit(entry, lease)

        async with asyncio.TaskGroup() as tasks:
            for _ in range(local_scheduler(context).per_host):
                tasks.create_task(visit_in_turn())
        wait = max(context.seconds_to_wait(host), 0)
        await context.sink.send(
            Sliced(SliceResult(visits, context.export(host), wait, context.notices))
        )
        return Finished("done")
