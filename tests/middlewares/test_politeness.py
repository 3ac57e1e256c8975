import shutil
import threading
import time
from email.utils import formatdate
from itertools import pairwise

import pytest

import noxa
from benchmarks.sites import served
from tests.servers import html, in_turn, redirect, reply, reset

CHALLENGE = "<title>Just a moment...</title><p>Enable JavaScript and cookies to continue</p>"


def robots(text, status=200):
    return reply(text, status, "text/plain")


def outcomes(site, run):
    return {page.url.removeprefix(site.origin): page.outcome for page in run}


def gaps(seen):
    return [later.time - earlier.time for earlier, later in pairwise(seen)]


def test_robots_rules_are_obeyed_and_each_refusal_is_a_page(site):
    site["/robots.txt"] = robots(
        "\ufeffUser-agent: *\nDisallow: /\n\nUser-agent: noxa\n"
        "Disallow: /private\nAllow: /private/open\nDisallow: /*.php$\n"
    )
    site["/"] = html(links=["/private/a", "/private/open", "/x.php", "/detour"])
    site["/private/open"] = html("Open.")
    site["/detour"] = redirect("/private/b")
    assert outcomes(site, noxa.crawl(site.url())) == {
        "/": "ok",
        "/private/open": "ok",
        "/private/a": "disallowed",
        "/x.php": "disallowed",
        "/detour": "disallowed",
    }
    assert sorted(site.paths) == ["/", "/detour", "/private/open"]
    assert len(site.requests("/robots.txt")) == 1


@pytest.mark.parametrize(
    "text",
    [
        "User-agent: *\rDisallow: /no\r",
        "User-agent: *\nDisallow: /no\n".encode("utf-16"),
        "User-agent: no\nDisallow: /\n\nUser-agent: *\nDisallow: /no\n",
        "User-agent: *\nDisallow: /no\n" + "Disallow: /other\n" * 40_000,
    ],
    ids=["CR", "UTF-16", "part of our name", "long"],
)
def test_robots_files_as_sites_serve_them(site, text):
    site["/robots.txt"], site["/"] = robots(text), html(links=["/no"])
    run = noxa.crawl(site.url(), max_size="100KB")
    assert outcomes(site, run) == {"/": "ok", "/no": "disallowed"}


def test_a_named_url_and_ignore_robots_do_not_ask(site):
    site["/robots.txt"] = robots("User-agent: *\nDisallow: /")
    site["/"] = html()
    assert noxa.scrape(site.url()).ok
    assert next(noxa.crawl(site.url(), ignore_robots=True)).ok
    assert not site.requests("/robots.txt")


@pytest.mark.parametrize(
    "route",
    [robots("User-agent: *\nDisallow: /", status) for status in (401, 403, 404)]
    + [redirect("/robots.txt"), reply(CHALLENGE, 403)],
)
def test_an_unavailable_robots_file_allows_everything(site, route):
    site["/robots.txt"], site["/"] = route, html()
    assert outcomes(site, noxa.crawl(site.url())) == {"/": "ok"}


@pytest.mark.parametrize("route", [robots("", 500), reset])
def test_an_unreachable_robots_file_disallows_and_says_so(site, route):
    site["/robots.txt"], site["/"] = route, html()
    (page,) = noxa.crawl(site.url())
    assert page.outcome == "disallowed"
    assert "robots.txt is unreachable" in page.error
    assert site.paths == []


def test_crawl_delay_spaces_the_requests(site):
    site.add_tree(4)
    site["/robots.txt"] = robots("User-agent: *\nCrawl-delay: 0.3")
    run = noxa.crawl(site.url())
    assert len(list(run)) == 4
    assert min(gaps(site.seen[1:])) > 0.2
    assert "0.3 s" in run.notices[0]


def test_delay_spaces_the_requests(site):
    assert len(list(noxa.batch(site.add_tree(4), delay=300))) == 4
    assert min(gaps(site.seen)) > 0.2


def test_concurrency_is_reached_and_not_exceeded(site):
    active, peaks = set(), []

    def slow(handler):
        active.add(handler)
        peaks.append(len(active))
        time.sleep(0.15)
        active.remove(handler)
        handler.follow(html())

    site.fallback = slow
    list(noxa.batch([site.url(f"/{number}") for number in range(12)], concurrency=3))
    assert max(peaks) == 3


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_pauses_the_whole_host(site, as_date):
    def busy(handler):
        wait = formatdate(time.time() + 2, usegmt=True) if as_date else "1"
        handler.follow(reply(status=429, Retry_After=wait))

    site["/0"], site["/1"] = in_turn(busy, html()), html()
    assert all(page.ok for page in noxa.batch([site.url("/0"), site.url("/1")], concurrency=1))
    assert len(site.seen) == 3
    assert gaps(site.seen)[0] > 0.95


def test_a_retry_after_beyond_the_cap_fails_that_page_alone(site):
    site["/0"], site["/1"] = reply(status=503, Retry_After="3600"), html()
    first, second = noxa.batch([site.url("/0"), site.url("/1")], concurrency=1)
    first, second = sorted([first, second], key=lambda page: page.url)
    assert (first.outcome, second.outcome) == ("http_error", "ok")
    assert "3600 s" in first.error
    assert len(site.requests("/0")) == 1


def test_a_host_that_keeps_sending_us_away_is_left_alone(site):
    site.fallback = reply(status=429, Retry_After="3600")
    pages = list(noxa.batch([site.url(f"/{number}") for number in range(200)]))
    assert len(pages) == 200
    assert sum("Not requested" in page.error for page in pages) == 200 - len(site.seen)
    assert len(site.seen) < 20


@pytest.mark.parametrize("status", [429, 503])
def test_a_rate_limit_is_backed_off_from_and_loses_nothing(site, status):
    times, lock = [], threading.Lock()

    def limited(handler):
        with lock:
            is_over = sum(time.monotonic() - moment < 0.25 for moment in times) >= 10
            if not is_over:
                times.append(time.monotonic())
        handler.follow(reply(status=status) if is_over else html())

    site.fallback = limited
    pages = list(noxa.batch([site.url(f"/{number}") for number in range(80)]))
    assert [page.outcome for page in pages] == ["ok"] * 80
    assert len(site.seen) < 120


@pytest.mark.parametrize("fault", [reply(status=500), reply(status=503), reset])
def test_transient_faults_are_retried_with_growing_waits(site, fault):
    site["/"] = in_turn(fault, fault, html())
    assert noxa.scrape(site.url()).ok
    first, second = gaps(site.seen)
    assert first > 0.1
    assert second > 0.2


@pytest.mark.parametrize("status", [400, 401, 403, 404, 410, 501])
def test_permanent_faults_are_not_retried(site, status):
    site["/"] = reply(html(), status)
    assert noxa.scrape(site.url()).http_status == status
    assert len(site.seen) == 1


@pytest.mark.parametrize(
    "route",
    [reply(CHALLENGE, status) for status in (200, 403, 429, 503)]
    + [reply("<p>wait</p>", 403, cf_mitigated="challenge")],
)
def test_a_challenge_is_blocked_after_one_try_as_another_browser(site, route):
    site["/"] = route
    page = noxa.scrape(site.url())
    assert (page.outcome, page.content.markdown) == ("blocked", "")
    assert "Cloudflare" in page.error
    assert ["Firefox" in seen.headers["User-Agent"] for seen in site.seen] == [False, True]


def test_the_second_browser_may_get_through(site):
    site["/"] = in_turn(reply(CHALLENGE, 403), html("Through."))
    assert "Through." in noxa.scrape(site.url()).content.markdown


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
def test_nginxs_rate_limit_loses_nothing(tmp_path):
    """It answers 503 to any request that comes within 50 ms of the last."""
    (tmp_path / "page.html").write_text(html())
    with served(tmp_path, rate=20) as (origin,):
        pages = list(noxa.batch([f"{origin}/page.html?{number}" for number in range(60)]))
    assert [page.outcome for page in pages] == ["ok"] * 60
