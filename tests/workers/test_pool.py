import asyncio
import shutil
import sys

import psutil
import pytest

import noxa
from noxa.core.options import ContentOptions
from noxa.core.source import Source
from noxa.workers.pool import Pool, WorkerError
from noxa.workers.tasks import ExtractPage
from tests.processes import is_alive, kill_all
from tests.servers import html, reply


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
        killed, others = [], set(psutil.Process().children())
        texts = ["<p>long</p>" * 100_000, *(f"page {number}" for number in range(5))]
        runs = [asyncio.create_task(pool.run(task(text))) for text in texts]
        for _ in range(deaths):
            while not (busy := [w for w in pool._workers if w.is_ready and w not in killed]):
                await asyncio.sleep(0.005)
            (fork_server,) = set(psutil.Process().children()) - others
            kill_all(fork_server.children())
            killed.append(busy[0])
        return await asyncio.gather(*runs, return_exceptions=True)

    first, *rest = with_pool(scenario)
    assert first.page.ok if deaths == 1 else first.outcome == "too_large"
    assert [e.page.content.plain_text[-6:] for e in rest] == [f"page {n}" for n in range(5)]


def test_the_pool_outlives_its_fork_server_and_leaves_no_process():
    async def scenario(pool):
        pool.size, others = 4, set(psutil.Process().children(recursive=True))
        everyone = set()
        for _ in range(4):
            done = await asyncio.gather(*(pool.run(task("Text.")) for _ in range(20)))
            assert all(extraction.page.ok for extraction in done)
            kill_all(everyone := set(psutil.Process().children(recursive=True)) - others)
        await pool.run(task("Text."))
        return everyone | set(psutil.Process().children(recursive=True)) - others

    assert not any(map(is_alive, with_pool(scenario)))


def test_workers_that_cannot_start_fail_their_tasks(monkeypatch):
    monkeypatch.setattr(sys, "executable", shutil.which("false"))

    async def scenario(pool):
        with pytest.raises(WorkerError, match="No extraction worker could start"):
            await pool.run(task("Text."))

    with_pool(scenario)


def test_the_crawler_process_does_not_load_the_extractor(site):
    site["/"] = reply(html(), Refresh="0; url=/next")
    site["/next"] = html()
    others = set(psutil.Process().children())
    with noxa.Client() as client:
        assert [page.ok for page in client.crawl(site.url())] == [True]
        (crawler,) = set(psutil.Process().children()) - others
        libraries = " ".join(part.path for part in crawler.memory_maps())
    assert "curl_cffi" in libraries
    assert "numpy" not in libraries


def test_a_task_that_overruns_is_ended():
    async def scenario(pool):
        with pytest.raises(WorkerError, match=r"longer than the limit of 0\.01 s"):
            await pool.run(task("<p>many</p>" * 500_000), seconds=0.01)
        return await pool.run(task("next"))

    assert with_pool(scenario).page.ok


def test_a_task_that_refuses_its_input_gives_its_own_reason(site):
    site["/"] = reply("a,b\n1,2\n", content_type="text/csv")
    with pytest.raises(noxa.PageError, match="not a document") as raised:
        noxa.brand(site.url())
    assert raised.value.page.outcome == "unsupported"
