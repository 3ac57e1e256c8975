import socket
import subprocess
import sys
import threading

import psutil
import pytest

from tests.mcp.serving import connect, html


def endless(path):
    if path.endswith((".txt", ".xml")):
        return None
    return html("Page", f"<p>Go <a href='{path}a'>left</a> or <a href='{path}b'>right</a>.</p>")


def held_page(site, path):
    """A page that is not served until the test says so."""
    asked, released = threading.Event(), threading.Event()
    site.pages[path] = lambda: asked.set() or (released.wait(60) and endless(path))
    return asked, released


def test_one_crawler_serves_calls_at_the_same_time(agent, site):
    asked, released = held_page(site, "/slow")
    slow = agent.start("scrape", url=f"{site.url}/slow")
    assert asked.wait(60)
    assert agent.call("scrape", url=site.add("/quick", "<p>Quick.</p>")) == "Quick."
    assert not slow.done()
    released.set()
    assert not slow.result(60).is_error
    assert len(agent.process.children()) == 1


@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}])
def test_cancelling_a_crawl_stops_its_fetching(site, options):
    site.fallback = endless
    asked, released = held_page(site, "/")
    other = site.add("/other", "<p>Other.</p>")
    with connect({"NOXA_ALLOW_PRIVATE": "1"}, **options) as agent:
        crawl = agent.start("crawl", url=site.url, depth=30, max_pages=5000)
        assert asked.wait(60)
        crawl.cancel()
        # Each of these is a round trip behind the cancellation, through the same crawler.
        for round_trip in range(12):
            agent.call("scrape", url=other)
            if round_trip == 5:
                released.set()
    assert set(site.requests) == {"/robots.txt", "/", "/other"}


def test_a_crawler_that_dies_fails_its_call_and_is_replaced(agent, site):
    asked, released = held_page(site, "/slow")
    slow = agent.start("scrape", url=f"{site.url}/slow")
    assert asked.wait(60)
    (crawler,) = agent.process.children()
    crawler.kill()
    assert "crawler process stopped" in slow.result(60).content[0].text
    released.set()
    assert agent.call("scrape", url=site.add("/", "<p>Back.</p>")) == "Back."


def test_a_bad_proxy_stops_the_server_at_its_start():
    command, environment = [sys.executable, "-m", "noxa.mcp_server"], {"NOXA_PROXY": "a:b:s3cret"}
    result = subprocess.run(command, env=environment, input="", capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("noxa-mcp: NOXA_PROXY is not a proxy")
    assert "s3cret" not in result.stderr


def test_by_default_nothing_private_is_reached_and_nothing_is_left_running(site, tmp_path):
    url = site.add("/", "<p>Private.</p>")
    (file := tmp_path / "page.html").write_text(site.pages["/"])
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with connect({"OLLAMA_HOST": f"127.0.0.1:{closed.getsockname()[1]}"}) as agent:
            assert "search" not in agent.tools()
            for tool in ("scrape", "crawl", "map", "diff", "brand"):
                assert "NOXA_ALLOW_PRIVATE" in agent.error(tool, url=url)
            by_name = url.replace("127.0.0.1", "localhost")
            assert "NOXA_ALLOW_PRIVATE" in agent.error("batch", urls=[by_name])
            assert "http" in agent.error("scrape", url=file.as_uri())
            assert "OLLAMA_HOST" in agent.error("summarize", url=url)
            processes = [agent.process, *agent.process.children(recursive=True)]
    assert site.requests == []
    assert psutil.wait_procs(processes, timeout=20)[1] == []
