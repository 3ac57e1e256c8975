import base64
import re
import signal
from collections import Counter
from itertools import pairwise

import pytest
import redis

import noxa
from noxa.cluster import dispatcher
from tests.processes import descendants, is_alive, kill_all, start_noxa
from tests.servers import html, redirect, reply, wait_until


def test_a_worker_killed_midway_loses_and_repeats_nothing(
    make_site, broker, start_worker, tmp_path
):
    sites = [make_site(f"127.0.0.{number}") for number in range(2, 22)]
    expected = [url for site in sites for url in site.add_tree(30, wait=0.1)]
    victim, _ = start_worker(broker), start_worker(broker)
    wait_until(lambda: len(dispatcher.make_app(broker).control.ping(timeout=0.5)) == 2)
    pages = []
    for page in noxa.crawl([site.url() for site in sites], job=tmp_path / "job", broker=broker):
        pages.append(page)
        if len(pages) == 60:
            kill_all([victim, *descendants(victim)])
    assert sorted(page.url for page in pages if page.ok) == sorted(expected)
    assert len(pages) == len(expected)
    store = redis.Redis.from_url(broker)
    assert not any(b"Text of page" in store.get(key) for key in store.keys("celery-task-meta*"))


def test_the_rules_of_a_local_run_hold_across_workers(
    site, make_site, broker, start_worker, tmp_path
):
    other = make_site()
    site["/robots.txt"] = reply("User-agent: *\nDisallow: /no\nCrawl-delay: 0.3")
    site["/"] = reply(html(links=["/a", "/no", "/out"]), Set_Cookie="id=1")
    site["/a"], site["/b"], site["/out"] = html(links=["/b"]), html(), redirect(other.url())
    start_worker(broker), start_worker(broker)
    options = {"headers": {"X-Key": "k"}, "include": "p"}
    remote = list(noxa.crawl(site.url(), job=tmp_path / "job", broker=broker, **options))
    assert set(Counter(seen.path for seen in site.seen).values()) == {1}
    assert min(b.time - a.time for a, b in pairwise(site.seen[1:])) > 0.2
    assert [site.seen[-1].headers[name] for name in ("Cookie", "X-Key")] == ["id=1", "k"]
    assert not other.seen
    assert {p.url: p for p in remote} == {p.url: p for p in noxa.crawl(site.url(), **options)}


def test_starts_that_redirect_to_one_host_keep_its_pace(make_site, broker, start_worker, tmp_path):
    target, *starts = (make_site() for _ in range(5))
    for number, start in enumerate(starts):
        start["/"] = redirect(target.url(f"/{number}"), Set_Cookie=f"from{number}=1")
        target[f"/{number}"] = html(f"Page {number}.")
    start_worker(broker)
    urls = [start.url().replace("//", f"//user{n}:pw@") for n, start in enumerate(starts)]
    with redis.Redis.from_url(broker).monitor() as monitor:
        pages = list(noxa.crawl(urls, job=tmp_path / "job", broker=broker, delay=300))
        commands = (command["command"] for command in monitor.listen())
        first_task = next(command for command in commands if "visit_slice" in command)
    assert base64.b64decode(re.search(r'"body": "(.*?)"', first_task)[1]).count(b":pw@") == 1
    assert sorted(page.url for page in pages if page.ok) == sorted(s.url() for s in starts)
    assert min(b.time - a.time for a, b in pairwise(target.seen)) > 0.2
    assert len(target.requests("/robots.txt")) == 1
    for number, start in enumerate(starts):
        (arrival,) = target.requests(f"/{number}")
        assert f"from{number}=1" in arrival.headers["Cookie"]
        assert "Authorization" in start.seen[-1].headers
        assert "Authorization" not in arrival.headers


@pytest.mark.slow
def test_a_worker_ends_on_sigterm_when_redis_has_stopped_answering(
    site, redis_server, start_worker, tmp_path
):
    site["/"] = reply(html(), wait=1)
    worker = start_worker(redis_server.url)
    crawl = start_noxa("crawl", site.url(), "--job", tmp_path / "job", "--broker", redis_server.url)
    wait_until(lambda: site.requests("/"))
    everyone = [worker, *descendants(worker)]
    redis_server.process.send_signal(signal.SIGSTOP)
    worker.terminate()
    crawl.terminate()
    crawl.communicate()
    wait_until(lambda: not any(map(is_alive, everyone)))


@pytest.mark.slow
def test_many_slow_slices_are_waited_for_and_not_repeated(
    make_site, broker, start_worker, tmp_path
):
    sites = [make_site(f"127.0.0.{number}") for number in range(2, 26)]
    for site in sites:
        site.add_tree(1, wait=7)
    start_worker(broker), start_worker(broker)
    run = noxa.crawl([site.url() for site in sites], job=tmp_path / "job", broker=broker)
    assert [page.outcome for page in run] == ["ok"] * 24
    assert all(site.paths == ["/"] for site in sites)


def test_the_lack_of_a_worker_is_reported(broker, monkeypatch):
    monkeypatch.setattr(dispatcher, "_WAIT_FOR_WORKER_SECONDS", 2)
    notices = []
    with pytest.raises(noxa.EngineError, match="No worker answered"):
        dispatcher.Dispatcher(broker, notices.append).connect()
    assert "No worker" in notices[0]


def test_scope_copies_noindex_and_traps_hold_in_a_cluster(site, broker, start_worker, tmp_path):
    site["/docs/"] = html("Start.", ["/blog", "a?x=1", "old", "hidden", "a?action=edit"])
    site["/docs/a"] = site["/docs/a?x=1"] = html("A.", head='<link rel=canonical href="a">')
    site["/docs/old"], site["/blog"] = redirect("/blog"), html("Blog.")
    site["/docs/hidden"] = reply(html("Hidden."), X_Robots_Tag="noindex")
    start_worker(broker)
    run = noxa.crawl(site.url("/docs/"), scope="path", job=tmp_path / "job", broker=broker)
    assert {page.url.removeprefix(site.url("/docs/")): page.outcome for page in run} == {
        "": "ok",
        "a": "ok",
        "a?x=1": "duplicate",
        "old": "disallowed",
        "hidden": "disallowed",
    }
    assert "action=edit" in run.notices[-1]
