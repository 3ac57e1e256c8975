import zlib

import pytest

import noxa
from tests.processes import json_lines, run_noxa
from tests.servers import html, redirect, reply, stall


def tagged(page):
    """Served with an ETag, and as 304 to whoever has it."""
    etag = f'"{zlib.crc32(page.encode())}"'

    def respond(handler):
        is_known = handler.headers["If-None-Match"] == etag
        handler.follow(reply(status=304) if is_known else reply(page, ETag=etag))

    return respond


@pytest.fixture
def sync(site, tmp_path):
    site["/"] = tagged(html("Home.", ["/hub", "/a"]))
    site["/hub"] = tagged(html("Hub.", ["/leaf"]))
    site["/leaf"] = tagged(html("Leaf."))
    site["/a"] = html("Price: 10.")

    def run(**options):
        pages = list(noxa.crawl(site.url(), job=tmp_path, sync=True, timeout=0.5, **options))
        changes = {page.url.removeprefix(site.origin): page.change for page in pages}
        assert len(changes) == len(pages)
        return changes

    assert run() == dict.fromkeys(["/", "/hub", "/leaf", "/a"], "added")
    site.seen.clear()
    return run


def test_an_unchanged_site_gives_nothing_and_is_asked_conditionally(site, sync):
    site["/a"] = html("Price:\n  10.", links=["/", "/hub"], head="<script>new()</script>")
    assert sync() == {}
    assert sorted(site.paths) == ["/", "/a", "/hub", "/leaf"]
    assert site.requests("/leaf")[0].headers["If-None-Match"]


def test_last_modified_is_sent_back(site, sync):
    date = "Fri, 01 May 2026 10:00:00 GMT"
    site["/a"] = reply(html("Price: 10."), Last_Modified=date)
    assert sync() == sync() == {}
    assert site.requests("/a")[1].headers["If-Modified-Since"] == date


def test_changes_below_unmodified_pages_are_found_once(site, sync, tmp_path):
    site["/a"] = html("Price: 11.", ["/new"])
    site["/new"] = html()
    site["/leaf"] = reply(status=410)
    assert sync() == {"/a": "changed", "/new": "added", "/leaf": "removed"}
    assert sync() == {}
    site.seen.clear()
    stored = {page.url: page for page in noxa.crawl(site.url(), job=tmp_path) if page.ok}
    assert set(stored) == {site.url(path) for path in ("/", "/hub", "/a", "/new")}
    assert "11" in stored[site.url("/a")].content.markdown
    assert not site.seen


def test_a_page_that_nothing_links_to_any_more_is_asked(site, sync):
    site["/hub"] = html("Hub.")
    assert sync() == {}
    site["/leaf"] = html("New leaf.", ["/beyond"])
    assert sync() == {"/leaf": "changed"}
    del site.routes["/leaf"]
    assert sync() == {"/leaf": "removed"}
    assert "/beyond" not in site.paths


def test_a_page_that_is_pushed_past_the_depth_stays(site, sync):
    site["/hub"], site["/post"] = html("Hub.", ["/post"]), html("Newest post.", ["/leaf"])
    assert sync() == {"/post": "added"}


@pytest.mark.parametrize(
    "fault", [reply(status=501), reply(status=403), stall, reply(), redirect("/login")]
)
def test_a_failing_page_removes_nothing_and_its_links_are_still_followed(site, sync, fault):
    good, site["/login"] = site.routes["/hub"], reply(status=401)
    site["/hub"], site["/leaf"] = fault, html("New leaf.")
    assert sync() == {"/leaf": "changed"}
    site["/hub"] = good
    assert sync() == {}


@pytest.mark.parametrize("fault", [reply(status=501), reply(b"%PDF-1.4 damaged")])
def test_a_lasting_fault_elsewhere_blocks_no_removal(site, sync, fault):
    site["/hub"], site["/broken"] = html("Hub.", ["/broken"]), fault
    del site.routes["/leaf"]
    assert sync(max_pages=2) == {}
    assert len(site.paths) == 2
    assert sync() == {"/leaf": "removed"}


def test_a_missing_start_page_does_not_take_the_site_with_it(site, sync):
    site["/"] = reply(status=404)
    assert sync() == {"/": "removed"}


def test_a_page_that_moves_is_added_and_removed(site, sync):
    site["/leaf"], site["/new"] = redirect("/new"), html("Leaf.")
    site["/hub"] = html("Hub.", ["/leaf"])
    assert sync() == {"/new": "added", "/leaf": "removed"}
    assert sync() == {}


def test_a_page_behind_a_redirect_is_asked_conditionally_and_outlives_a_fault(site, sync):
    site["/a"], site["/a/"] = redirect("/a/", 301), tagged(html("Price: 10."))
    assert sync() == {"/a/": "added", "/a": "removed"}
    assert sync() == {}
    assert site.requests("/a/")[1].headers["If-None-Match"]
    site["/a"] = reply(status=403)
    assert sync() == {}


def test_a_page_that_redirects_to_a_404_is_removed(site, sync):
    site["/a"] = redirect("/not-found")
    assert sync() == {"/a": "removed"}


@pytest.mark.parametrize("fault", [html("Down."), "<urlset></urlset>", reply(status=404)])
def test_pages_known_from_a_sitemap_outlive_it(site, tmp_path, fault):
    site["/"], site["/orphan"] = html(), html("Orphan.")
    site["/robots.txt"], site["/map"] = "Sitemap: /map", site.url("/orphan")
    options = {"job": tmp_path, "sync": True, "sitemap": True}
    assert len(list(noxa.crawl(site.url(), **options))) == 2
    site["/map"] = fault
    assert list(noxa.crawl(site.url(), **options)) == []
    assert len(site.requests("/orphan")) == 2


def test_chunks_follow_their_anchors_but_not_the_spelling_of_a_link(site, tmp_path):
    def sync(link, anchor):
        site["/"] = html(links=[link])
        site[link] = f"<h1 id='{anchor}'>Title</h1><p>Text.</p>"
        options = {"format": "chunks", "exclude": "nav", "job": tmp_path, "sync": True}
        return [
            chunk.url for page in noxa.crawl(site.url(), **options) for chunk in page.content.chunks
        ]

    assert sync("/a?utm_source=x", "old")[1] == site.url("/a?utm_source=x#old")
    assert sync("/a", "old") == []
    assert sync("/a", "new") == [site.url("/a?utm_source=x#new")]


def test_changes_that_the_reader_never_took_come_again(site, sync, tmp_path):
    site["/a"], site["/leaf"] = html("Price: 11."), html("New leaf.")
    with noxa.crawl(site.url(), job=tmp_path, sync=True) as interrupted:
        next(interrupted)
    with pytest.raises(noxa.UsageError, match="unfinished sync"):
        list(noxa.crawl(site.url(), job=tmp_path))
    assert sync() == {"/a": "changed", "/leaf": "changed"}


def test_a_sync_keeps_an_output_folder_current(site, tmp_path):
    site["/"], site["/a"] = html("Old.", ["/a"]), html()
    command = ["crawl", site.url(), "--job", tmp_path / "job", "--output-dir", tmp_path / "out"]
    run_noxa(*command)
    site["/"], site["/a"] = html("New."), reply(status=404)
    assert run_noxa(*command, "--sync").returncode == 0
    assert [path.read_text() for path in tmp_path.rglob("*.md")] == ["# Title\n\nNew.\n"]


def test_synced_chunks_keep_an_index_equal_to_a_fresh_crawl(site, tmp_path):
    def manual(second, links):
        sections = f"<h2 id='one'>One</h2><p>First.</p><h2 id='two'>Two</h2><p>{second}</p>"
        return html(f"Intro.</p>{sections}<p>", links)

    index, site["/a"] = {}, html()
    command = ["crawl", site.url(), "-f", "chunks", "--mode", "full", "--exclude", "nav"]
    for page, other in ((manual("Old.", ["/a"]), html()), (manual("New.", []), reply(status=404))):
        site["/"], site["/a"] = page, other
        records = json_lines(run_noxa(*command, "--job", tmp_path, "--sync").stdout)
        for record in records:
            if record.pop("op") == "add":
                index[record["id"]] = record
            else:
                del index[record["id"]]
        assert index == {chunk["id"]: chunk for chunk in json_lines(run_noxa(*command).stdout)}
    assert [record["url"] for record in records if "text" in record] == [site.url("/#two")]
