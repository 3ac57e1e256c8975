import gzip
import socket
import ssl
import threading

import pytest
import trustme

import noxa
from tests.servers import drip, free_port, html, in_turn, redirect, reply, reset, stall, truncate

NAMED_PROFILES = [f"chrome{v}" for v in (142, 136, 133, 131)] + [
    f"firefox{v}" for v in (144, 135, 133)
]


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
def tls_site(make_site, authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(context)
    site = make_site(tls=context, name="localhost")
    site["/"] = html("Secure.")
    return site


def client_hello(browser):
    """The cipher suites and extension types that a profile offers, without their GREASE."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"https://localhost:{listener.getsockname()[1]}/"
        run = noxa.batch([url], browser=browser)
        threading.Thread(target=lambda: list(run), daemon=True).start()
        connection, _ = listener.accept()
        with connection, connection.makefile("rb") as stream:
            hello = stream.read(int.from_bytes(stream.read(5)[3:]))
        run.close()

    def number(at):
        return int.from_bytes(hello[at : at + 2])

    at = 39 + hello[38]
    ciphers = [number(at + 2 + offset) for offset in range(0, number(at), 2)]
    at += 2 + number(at)
    at += 1 + hello[at] + 2
    extensions = []
    while at < len(hello):
        extensions.append(number(at))
        at += 4 + number(at + 2)
    return [[v for v in values if v & 0x0F0F != 0x0A0A] for values in (ciphers, sorted(extensions))]


def test_the_tls_handshake_differs_between_profiles():
    chrome, firefox = client_hello("chrome"), client_hello("firefox")
    assert chrome[0] != firefox[0]
    assert chrome[1] != firefox[1]
    assert client_hello("chrome131")[1] != client_hello("chrome142")[1]
    assert client_hello("chrome") == chrome


@pytest.mark.parametrize("browser", NAMED_PROFILES)
def test_each_profile_sends_its_own_user_agent(tls_site, browser):
    assert noxa.scrape(tls_site.url(), browser=browser, insecure=True).ok
    name, version = browser[:-3].title(), browser[-3:]
    assert f"{name}/{version}." in tls_site.seen[0].headers["User-Agent"]


def test_the_browsers_headers_are_intact_on_every_request(site):
    site.add_tree(3)
    list(noxa.crawl(site.url()))
    assert site.seen[0].path == "/robots.txt"
    for seen in site.seen:
        version = int(seen.headers["User-Agent"].split("Chrome/")[1].partition(".")[0])
        assert version > 142
        assert f'v="{version}"' in seen.headers["sec-ch-ua"]
        assert "image/avif" in seen.headers["Accept"]
        assert seen.headers["Accept-Encoding"] == "gzip, deflate, br, zstd"
        assert "Upgrade" not in seen.headers


def test_random_keeps_one_identity_per_host(make_site):
    sites = [make_site(f"127.0.0.{number}") for number in range(2, 14)]
    urls = [url for site in sites for url in site.add_tree(4)]
    assert all(page.ok for page in noxa.batch(urls, browser="random"))
    agents = [{seen.headers["User-Agent"] for seen in site.seen} for site in sites]
    assert all(len(agent) == 1 for agent in agents)
    assert len(set().union(*agents)) > 1


def test_connections_are_reused(site):
    site.add_tree(40)
    assert len(list(noxa.crawl(site.url(), depth=3, concurrency=2))) == 40
    assert len({seen.client_port for seen in site.seen}) <= 2


def test_an_untrusted_certificate_is_refused_without_a_retry(tls_site):
    page = noxa.scrape(tls_site.url())
    assert page.outcome == "failed"
    assert "certificate" in page.error
    assert "--insecure" in page.error
    assert "certificate" in next(noxa.crawl(tls_site.url())).error
    assert not tls_site.seen


def test_a_private_authority_can_be_trusted(tls_site, authority, monkeypatch):
    with authority.cert_pem.tempfile() as path, noxa.Client() as client:
        monkeypatch.setenv("SSL_CERT_FILE", path)
        assert next(client.batch([tls_site.url()])).ok


def test_https_to_a_plain_server_suggests_http(site):
    site.fallback = html()
    assert "http://" in noxa.scrape(f"127.0.0.1:{site.port}").error


def test_a_refused_connection_names_the_cause():
    url = f"http://127.0.0.1:{free_port()}/"
    for page in (noxa.scrape(url), next(noxa.crawl(url))):
        assert (page.url, page.outcome) == (url, "failed")
        assert "refused" in page.error


@pytest.mark.parametrize(
    ("route", "outcome", "words"),
    [
        (reply(html("A long excuse. " * 50), 404), "http_error", "404 Not Found"),
        (reply(), "empty", ""),
        (reply(status=204), "empty", ""),
        (reply(status=302), "http_error", "302"),
        (stall, "failed", "timed out after 0.4 s"),
        (drip, "failed", "timed out"),
        (truncate, "failed", "before the whole body"),
        (reset, "failed", "reset"),
        (redirect("/"), "failed", "loop"),
        (redirect("file:///etc/hostname"), "failed", "not a valid http"),
        (reply(b"x" * 200_000), "too_large", "100,000 bytes"),
        (reply(gzip.compress(bytes(20_000_000)), Content_Encoding="gzip"), "too_large", "limit"),
        (reply(b"not gzip at all", Content_Encoding="gzip"), "failed", "damaged"),
    ],
)
def test_a_bad_reply_costs_only_its_own_page(site, make_site, route, outcome, words):
    good = make_site()
    site["/"], good["/"] = route, html()
    run = noxa.batch([site.url(), good.url()], timeout=0.4, max_size=100_000)
    pages = {page.url: page for page in run}
    assert pages[site.url()].outcome == outcome
    assert words in pages[site.url()].error
    assert pages[site.url()].content.markdown == ""
    assert pages[good.url()].ok


def test_the_default_size_limit_is_64_mb_after_decompression(site):
    site["/"] = reply(gzip.compress(bytes(65 * 2**20), 1), Content_Encoding="gzip")
    assert "64 MB" in noxa.scrape(site.url()).error
    assert len(site.seen) == 1


@pytest.mark.parametrize(
    "route",
    [
        reply(gzip.compress(html("Café.").encode()), Content_Encoding="gzip"),
        reply(html("Café."), Content_Encoding="UTF-8"),
        reply(html("Café.").encode("cp1252"), content_type="text/html; charset=windows-1252"),
        reply(html("Café."), content_type=None),
    ],
)
def test_bodies_are_decoded(site, route):
    site["/"] = route
    assert "Café." in noxa.scrape(site.url()).content.markdown


def test_interim_replies_and_odd_headers_do_no_harm(site):
    def with_hints(handler):
        handler.wfile.write(b"HTTP/1.1 103 Early Hints\r\nContent-Type: image/png\r\n\r\n")
        handler.follow(reply(html("Hinted."), X_Latin="caf\xe9"))

    site["/"] = reply(b"moved", 302, "image/png", Location="/caf\xc3\xa9", Set_Cookie="a=caf\xe9")
    site["/caf%C3%A9"] = with_hints
    assert "Hinted." in noxa.scrape(site.url(), headers={"X-Name": "Zoë 日本"}).content.markdown
    assert site.seen[0].headers["X-Name"].encode("latin-1").decode() == "Zoë 日本"


def test_twenty_redirects_are_followed_and_no_more(site):
    for number in range(1, 22):
        site[f"/{number}"] = redirect(f"/{number - 1}")
    site["/0"] = html()
    page = noxa.scrape(site.url("/20"))
    assert (page.url, page.metadata.url, page.ok) == (site.url("/20"), site.url("/0"), True)
    assert "more than 20" in noxa.scrape(site.url("/21")).error


def test_a_redirect_back_to_the_same_url_may_set_a_cookie(site):
    site["/"] = in_turn(redirect("/", Set_Cookie="consent=1"), html())
    assert noxa.scrape(site.url()).ok
    assert site.seen[1].headers["Cookie"] == "consent=1"


@pytest.mark.parametrize("url", ["file:///etc/hostname", "ftp://localhost/x", "data:text/html,hi"])
def test_only_http_is_fetched(url):
    page = noxa.scrape(url)
    assert (page.url, page.outcome) == (url, "unsupported")
