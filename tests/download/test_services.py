"""What the runs of one process share, and what they do not."""

import asyncio
import gzip
import time
from itertools import pairwise

import psutil
import pytest

import noxa
from noxa.core.limits import MEGABYTE
from tests.processes import descendants, json_lines, start_noxa
from tests.servers import html, reply, stall, wait_until


def gaps(site):
    return [later.time - earlier.time for earlier, later in pairwise(site.seen)]


def test_scrapes_share_a_hosts_pace_and_connection(site):
    site.fallback = html()

    async def use():
        async with noxa.Client(concurrency=1, delay=200) as client:
            await asyncio.gather(*(client.scrape(site.url(f"/{n}")) for n in range(4)))
            await client.scrape(site.url("/later"))

    asyncio.run(use())
    assert len(site.seen) == 5
    assert min(gaps(site)) > 0.12
    assert len({seen.client_port for seen in site.seen}) == 1


def test_the_strictest_limit_holds_only_while_its_run_lives(site):
    site.fallback, site["/slow"] = html(), stall
    urls = [site.url(f"/{number}") for number in range(4)]
    with noxa.batch([urls[0], site.url("/slow")], delay=400) as strict:
        next(strict)
        assert len(list(noxa.batch(urls))) == 4
        assert min(gaps(site)) > 0.3
    time.sleep(0.5)
    site.seen.clear()
    assert len(list(noxa.batch(urls))) == 4
    assert min(gaps(site)) < 0.3


def test_a_cancelled_run_gives_its_places_back(site):
    site.fallback, site["/"] = stall, html()

    async def use():
        async with noxa.Client(concurrency=1) as client:
            stalled = [asyncio.create_task(client.scrape(site.url(f"/{n}"))) for n in range(3)]
            await asyncio.to_thread(wait_until, lambda: site.seen)
            waiting = asyncio.create_task(client.scrape(site.url()))
            await asyncio.sleep(0.2)
            for task in stalled:
                task.cancel()
            return await asyncio.wait_for(waiting, 10)

    assert asyncio.run(use()).ok


def test_robots_is_shared_by_runs_of_one_identity_and_cookies_by_none(site):
    site["/"] = reply(html(), Set_Cookie="id=1")
    for options in ({}, {}, {"headers": {"X-Key": "k"}}):
        assert [page.ok for page in noxa.crawl(site.url(), **options)] == [True]
    assert [seen.headers["X-Key"] for seen in site.requests("/robots.txt")] == [None, "k"]
    assert [seen.headers["Cookie"] for seen in site.requests("/")] == [None] * 3


def test_a_later_run_tries_a_host_that_an_earlier_one_gave_up_on(site):
    site.fallback = reply(status=429, Retry_After="3600")
    assert not any(page.ok for page in noxa.batch([site.url(f"/{n}") for n in range(30)]))
    site.fallback = html()
    assert noxa.scrape(site.url()).ok


def peak_megabytes(process):
    """Of the crawler process, read while it lasts."""
    peak = 0
    while process.poll() is None:
        for crawler in descendants(process, "crawler"):
            try:
                peak = max(peak, crawler.memory_info().rss / MEGABYTE)
            except psutil.NoSuchProcess:
                break
        time.sleep(0.01)
    return peak


def test_oversized_bodies_are_not_all_held_at_once(site):
    site.fallback = reply(gzip.compress(b" " * (70 * MEGABYTE), 1), Content_Encoding="gzip")
    urls = [site.url(f"/{number}") for number in range(24)]
    process = start_noxa(*urls, "--concurrency", 24, "-f", "jsonl")
    assert peak_megabytes(process) < 400
    assert [page["outcome"] for page in json_lines(process.communicate()[0].decode())] == [
        "too_large"
    ] * 24


@pytest.mark.parametrize("encoding", [None, "gzip"])
def test_large_bodies_wait_for_room_and_all_arrive(site, encoding):
    body = html("Text.", head=f"<!--{' ' * 30 * MEGABYTE}-->").encode()
    site.fallback = (
        reply(gzip.compress(body, 1), Content_Encoding="gzip") if encoding else reply(body)
    )
    pages = noxa.batch([site.url(f"/{number}") for number in range(8)])
    assert [page.content.markdown for page in pages] == ["# Title\n\nText."] * 8
    assert len(site.seen) <= 3 * 8
