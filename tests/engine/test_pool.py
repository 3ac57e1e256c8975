import asyncio

import psutil
import pytest

from noxa.extraction.source import ContentOptions, Source
from noxa.runtime.pool import Pool, WorkerError
from noxa.runtime.tasks import ExtractPage
from tests.processes import descendants
from tests.servers import html


def task(text):
    return ExtractPage(Source(html(text).encode()), ContentOptions())


def with_pool(scenario):
    async def run():
        pool = Pool()
        pool.size = 1
        try:
            return await scenario(pool)
        finally:
            pool.close()

    return asyncio.run(run())


def test_a_dead_worker_costs_one_page_and_is_replaced():
    async def scenario(pool):
        before = set(descendants(psutil.Process(), "worker"))
        await pool.run(task("warm"))
        (worker,) = set(descendants(psutil.Process(), "worker")) - before
        worker.suspend()
        runs = [asyncio.create_task(pool.run(task(f"page {n}"))) for n in range(6)]
        await asyncio.sleep(0.05)
        worker.kill()
        return await asyncio.gather(*runs, return_exceptions=True)

    lost, *others = with_pool(scenario)
    assert "worker died" in str(lost)
    assert [e.page.content.plain_text[-6:] for e in others] == [f"page {n}" for n in range(1, 6)]


def test_a_task_that_overruns_is_ended():
    async def scenario(pool):
        with pytest.raises(WorkerError, match=r"longer than the limit of 0\.01 s"):
            await pool.run(task("<p>many</p>" * 500_000), seconds=0.01)
        return await pool.run(task("next"))

    assert with_pool(scenario).page.ok
