import json
import random
import resource
import sqlite3
from collections import Counter
from contextlib import closing
from functools import partial

import pytest

import noxa
from tests.processes import descendants, is_alive, json_lines, kill_all, run_noxa, start_noxa
from tests.servers import html, in_turn, redirect, reply, reset, stall, wait_until

# Each host has at most this many visits in flight with two workers.
IN_FLIGHT = 16


@pytest.mark.parametrize(("seed", "to_folder"), [(1, False), (2, True)])
def test_kills_at_random_moments_lose_and_repeat_nothing(site, tmp_path, seed, to_folder):
    draw = random.Random(seed)
    expected = site.add_tree(400, wait=0.02)
    output = ["--output-dir", tmp_path / "out"] if to_folder else ["-o", tmp_path / "out"]
    command = ["crawl", site.url(), "--depth", 9, "--job", tmp_path / "job", "-f", "jsonl", *output]
    command += ["--workers", 2]
    victims = ["client", "crawler", "all", "interrupt"]
    for victim, moment in zip(victims, sorted(draw.sample(range(2, 350), 4)), strict=True):
        process = start_noxa(*command)
        wait_until(lambda: descendants(process, "worker") and len(site.seen) >= moment)  # noqa: B023
        everyone = [process, *descendants(process)]
        if victim == "interrupt":
            kill_all(descendants(process, "worker"))
            process.send_signal(2)
        else:
            kill_all({"client": [process], "crawler": everyone[1:2], "all": everyone}[victim])
        process.communicate()
        wait_until(lambda: not any(map(is_alive, everyone)))  # noqa: B023
    assert run_noxa(*command).returncode == 0
    files = [p for p in (tmp_path / "out").rglob("*") if p.is_file()] or [tmp_path / "out"]
    pages = [page for path in files for page in json_lines(path.read_text())]
    assert sorted(page["url"] for page in pages if page["outcome"] == "ok") == sorted(expected)
    assert len(pages) == len(expected)
    assert len(site.paths) <= len(expected) + len(victims) * IN_FLIGHT


def test_a_full_disk_stops_the_job_which_then_continues(site, tmp_path):
    expected = site.add_tree(200)
    command = ["crawl", site.url(), "--depth", 9, "--job", tmp_path, "-f", "jsonl"]
    # Writes beyond this size fail, as they do on a full disk.
    limit = (600_000, 600_000)
    full = run_noxa(*command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert full.returncode == 1
    assert "disk is full" in full.stderr
    assert 0 < len(json_lines(full.stdout)) < 200
    assert sorted(page["url"] for page in json_lines(run_noxa(*command).stdout)) == sorted(expected)


def test_a_finished_job_replays_without_fetching(site, tmp_path):
    site.add_tree(10)
    del site.routes["/7"]
    first = {page.url: page for page in noxa.crawl(site.url(), job=tmp_path, sitemap=True)}
    site.seen.clear()
    again = list(noxa.crawl(site.origin, job=tmp_path, sitemap=True, format="json"))
    assert {page.url: page for page in again} == first
    assert len(again) == 10
    assert not site.seen


@pytest.mark.parametrize(
    ("outage", "limit"), [(reset, None), (reply(status=503, Retry_After="999"), 3)]
)
def test_a_rerun_tries_passing_failures_again(site, tmp_path, outage, limit):
    site["/"], site["/down"] = html(links=["/down", "/gone", "/last"]), redirect("/target")
    site["/target"], site["/behind"], site["/last"] = outage, html("Behind."), html("Last.")
    assert sum(not page.ok for page in noxa.crawl(site.url(), job=tmp_path, max_pages=limit)) == 2
    site["/target"] = html("Target.", ["/behind"])
    site.seen.clear()
    pages = [(page.url, page.ok) for page in noxa.crawl(site.url(), job=tmp_path)]
    paths = ["/", "/behind", "/down", "/gone", "/last"]
    assert sorted(pages) == [(site.url(path), path != "/gone") for path in paths]
    assert set(site.paths) - {"/last"} == {"/down", "/target", "/behind"}


def test_a_rerun_tries_a_site_and_a_sitemap_that_were_down_again(site, make_site, tmp_path):
    other = make_site()
    down = reply(status=500, Retry_After="999")
    site["/"], site["/listed"], other["/"] = html(), html("Listed."), html()
    site["/sitemap.xml"] = other["/robots.txt"] = down
    crawl = partial(noxa.crawl, [site.url(), other.url()], job=tmp_path, sitemap=True)
    assert sorted(page.outcome for page in crawl()) == ["disallowed", "ok"]
    site["/sitemap.xml"] = f"<urlset><url><loc>{site.url('/listed')}</loc></url></urlset>"
    del other.routes["/robots.txt"]
    assert [page.outcome for page in crawl()] == ["ok"] * 3


def test_a_rerun_tries_a_private_sites_page_whose_address_was_never_checked(site, tmp_path):
    site["/"], site["/down"] = html(links=["/down"]), reset
    assert [page.ok for page in noxa.crawl(site.url(), job=tmp_path)] == [True, False]
    with closing(sqlite3.connect(tmp_path / "job.sqlite3")) as database, database:
        # As 0.1.0 stored such a page.
        database.execute("UPDATE urls SET private = 0 WHERE url LIKE '%/down'")
    site["/down"] = html("Up again.")
    assert [page.outcome for page in noxa.crawl(site.url(), job=tmp_path)] == ["ok", "ok"]


def test_a_job_that_got_nothing_starts_over(site, tmp_path):
    assert [page.ok for page in noxa.crawl(site.url(), job=tmp_path)] == [False]
    site["/"] = html()
    assert [page.ok for page in noxa.crawl(site.url(), job=tmp_path)] == [True]


def test_a_higher_page_limit_continues_a_job(site, tmp_path):
    site.add_tree(30)
    for limit in (5, 12, 3):
        assert len(list(noxa.crawl(site.url(), job=tmp_path, max_pages=limit))) == limit
    assert set(Counter(site.paths).values()) == {1}
    assert len(site.paths) == 12


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"depth": 1}, "`depth`: 2"),
        ({"format": "chunks"}, "markdown"),
        ({"mode": "full"}, "`mode`"),
    ],
)
def test_contradicting_options_are_refused(site, tmp_path, change, words):
    site["/"] = html()
    list(noxa.crawl(site.url(), job=tmp_path))
    with pytest.raises(noxa.UsageError, match=words):
        list(noxa.crawl(site.url(), job=tmp_path, **change))
    with pytest.raises(noxa.UsageError, match="other start URLs"):
        list(noxa.crawl(site.url("/other"), job=tmp_path))


def test_a_second_process_is_refused_and_spares_the_output(site, tmp_path):
    site["/"], site["/slow"] = html(links=["/slow"]), stall
    command = ["crawl", site.url(), "--job", tmp_path / "job", "-o", tmp_path / "out.md"]
    first = start_noxa(*command)
    wait_until(lambda: site.requests("/slow") and (tmp_path / "out.md").stat().st_size)
    second = run_noxa(*command)
    first.terminate()
    first.communicate()
    assert second.returncode == 2
    assert "in use" in second.stderr
    assert "A page." in (tmp_path / "out.md").read_text()


def test_a_newer_or_damaged_store_is_refused(site, tmp_path):
    site["/"] = html()
    list(noxa.crawl(site.url(), job=tmp_path))
    with closing(sqlite3.connect(tmp_path / "job.sqlite3")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(noxa.UsageError, match="upgrade"):
        list(noxa.crawl(site.url(), job=tmp_path))
    (tmp_path / "job.sqlite3").write_bytes(b"something else" * 100)
    with pytest.raises(noxa.EngineError, match="damaged"):
        list(noxa.crawl(site.url(), job=tmp_path))


def test_a_rerun_tries_again_what_its_new_options_may_cure(site, tmp_path):
    def outcomes(**options):
        site.seen.clear()
        return sorted(page.outcome for page in noxa.crawl(site.url(), job=tmp_path, **options))

    def members_only(status):
        return lambda h: h.follow(html(h.path) if h.headers["Cookie"] else reply(status=status))

    site["/"], site["/large"] = html(links=["/401", "/403", "/large"]), html("Long. " * 500)
    site["/401"], site["/403"] = members_only(401), members_only(403)
    assert outcomes(max_size=2000) == ["http_error", "http_error", "ok", "too_large"]
    assert outcomes(max_size=2000) == ["http_error", "http_error", "ok", "too_large"]
    assert site.paths == []
    assert outcomes(max_size=2000, cookies="id=1") == ["ok", "ok", "ok", "too_large"]
    assert outcomes() == ["ok"] * 4
    assert site.paths == ["/large"]


def test_the_depth_may_be_raised(site, tmp_path):
    site.add_tree(15, fan_out=2)
    assert [len(list(noxa.crawl(site.url(), job=tmp_path, depth=n))) for n in (1, 2)] == [3, 7]
    assert len(site.paths) == 7
    added = noxa.crawl(site.url(), job=tmp_path, depth=3, sync=True)
    assert [page.change for page in added] == ["added"] * 8


@pytest.mark.parametrize("sync", [False, True])
def test_a_rerun_repeats_only_the_llm_steps_that_failed(site, make_site, tmp_path, sync):
    def answers():
        options = {"summarize": True, "llm_base_url": model.url("/v1"), "sync": sync}
        return [page.llm.summary for page in noxa.crawl(site.url(), job=tmp_path, **options)]

    def completion(reason):
        choice = {"message": {"content": "Short."}, "finish_reason": reason}
        return reply(json.dumps({"choices": [choice]}), content_type="application/json")

    model = make_site()
    site.add_tree(3)
    model.fallback = in_turn(completion("length"), completion("stop"))
    assert answers().count("Short.") == 2
    assert answers() == ["Short."] * (1 if sync else 3)
    assert answers() == ["Short."] * (0 if sync else 3)
    assert len(model.seen) == 4
