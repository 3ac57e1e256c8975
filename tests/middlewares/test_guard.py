from ipaddress import ip_address

import pytest

import noxa
from noxa.download.resolver import Resolver
from tests.middlewares.stub_network import PUBLIC, events, pages
from tests.servers import html, redirect, reply


@pytest.fixture
def public(make_site):
    return make_site(PUBLIC, name="public.test")


@pytest.fixture
def inside(site):
    site.fallback = html("Internal.")
    return site


def test_a_public_site_cannot_redirect_inside(public, inside):
    hosts = ["127.0.0.1", "inside.test", "localhost", "a.localhost.", "2130706433", "0x7f.1"]
    hosts.append("[::ffff:127.0.0.1]")
    for number, host in enumerate(hosts):
        public[f"/{number}"] = redirect(f"http://{host}:{inside.port}/secret")
    refresh = f'<meta http-equiv="refresh" content="0;url={inside.url("/secret")}">'
    public["/refresh"] = html(head=refresh)
    urls = [public.url(path) for path in public.routes]
    # Naming the private host too does not let the public one use it.
    found = pages("scrape", *urls, inside.url("/named"))
    assert {found[url]["outcome"] for url in urls} == {"disallowed"}
    assert found[inside.url("/named")]["outcome"] == "ok"
    assert inside.paths == ["/named"]


def test_a_public_site_cannot_link_inside(public, inside):
    public["/"] = html(links=[inside.url("/secret")])
    assert "private" in pages("crawl", public.url(), inside.url())[inside.url("/secret")]["error"]
    assert inside.paths == ["/"]


def test_a_public_site_cannot_lead_inside_by_sitemap(public, inside):
    public["/"] = html()
    public["/robots.txt"] = reply(f"Sitemap: {inside.url('/one.xml')}")
    child = f"<sitemap><loc>{inside.url('/two.xml')}</loc></sitemap>"
    public["/sitemap.xml"] = f"<sitemapindex>{child}</sitemapindex>"
    notices = [event["text"] for event in events("map", public.url()) if "text" in event]
    assert sum("private address" in text for text in notices) == 2
    assert not inside.seen


def test_a_public_site_cannot_lead_inside_by_stylesheet(public, inside):
    public["/"] = html(head=f'<link rel="stylesheet" href="{inside.url("/a.css")}">')
    assert "private address" in events("brand", public.url())[0]["text"]
    assert not inside.seen


@pytest.mark.parametrize("name", ["mixed.test", "rebinding.test"])
def test_downloads_are_pinned_to_the_public_address(make_site, name):
    public = make_site(PUBLIC, name=name)
    inside = make_site(port=public.port)
    public.add_tree(4)
    assert [page["outcome"] for page in pages("crawl", public.url()).values()] == ["ok"] * 4
    assert not inside.seen


def test_a_private_site_may_lead_to_another(site, make_site):
    other = make_site("127.0.0.3")
    site["/"], other["/"] = redirect(other.url()), html()
    assert noxa.scrape(site.url()).ok


def test_without_allow_private_even_a_named_host_is_refused(inside):
    assert noxa.scrape(inside.url(), allow_private=False).outcome == "disallowed"
    assert next(noxa.crawl(inside.url(), allow_private=False)).outcome == "disallowed"
    assert not inside.seen


def test_no_such_host():
    assert "No such host" in pages("crawl", "nowhere.test")["https://nowhere.test"]["error"]


@pytest.mark.parametrize(
    "address",
    """10.0.0.1 172.16.0.1 192.168.1.1 127.9.9.9 0.0.0.0 169.254.0.1 100.64.0.1 224.0.0.1 :: ::1
    fe80::1 fd00::1 fec0::1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1:: ::10.0.0.1""".split(),
)
def test_addresses_that_are_not_public(address):
    """Only classified here: nothing is sent to them."""
    guard = Resolver()
    assert not guard.is_public(ip_address(address))
    assert guard.is_public(ip_address("93.184.215.14"))
