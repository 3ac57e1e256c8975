"""What is in the user's files and pipes after a failure, and when a sync counts as delivered."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import noxa
from noxa.terminal.folder import Folder
from tests.processes import json_lines, run_noxa, start_noxa
from tests.servers import html, redirect, reply


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "URL -o out/page.json",
        "URL URL -o out/pages.jsonl",
        "crawl URL -o out/pages.json",
        "URL -f json --output-dir out",
        "crawl URL -f jsonl --output-dir out",
        "crawl URL --job JOB -o out/pages.json",
    ],
)
def test_a_failed_fetch_replaces_no_good_file(site, tmp_path, command):
    def run(job):
        return run_noxa(
            *command.replace("URL", site.url()).replace("JOB", job).split(), cwd=tmp_path
        )

    site["/"], site["/home"] = redirect("/home"), html()
    assert run("first").returncode == 0
    good = contents(tmp_path / "out")
    site["/"] = reply(status=403)
    failed = run("second")
    assert (failed.returncode, contents(tmp_path / "out")) == (1, good)
    assert "403" in failed.stderr


def test_failures_are_written_where_nothing_good_is_lost(site, tmp_path):
    output = tmp_path / "pages.json"
    site["/good"] = reply(html(), wait=0.5)
    for paths in (["/a", "/a"], ["/b", "/b"], ["/good", "/good"], ["/c", "/good"]):
        run_noxa(*map(site.url, paths), "-o", output)
        assert [page["url"] for page in json.loads(output.read_text())] == [*map(site.url, paths)]


def test_a_page_that_recovers_takes_the_place_of_its_failure(site, tmp_path):
    for outcome in ("http_error", "ok"):
        run_noxa("crawl", site.url(), "-f", "json", "--output-dir", tmp_path)
        assert [json.loads(data)["outcome"] for data in contents(tmp_path).values()] == [outcome]
        site["/"], site["/home"] = redirect("/home"), html()


def test_two_writers_may_share_a_folder(tmp_path):
    page, records = noxa.extract("<p>Tea"), [b"a" * 99_999 + b"\n", b"b" * 999 + b"\n"]

    def write(record):
        folder = Folder(str(tmp_path), "text", tracks_changes=False)
        for _ in range(200):
            folder.write(page, "https://a.example/", record)

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(write, records))
    assert list(contents(tmp_path).values()) in ([records[0]], [records[1]])


@pytest.fixture
def sync(site, tmp_path):
    site.add_tree(3)
    return ["crawl", site.url(), "--job", tmp_path / "job", "--sync"]


def start_unread(sync, channel):
    """A sync that has written everything, and our end of its output."""
    ours, theirs = os.pipe() if channel == "pipe" else [s.detach() for s in socket.socketpair()]
    process = start_noxa(*sync, "-f", "jsonl", stdout=theirs)
    os.close(theirs)
    select.select([ours], [], [], 60)
    time.sleep(1.5)
    assert process.poll() is None
    return process, ours


@pytest.mark.parametrize("channel", ["pipe", "socket"])
def test_a_sync_is_delivered_only_once_it_is_read(sync, channel):
    process, ours = start_unread(sync, channel)
    os.read(ours, 10)
    os.close(ours)
    assert b"the next sync gives these changes again" in process.communicate(timeout=20)[1]
    assert process.returncode == 1

    process, ours = start_unread(sync, channel)
    assert len(json_lines(os.read(ours, 65536).decode())) == 3
    os.close(ours)
    process.communicate(timeout=20)
    assert (process.returncode, run_noxa(*sync).stdout) == (0, "")


def test_ctrl_c_ends_the_wait_for_a_reader(sync):
    process, ours = start_unread(sync, "pipe")
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=10)
    os.close(ours)
    assert process.returncode == 130
    assert len(json.loads(run_noxa(*sync, "-f", "json").stdout)) == 3


def test_a_failed_sync_does_not_leave_the_last_changes_as_its_own(site, sync, tmp_path):
    output = tmp_path / "changes.json"
    run_noxa(*sync, "-o", output)
    assert len(json.loads(output.read_text())) == 3
    assert run_noxa(*sync, "--mode", "full", "-o", output).returncode == 2
    assert len(json.loads(output.read_text())) == 3
    site["/"] = reply(status=403)
    assert (run_noxa(*sync, "-o", output).returncode, output.read_text()) == (1, "[]\n")


SCRIPTED_CRAWLER = """
import socket, noxa, noxa.cli
from noxa.client.process import CrawlerProcess
from noxa.core.frames import pack
from noxa.core.messages import *
from noxa.core.page import LlmResult

page = noxa.extract("<p>Tea", "https://a.example/")
page.change, page.depth, page.llm = "added", 1, LlmResult(None, None, error="Busy.")
ours, theirs = socket.socketpair()
for event in Result(page), Finished("done", 0, SyncSummary(7, 1, 2, 0, 3, {refused})):
    theirs.sendall(pack(event))
CrawlerProcess.start = lambda self: None
CrawlerProcess.connect = lambda self: (ours, None)
noxa.cli.main()
"""


@pytest.mark.parametrize(("refused", "status"), [(0, 0), (3, 1)])
def test_the_summary_counts_a_sync_and_failed_llm_steps(sync, refused, status):
    command = [sys.executable, "-c", SCRIPTED_CRAWLER.format(refused=refused), *sync]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == status
    assert result.stderr.endswith(
        ", 1 LLM step failed. Stopped: done.\nSync 7: 1 added, 2 changed, 0 removed, 3 kept.\n"
    )
