"""A duplicate is no failure, and only JSON has a record of it."""

import json

import pytest

from tests.processes import json_lines, run_noxa
from tests.servers import html

TEXT = "High water is at noon, and the harbour opens an hour before that. " * 8


@pytest.fixture
def copies(site):
    site["/"] = site["/index.html"] = html(TEXT, ["/index.html", "/other"], "Tides")
    site["/other"] = html("Low water is at six.", title="Other")
    return site


def test_the_summary_counts_duplicates_and_only_verbose_names_them(copies):
    result = run_noxa("crawl", copies.url())
    assert (result.returncode, result.stdout.count("<!-- source:")) == (0, 2)
    (summary,) = result.stderr.splitlines()
    assert ", 1 duplicate. Stopped" in summary
    assert (
        f"{copies.url('/index.html')}: duplicate: " in run_noxa("crawl", copies.url(), "-v").stderr
    )


def test_a_named_duplicate_is_in_the_json_and_is_no_failure(copies):
    result = run_noxa("crawl", copies.url(), copies.url("/index.html"), "--depth", 0, "-f", "jsonl")
    pages = {page["outcome"]: page for page in json_lines(result.stdout)}
    assert result.returncode == 0
    assert pages["duplicate"]["duplicate_of"] == pages["ok"]["metadata"]["url"]


def test_a_duplicate_gets_no_file_unless_it_is_kept(copies, tmp_path):
    for flags, count in ([], 2), (["--keep-duplicates"], 3):
        run_noxa("crawl", copies.url(), "-f", "json", "--output-dir", tmp_path, *flags)
        outcomes = [json.loads(path.read_text())["outcome"] for path in tmp_path.rglob("*.json")]
        assert outcomes == ["ok"] * count
