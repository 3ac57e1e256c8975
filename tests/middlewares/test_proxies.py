import shutil
import subprocess

import pytest

import noxa
from noxa.download.proxies import Proxies
from noxa.inputs.files import parse_proxy, read_proxies
from tests.middlewares.stub_network import PUBLIC, pages
from tests.processes import run_noxa
from tests.servers import free_port, html, redirect, stall, wait_for_port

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
    run = noxa.crawl(site.url(), proxy_file=tmp_path / "list")
    assert {page.url for page in run if page.ok} == expected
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


@pytest.mark.parametrize(
    ("variables", "url", "proxy"),
    [
        ({"http_proxy": "p:1"}, "http://a.test/", "http://p:1"),
        ({"http_proxy": "p:1"}, "https://a.test/", None),
        ({"HTTP_PROXY": "p:1"}, "http://a.test/", None),
        (
            {"HTTPS_PROXY": "http://u:pw@p/", "all_proxy": "q:2"},
            "https://a.test/",
            "http://u:pw@p:1080",
        ),
        ({"http_proxy": "", "ALL_PROXY": "socks5://q:2"}, "http://a.test/", "socks5h://q:2"),
        ({"all_proxy": "p:1", "no_proxy": "*"}, "http://a.test/", None),
        ({"all_proxy": "p:1", "NO_PROXY": "b.test, .A.test"}, "http://www.a.test:81/", None),
        ({"all_proxy": "p:1", "no_proxy": "a.test"}, "http://ba.test/", "http://p:1"),
        ({"all_proxy": "p:1", "no_proxy": "127.0.0.0/8"}, "http://127.0.0.5/", None),
        ({"all_proxy": "p:1", "no_proxy": "0.0.5,::1"}, "http://127.0.0.5/", "http://p:1"),
        ({"all_proxy": "p:1", "no_proxy": "localhost,::1"}, "http://[::1]/", None),
    ],
)
def test_proxy_variables_are_read_as_curl_reads_them(monkeypatch, variables, url, proxy):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert Proxies(()).for_url(url) == ((proxy,) if proxy else ())
    assert Proxies(("http://own:1",)).for_url(url) == ("http://own:1",)


@needs_proxies
def test_proxy_variables_apply_to_each_hop(site, make_site, proxies):
    direct = make_site("127.0.0.3")
    site["/"], direct["/"], site["/end"] = (
        redirect(direct.url()),
        redirect(site.url("/end")),
        html(),
    )
    variables = {"http_proxy": parse_proxy(proxies[0]), "no_proxy": "127.0.0.3"}
    assert run_noxa("crawl", site.url(), env=variables).returncode == 0
    assert (set(sources(site)), set(sources(direct))) == ({"127.0.0.21"}, {"127.0.0.1"})


@pytest.mark.parametrize("value", ["ftp://ann:s3cret@127.0.0.1:1", "http://ann:s3cret@127.0.0.1:1"])
def test_a_bad_proxy_variable_sends_nothing_directly(site, value):
    result = run_noxa(site.url(), env={"http_proxy": value})
    assert result.returncode != 0
    assert "http_proxy" in result.stderr or "proxy of the environment" in result.stderr
    assert "s3cret" not in result.stderr
    assert not site.seen


@needs_proxies
@pytest.mark.parametrize("which", [0, 1])
def test_an_inherited_proxy_does_not_open_private_hosts(make_site, proxies, monkeypatch, which):
    """The proxies cannot resolve the stub's names, so a page can only come by its address."""
    public = make_site(PUBLIC, name="rebinding.test")
    inside = make_site(port=public.port)
    public["/"] = html()
    monkeypatch.setenv("all_proxy", parse_proxy(proxies[which]))
    others = [
        f"http://{name}:{inside.port}/" for name in ("inside.test", "unknown.test", "127.0.0.1")
    ]
    found = pages("scrape", public.url(), *others, allow_private=False)
    outcomes = [found[url]["outcome"] for url in (public.url(), *others)]
    assert outcomes == ["ok", "disallowed", "failed", "disallowed"]
    assert sources(public) == [f"127.0.0.2{which + 1}"]
    assert public.seen[0].headers["Host"] == f"rebinding.test:{public.port}"
    assert not inside.seen
