"""Many threads, tasks and processes on one client."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import noxa
from tests.servers import html, stall

PRELUDE = """
import asyncio, os, resource, signal, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
import noxa
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
url, *others = sys.argv[1:]
"""


def run(script, *sites):
    """With 256 descriptors, at most 16 runs of a kind are open, and 8 calls to one host."""
    command = [sys.executable, "-c", PRELUDE + script, *(site.url() for site in sites)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.stderr == ""
    return result.stdout.split()


def test_threads_and_tasks_that_share_a_run_get_each_page_once(site):
    expected = sorted(site.add_tree(120, fan_out=20))

    async def take(run):
        return [page async for page in run]

    async def share(run):
        return await asyncio.gather(take(run), take(run), take(run), asyncio.to_thread(list, run))

    with ThreadPoolExecutor(6) as threads:
        by_threads = list(threads.map(list, [noxa.crawl(site.url())] * 6))
    for shares in (by_threads, asyncio.run(share(noxa.crawl(site.url())))):
        assert sorted(page.url for pages in shares for page in pages) == expected


def test_more_calls_than_descriptors_wait_their_turn(site):
    site["/"] = html()
    script = """
async def main():
    async with noxa.Client() as client:
        calls = [asyncio.create_task(client.scrape(url)) for _ in range(600)]
        await asyncio.sleep(0.1)
        for call in calls[::2]:
            call.cancel()
        print(sum(page.ok for page in await asyncio.gather(*calls[1::2])))

asyncio.run(main())
with ThreadPoolExecutor(150) as threads:
    print(sum(page.ok for page in threads.map(noxa.scrape, [url] * 150)))
"""
    assert run(script, site) == ["300", "150"]


def test_open_runs_do_not_block_what_their_holder_waits_for(site):
    site["/"] = html()
    script = """
held = [noxa.batch([url, url]) for _ in range(24)]
print(sum(next(run).ok for run in held), noxa.scrape(url).ok)

async def main():
    async with noxa.Client() as client:
        async def first(run):
            return (await anext(run)).ok

        async def nested():
            async for page in client.crawl(url):
                inner = await asyncio.gather(client.scrape(url), first(client.batch([url])))
            return all(inner) and next(client.batch([url])).ok

        print(sum(await asyncio.gather(*(nested() for _ in range(20)))))
        held = [client.batch([url, url]) for _ in range(20)]
        print(sum(await asyncio.gather(*map(first, held))))

asyncio.run(main())
"""
    assert run(script, site) == ["24", "True", "20", "20"]


def test_slow_hosts_leave_room_and_closing_ends_their_queue(site, make_site):
    site["/"] = html()
    slow = [make_site() for _ in range(3)]
    for each in slow:
        each.fallback = stall
    script = """
async def main():
    async with noxa.Client(timeout=100) as client:
        stuck = [asyncio.create_task(client.scrape(other)) for other in others for _ in range(50)]
        pages = await asyncio.gather(*(client.scrape(url) for _ in range(10)))
        print(sum(page.ok for page in pages), sum(call.done() for call in stuck))
    errors = await asyncio.gather(*stuck, return_exceptions=True)
    print(sum("client was closed" in str(error) for error in errors))

asyncio.run(main())
"""
    assert run(script, site, *slow) == ["10", "0", "150"]


@pytest.mark.parametrize(("before", "delay"), [("", 0.01), ("noxa.scrape", 0)])
def test_a_fork_during_another_threads_first_call(site, before, delay):
    site["/"] = html()
    script = f"""
{before}
threading.Thread(target=lambda: print(noxa.scrape(url, include="p").ok)).start()
time.sleep({delay})
if (child := os.fork()) == 0:
    signal.alarm(30)
    os._exit(not noxa.scrape(url, include="p").ok)
print(os.waitpid(child, 0)[1] == 0)
"""
    assert run(script, site) == ["True", "True"]
