import random
import threading

import pytest

import noxa
from tests.engine.helpers import by_path
from tests.servers import html, in_turn, redirect, reply, wait_until


@pytest.mark.parametrize(("depth", "count"), [(0, 1), (1, 4), (2, 13), (9, 60)])
def test_depth_bounds_the_crawl(site, depth, count):
    site.add_tree(60, fan_out=3)
    pages = by_path(site, noxa.crawl(site.url(), depth=depth))
    assert set(pages) == {f"/{number or ''}" for number in range(count)}
    assert len(site.paths) == count
    assert pages["/"].content.markdown == "# P0\n\nText of page 0."


@pytest.mark.parametrize("limit", [1, 7, 50])
def test_max_pages_is_exact_and_fetches_no_more(site, limit):
    site.add_tree(200, fan_out=20)
    run = noxa.crawl(site.url(), max_pages=limit)
    assert len(list(run)) == len(site.paths) == limit
    assert f"limit of {limit}" in run.stop_reason


def test_a_slow_shortcut_still_brings_its_pages_within_depth(site):
    long_way_done = threading.Event()
    site["/"] = html(links=["/slow", "/a"])
    site["/a"] = html(links=["/b"])
    site["/b"] = html(links=["/target"])
    site["/target"] = html(links=["/beyond"])
    site["/beyond"] = html(links=["/too-far"])
    site["/slow"] = lambda h: (long_way_done.wait(20), h.follow(html(links=["/target"])))
    found = []
    for page in noxa.crawl(site.url(), depth=3):
        found.append(page.url.removeprefix(site.origin))
        if found[-1] == "/target":
            long_way_done.set()
    assert found == ["/", "/a", "/b", "/target", "/slow", "/beyond"]


@pytest.mark.parametrize("seed", range(4))
def test_the_set_of_pages_does_not_depend_on_reply_order(site, seed):
    draw = random.Random(seed)
    links = {number: draw.sample(range(120), 3) for number in range(120)}
    for number, targets in links.items():
        hrefs = [f"/to/{n}" if draw.random() < 0.2 else f"/{n}" for n in targets]
        site[f"/{number}"] = reply(html(links=hrefs), wait=draw.choice([0, 0, 0, 0.15]))
        site[f"/to/{number}"] = redirect(f"/{number}")
    expected = {0}
    for _ in range(4):
        expected |= {target for number in expected for target in links[number]}
    landed = [page.metadata.url for page in noxa.crawl(site.url("/0"), depth=4)]
    assert sorted(landed) == sorted(site.url(f"/{number}") for number in expected)


def test_links_resolve_against_the_base_and_are_requested_as_written(site):
    hrefs = ["x?b=2&amp;a=1&amp;utm_source=m", "x?a=1&amp;b=2#top", "%7Euser/a%2Fb", "bücher ä"]
    site["/"] = html(links=hrefs, head='<base href="/docs/">')
    site.fallback = html()
    assert len(list(noxa.crawl(site.url()))) == 4
    assert sorted(site.paths) == [
        "/",
        "/docs/%7Euser/a%2Fb",
        "/docs/b%C3%BCcher%20%C3%A4",
        "/docs/x?b=2&a=1&utm_source=m",
    ]


def test_foreign_malformed_and_asset_links_are_not_requested(site, make_site):
    other = make_site()
    skipped = ["mailto:a@b.c", "javascript:go()", "file:///etc/hostname", "http://[bad", "//"]
    assets = ["/logo.PNG", "/all.tar.gz", "/app.js?v=1", "/film.mp4"]
    site["/"] = html(links=[other.url(), *skipped, *assets, "/wiki/Node.js", "/" + "long" * 900])
    site.fallback = html()
    assert set(by_path(site, noxa.crawl(site.url()))) == {"/", "/wiki/Node.js", "/" + "long" * 900}
    assert len(site.paths) == 3
    assert not other.seen


def test_an_asset_without_an_extension_is_dropped_at_its_first_bytes(site):
    site["/"] = html(links=["/photo", "/mislabelled"])
    site["/photo"] = reply(b"\xff\xd8\xff" + bytes(100_000), content_type="image/jpeg")
    site["/mislabelled"] = reply(html("Real."), content_type="image/png")
    pages = by_path(site, noxa.crawl(site.url()))
    assert (pages["/photo"].outcome, pages["/photo"].content_type) == ("unsupported", "image/jpeg")
    assert "not downloaded" in pages["/photo"].error
    assert pages["/mislabelled"].ok


def test_the_scope_follows_a_start_url_that_redirects(site, make_site):
    moved = make_site()
    expected = moved.add_tree(6)
    site["/"] = redirect(moved.url(), 301)
    pages = list(noxa.crawl(site.url()))
    assert {page.metadata.url for page in pages} == expected
    assert pages[0].url == site.url()


def test_a_link_that_redirects_out_of_scope_is_reported_and_not_followed(site, make_site):
    other = make_site()
    site["/"] = html(links=["/out"])
    site["/out"] = redirect(other.url("/there"))
    page = by_path(site, noxa.crawl(site.url()))["/out"]
    assert page.outcome == "disallowed"
    assert other.url("/there") in page.error
    assert not other.seen


def test_urls_that_lead_to_one_page_give_it_once_and_count_once(site):
    site["/"] = html(links=["/a", "/b", "/refresh", "/page", "/other"])
    site["/a"] = site["/b"] = redirect("/page")
    site["/refresh"] = html("Moved.", head='<meta http-equiv="Refresh" content="0; URL=\'/page\'">')
    site["/page"] = site["/other"] = html()
    landed = [page.metadata.url for page in noxa.crawl(site.url(), max_pages=3)]
    assert sorted(landed) == [site.url(), site.url("/other"), site.url("/page")]


def test_an_empty_page_is_reported_once_however_it_is_reached(site):
    site["/"] = html(links=["/x", "/y", "/empty"])
    site["/x"] = site["/y"] = redirect("/empty")
    site["/empty"] = reply()
    assert [page.outcome for page in noxa.crawl(site.url())] == ["ok", "empty"]


def test_a_redirect_may_pass_through_a_path_that_is_not_included(site):
    site["/"] = html(links=["/docs/a", "/docs/b"])
    site["/docs/a"], site["/cookie"] = in_turn(redirect("/cookie"), html("A.")), redirect("/docs/a")
    site["/docs/b"], site["/blog"] = redirect("/blog"), html()
    pages = by_path(site, noxa.crawl(site.url(), include_paths="/docs"))
    assert (pages["/docs/a"].outcome, pages["/docs/b"].outcome) == ("ok", "disallowed")


def test_a_page_that_starts_a_download_is_content(site):
    site["/"] = html("Thank you.", head='<meta http-equiv="refresh" content="5; url=/all.zip">')
    assert "Thank you." in noxa.scrape(site.url()).content.markdown


def test_a_page_that_reloads_itself_is_content(site):
    site["/"] = html("Live scores.", head='<meta http-equiv="refresh" content="5; url=/">')
    assert "Live scores." in noxa.scrape(site.url()).content.markdown
    assert site.paths == ["/"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"include_paths": "/docs/*"}, {"/docs", "/docs/a", "/docs/old/b"}),
        ({"include_paths": "docs", "exclude_paths": "*/old/*"}, {"/docs", "/docs/a"}),
        ({"exclude_paths": "/docs/**,/blog"}, {"/docs-extra"}),
    ],
)
def test_path_globs(site, options, expected):
    site.fallback = html(links=["/docs", "/docs/a", "/docs/old/b", "/docs-extra", "/blog?page=2"])
    site["/robots.txt"] = reply(status=404)
    assert set(by_path(site, noxa.crawl(site.url(), **options))) == {"/", *expected}


@pytest.mark.parametrize("wait", [0, 0.5])
def test_a_redirect_to_where_another_start_leads_is_in_scope_in_any_order(make_site, wait):
    first, second, landed, foreign = (make_site() for _ in range(4))
    first["/"] = reply(html(links=["/in", "/out"]), wait=0.5 - wait)
    first["/in"], first["/out"] = redirect(landed.url("/page")), redirect(foreign.url())
    second["/"] = redirect(landed.url(), wait=wait)
    landed["/"], landed["/page"] = html("Home."), html()
    pages = [(page.url, page.outcome) for page in noxa.crawl([first.url(), second.url()])]
    expected = dict.fromkeys([first.url(), first.url("/in"), second.url()], "ok")
    assert sorted(pages) == sorted((expected | {first.url("/out"): "disallowed"}).items())
    assert len(first.requests("/out")) == 1
    assert not foreign.seen


@pytest.mark.parametrize(
    ("body", "refresh", "landed"),
    [
        ("", "0; url=/new", "/new"),
        (html("Moved."), "3;URL='new'", "/new"),
        (html("Moved."), "0; url=/caf\xc3\xa9", "/caf%C3%A9"),
        (html("It times out."), "600; url=/new", "/"),
        (html("It reloads."), "5", "/"),
        (html("Long text. " * 200), "0; url=/new", "/"),
    ],
    ids=range(6),
)
def test_a_refresh_header_counts_as_a_meta_refresh_does(site, body, refresh, landed):
    site["/"], site.fallback = reply(body, refresh=refresh), html()
    assert noxa.scrape(site.url()).metadata.url == site.url(landed)


@pytest.mark.parametrize("slashes", ["", "/", "///", "\\\\"])
def test_the_slashes_after_the_scheme_are_mended_as_a_browser_does(site, slashes):
    site["/"] = html()
    page = noxa.scrape(site.url().replace("//", f"{slashes}user:secret@"))
    assert (page.url, page.outcome) == (site.url(), "ok")


def test_several_start_urls(make_site):
    first, second = make_site(), make_site()
    expected = first.add_tree(6) | second.add_tree(6)
    run = noxa.crawl([first.url(), second.url(), first.url("/#again")])
    assert sorted(page.url for page in run) == sorted(expected)


def test_selectors_apply_in_a_crawl_and_do_not_hide_links(site):
    site.add_tree(4)
    pages = list(noxa.crawl(site.url(), include="h1"))
    assert sorted(page.content.markdown for page in pages) == ["# P0", "# P1", "# P2", "# P3"]


def test_a_reader_who_waits_holds_back_the_fetching(site):
    site["/"] = html(links=[f"/{number}" for number in range(3000)])
    site.fallback = lambda handler: handler.follow(html("word " * 2000, title=handler.path))
    site["/robots.txt"] = reply(status=404)
    with noxa.crawl(site.url()) as run:
        next(run)
        counts = []

        def has_settled():
            counts.append(len(site.seen))
            return len(counts) > 40 and counts[-1] == counts[-40]

        wait_until(has_settled)
    assert counts[-1] < 150
