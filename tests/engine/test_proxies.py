import shutil
import subprocess

import pytest

import noxa
from noxa.inputs.files import parse_proxy, read_proxies
from tests.processes import run_noxa
from tests.servers import free_port, html, stall, wait_for_port

needs_proxies = pytest.mark.skipif(
    not (shutil.which("tinyproxy") and shutil.which("microsocks")),
    reason="tinyproxy and microsocks are not installed",
)


@pytest.fixture(scope="module")
def proxies(tmp_path_factory):
    """Each leaves from an address of its own, by which a site can tell them apart."""
    http, socks = free_port(), free_port()
    config = tmp_path_factory.mktemp("proxy") / "tinyproxy.conf"
    config.write_text(f"Port {http}\nListen 127.0.0.1\nBind 127.0.0.21\nBasicAuth ann s3cret\n")
    commands = [
        ["tinyproxy", "-d", "-c", config],
        f"microsocks -i 127.0.0.1 -p {socks} -b 127.0.0.22 -u ann -P s3c:r@t".split(),
    ]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    processes = [subprocess.Popen(command, **quiet) for command in commands]
    wait_for_port(http)
    wait_for_port(socks)
    yield [f"127.0.0.1:{http}:ann:s3cret", f"socks5://127.0.0.1:{socks}:ann:s3c:r@t"]
    for process in processes:
        process.kill()
        process.wait()


def sources(site):
    return [seen.client_address for seen in site.seen]


@needs_proxies
def test_requests_rotate_over_the_proxies(site, proxies, tmp_path):
    (tmp_path / "list").write_text("# mine\r\n" + "\r\n\r\n".join(proxies), "utf-16")
    expected = site.add_tree(9)
    pages = noxa.crawl(site.url(), proxy_file=tmp_path / "list")
    assert {page.url for page in pages if page.ok} == expected
    assert sorted(sources(site)) == ["127.0.0.21"] * 5 + ["127.0.0.22"] * 5
    assert not any("Proxy-Authorization" in seen.headers for seen in site.seen)


@needs_proxies
def test_failing_proxies_are_rested_and_lose_nothing(site, make_site, proxies):
    stalling = make_site()
    stalling.fallback = stall
    dead = [f"127.0.0.1:{free_port()}", stalling.origin, proxies[1].replace("ann", "bob")]
    run = noxa.batch(site.add_tree(30), proxy=[*dead, proxies[0]], timeout=1, concurrency=1)
    assert [page.outcome for page in run] == ["ok"] * 30
    assert set(sources(site)) == {"127.0.0.21"}
    assert len(stalling.seen) < 8


@needs_proxies
def test_when_all_proxies_fail_the_run_says_so_and_sends_nothing(site, proxies):
    wrong = [argument for proxy in proxies for argument in ("-p", proxy.replace("ann", "bob"))]
    result = run_noxa("crawl", site.url(), "-v", *wrong)
    assert result.returncode == 1
    assert "All 2 proxies failed" in result.stderr
    assert "s3c" not in result.stderr
    assert not site.seen


@needs_proxies
@pytest.mark.parametrize("which", [0, 1])
def test_a_dead_site_is_not_blamed_on_the_proxy(proxies, which):
    run = noxa.batch([f"https://127.0.0.1:{free_port()}/"], proxy=proxies[which])
    assert "could not connect to 127.0.0.1" in next(run).error
    assert not run.notices


def test_a_proxy_resolves_names_itself(site):
    site.fallback = html("Via the proxy.")
    assert noxa.scrape("http://bücher.example/ä", proxy=site.origin).ok
    assert site.paths == ["http://xn--bcher-kva.example/%C3%A4"]


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("host:8080", "http://host:8080"),
        ("host:8080:me:p@ss:word", "http://me:p%40ss%3Aword@host:8080"),
        ("me:pass@host:8080", "http://me:pass@host:8080"),
        ("SOCKS5://me:pass@[::1]:1080/", "socks5h://me:pass@[::1]:1080"),
        ("host", None),
        ("host:port", None),
        ("host:80:me", None),
        ("ftp://host:21", None),
    ],
)
def test_proxy_forms(typed, url):
    assert parse_proxy(typed) == url


def test_a_bad_line_is_an_error_with_its_number_and_no_password(tmp_path):
    (tmp_path / "list").write_text("host:1\n\nhost:x:me:s3cret\n")
    with pytest.raises(noxa.UsageError, match="Line 3") as error:
        read_proxies(str(tmp_path / "list"))
    assert "s3cret" not in str(error.value)
