import datetime
import select
import socket
import socketserver
import ssl
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

import noxa
from tests.processes import run_noxa
from tests.servers import free_port, html

ROOT, STRANGER = trustme.CA(), trustme.CA()
INTERMEDIATE = ROOT.create_child_ca()
NOW, DAY = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)


def with_chain(leaf, *chain):
    return trustme.LeafCert(leaf.private_key_pem.bytes(), chain[0], list(chain[1:]))


def self_signed():
    leaf = ROOT.issue_cert("localhost")
    key = serialization.load_pem_private_key(leaf.private_key_pem.bytes(), None)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, NOW - DAY, NOW + DAY)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    return with_chain(leaf, certificate.public_bytes(serialization.Encoding.PEM))


_chained, _private = INTERMEDIATE.issue_cert("localhost"), STRANGER.issue_cert("localhost")
CERTIFICATES = {
    "good": _chained,
    "expired": ROOT.issue_cert("localhost", not_before=NOW - 2 * DAY, not_after=NOW - DAY),
    "early": ROOT.issue_cert("localhost", not_before=NOW + DAY),
    "misnamed": ROOT.issue_cert("other.test"),
    "self-signed": self_signed(),
    "no intermediate": with_chain(_chained, _chained.cert_chain_pems[0].bytes()),
    "private": _private,
    "private with root": with_chain(
        _private, _private.cert_chain_pems[0].bytes(), STRANGER.cert_pem.bytes()
    ),
}


def server_context(name):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    CERTIFICATES[name].configure_cert(context)
    return context


class _Relay(socketserver.BaseRequestHandler):
    """An https:// proxy that leads only to loopback."""

    def handle(self):
        context = self.server.context
        with suppress(OSError), context.wrap_socket(self.request, server_side=True) as client:
            if not (head := client.recv(65536)):
                return
            self.server.seen.append(head)
            method, target, _ = head.decode().split(" ", 2)
            port = urlsplit(f"//{target}" if method == "CONNECT" else target).port
            with socket.create_connection(("127.0.0.1", port)) as site:
                if method == "CONNECT":
                    client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                else:
                    site.sendall(head)
                while ready := select.select([client, site], [], [], 5)[0]:
                    if not (data := ready[0].recv(65536)):
                        break
                    (site if ready[0] is client else client).sendall(data)


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, certificate):
        super().__init__(("127.0.0.1", free_port()), _Relay)
        self.context, self.seen = server_context(certificate), []
        self.url = f"https://localhost:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    ROOT.cert_pem.write_to_path(path := tmp_path_factory.mktemp("tls") / "bundle.pem")
    return path


@pytest.fixture(autouse=True)
def trust_the_root(bundle, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(bundle))


@pytest.fixture
def tls_site(make_site):
    def make(certificate="good"):
        site = make_site(tls=server_context(certificate), name="localhost")
        site["/"] = html("Secure.")
        return site

    return make


@pytest.fixture
def tls_proxy():
    proxies = []

    def make(certificate="good"):
        proxies.append(Proxy(certificate))
        return proxies[-1]

    yield make
    for proxy in proxies:
        proxy.shutdown()
        proxy.server_close()


faults = pytest.mark.parametrize(
    ("certificate", "cause", "can_be_trusted"),
    [
        ("expired", "has expired", False),
        ("early", "is not valid yet", False),
        ("misnamed", "is for another host name", False),
        ("self-signed", "is self-signed", True),
        ("no intermediate", "has an unknown issuer: the server sends no intermediate", True),
        ("private", "has an unknown issuer", True),
        ("private with root", "comes from an authority that is not trusted", True),
    ],
)


@faults
def test_a_fault_of_the_site_is_named(tls_site, tls_proxy, certificate, cause, can_be_trusted):
    site = tls_site(certificate)
    for options in ({}, {"proxy": tls_proxy().url}):
        error = noxa.scrape(site.url(), **options).error
        assert error.startswith(f"The TLS certificate of localhost:{site.port} {cause}")
        assert ("SSL_CERT_FILE" in error) == can_be_trusted
        assert noxa.scrape(site.url(), insecure=True, **options).ok
    assert len(site.seen) == 2


@faults
def test_a_fault_of_the_proxy_is_named(tls_site, tls_proxy, certificate, cause, can_be_trusted):
    proxy = tls_proxy(certificate)
    error = noxa.scrape(tls_site().url(), proxy=proxy.url, insecure=True).error
    assert error.startswith(f"The proxy failed ({proxy.url}: its TLS certificate {cause}")
    assert ("SSL_CERT_FILE" in error) == can_be_trusted
    assert "--insecure does not apply to proxies" in error
    assert not proxy.seen


def test_the_next_proxy_is_tried(site, tls_site, tls_proxy):
    site.fallback = html()
    for url in (site.url(), tls_site().url()):
        good = tls_proxy()
        proxies = [*(tls_proxy(name).url for name in ("private", "expired", "misnamed")), good.url]
        assert noxa.scrape(url, proxy=proxies).ok
        assert len(good.seen) == 1


def test_a_plain_server_is_told_from_a_plain_proxy(site, tls_site, tls_proxy):
    plain = f"https://localhost:{site.port}"
    assert f"{plain}: it does not speak TLS" in noxa.scrape(tls_site().url(), proxy=plain).error
    assert noxa.scrape(plain, proxy=tls_proxy().url).error.startswith(
        f"localhost:{site.port} does not speak TLS"
    )


def test_a_proxy_that_hangs_up_in_the_handshake_is_blamed(tls_site, tls_proxy):
    proxy = tls_proxy()
    proxy.RequestHandlerClass = socketserver.BaseRequestHandler
    error = noxa.scrape(tls_site().url(), proxy=proxy.url).error
    assert error.startswith(f"The proxy failed ({proxy.url}: the TLS handshake with it failed")


@pytest.mark.parametrize(
    ("of_site", "of_proxy", "added"),
    [
        ("no intermediate", "good", INTERMEDIATE.cert_pem),
        ("good", "private", STRANGER.cert_pem),
        ("self-signed", "self-signed", CERTIFICATES["self-signed"].cert_chain_pems[0]),
    ],
)
def test_the_advice_works(tls_site, tls_proxy, tmp_path, of_site, of_proxy, added):
    (tmp_path / "own.pem").write_bytes(ROOT.cert_pem.bytes() + added.bytes())
    arguments = tls_site(of_site).url(), "--proxy", tls_proxy(of_proxy).url
    result = run_noxa(*arguments, env={"SSL_CERT_FILE": "own.pem"}, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    assert "Secure." in result.stdout


@pytest.mark.parametrize(
    ("text", "cause"), [(None, "a file that does not exist"), ("No PEM.", "bundle cannot be read")]
)
def test_a_useless_bundle_is_named(tls_site, tmp_path, monkeypatch, text, cause):
    if text:
        (tmp_path / "own.pem").write_text(text)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "own.pem"))
    assert cause in noxa.scrape(tls_site().url()).error
