"""The fixtures are dumps of jobs of format 1. Release 0.2.0 made the last two."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import noxa
from tests.servers import html

FIXTURES = Path(__file__).parents[1] / "fixtures" / "jobs"


def restore(name, folder, site, other=None):
    dump = (FIXTURES / f"{name}.sql").read_text().replace("site.example", site.origin[7:])
    dump = dump.replace("other.example", other.origin[7:]) if other else dump
    with closing(sqlite3.connect(folder / "job.sqlite3")) as database:
        database.executescript(dump)


def test_a_stopped_crawl_replays_continues_and_syncs(site, tmp_path):
    """It crawled `add_tree(6)`, and was stopped after three pages."""
    expected = site.add_tree(6)
    restore("format-1", tmp_path, site)
    shutil.copytree(tmp_path, tmp_path / "copy", ignore=shutil.ignore_patterns("copy"))
    pages = list(noxa.crawl(site.url(), job=tmp_path))
    assert sorted(page.url for page in pages) == sorted(expected)
    assert pages[0].content.markdown == "# P0\n\nText of page 0."
    assert len(site.paths) == 3
    changes = [page.change for page in noxa.crawl(site.url(), job=tmp_path / "copy", sync=True)]
    assert changes == ["added"] * 3


def test_an_undelivered_sync_gives_its_changes(site, tmp_path):
    """Its third sync changed /a, removed /b and added /new, and its reader left."""
    restore("format-1-undelivered-sync", tmp_path, site)
    options = {"job": tmp_path, "format": "chunks"}
    with pytest.raises(noxa.UsageError, match="only since sync 2"):
        list(noxa.crawl(site.url(), since=1, **options))
    assert sum(page.ok for page in noxa.crawl(site.url(), since=0, **options)) == 4
    site["/"], site["/a"] = html("Home.", ["/a", "/b", "/c"]), html("Price: 11.", ["/new"])
    site["/c"], site["/new"] = html("Stays."), html("New.")
    run = noxa.crawl(site.url(), sync=True, **options)
    changes = {
        page.url.removeprefix(site.origin): (
            page.change,
            [chunk.text for chunk in page.content.chunks],
            len(page.content.deleted_chunk_ids or ()),
        )
        for page in run
    }
    assert changes == {
        "/a": ("changed", ["# Title\n\nPrice: 11."], 1),
        "/b": ("removed", [], 1),
        "/new": ("added", ["# Title\n\nNew."], 0),
    }
    assert run.sync.number == 4


def test_failures_get_their_causes(site, make_site, tmp_path):
    """It met a 401, a body over its limit, a 404, and a site whose robots.txt answered 500."""
    # A job keeps its start URLs sorted.
    site, other = sorted([site, make_site()], key=lambda one: one.origin)
    restore("format-1-failures", tmp_path, site, other)
    site.fallback = other.fallback = lambda handler: handler.follow(html(handler.path))
    pages = noxa.crawl([site.url(), other.url()], job=tmp_path, cookies="id=1")
    assert sorted(page.outcome for page in pages) == ["http_error", "ok", "ok", "ok", "ok"]
    assert sorted(site.paths + other.paths) == ["/", "/large", "/members"]


def test_a_migration_that_fails_leaves_format_1_whole(site, tmp_path):
    restore("format-1-undelivered-sync", tmp_path, site)
    with closing(sqlite3.connect(tmp_path / "job.sqlite3")) as database:
        # The migration's last step but one is to drop this table.
        database.executescript("DROP TABLE sitemaps")
        before = list(database.iterdump())
        with pytest.raises(noxa.EngineError):
            list(noxa.crawl(site.url(), job=tmp_path, format="chunks", sync=True))
        assert list(database.iterdump()) == before
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
