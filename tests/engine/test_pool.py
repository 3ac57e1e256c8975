import asyncio

import pytest

from noxa.extraction.source import ContentOptions, Source
from noxa.runtime.pool import Pool, WorkerError
from noxa.runtime.tasks import ExtractPage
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


@pytest.mark.parametrize("deaths", [1, 2])
def test_a_dead_worker_is_replaced_and_costs_at_most_its_page(deaths):
    async def scenario(pool):
        killed = []
        texts = ["<p>long</p>" * 100_000, *(f"page {number}" for number in range(5))]
        runs = [asyncio.create_task(pool.run(task(text))) for text in texts]
        for _ in range(deaths):
            while not (busy := [w for w in pool._workers if w.is_ready and w not in killed]):
                await asyncio.sleep(0.005)
            busy[0].kill()
            killed.append(busy[0])
        return await asyncio.gather(*runs, return_exceptions=True)

    first, *others = with_pool(scenario)
    assert first.page.ok if deaths == 1 else "worker died twice" in str(first)
    assert [e.page.content.plain_text[-6:] for e in others] == [f"page {n}" for n in range(5)]


def test_a_task_that_overruns_is_ended():
    async def scenario(pool):
        with pytest.raises(WorkerError, match=r"longer than the limit of 0\.01 s"):
            await pool.run(task("<p>many</p>" * 500_000), seconds=0.01)
        return await pool.run(task("next"))

    assert with_pool(scenario).page.ok
