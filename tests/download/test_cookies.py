import time

import msgspec
import pytest
from scrapy import Request

import noxa
from noxa.download.cookies import CookieJars
from tests.servers import html, redirect

PAGE = "https://www.shop.test/docs/page"
PAST, FUTURE = "Thu, 01 Jan 1970 00:00:00 GMT", "Fri, 01 Jan 2100 00:00:00 GMT"


def jars_with(*lines, url=PAGE):
    jars = CookieJars()
    jars.store([line.encode("latin-1") for line in lines], Request(url), None)
    return jars


def sent(jars, url=PAGE):
    return b"".join(jars.header_for(url, None)).decode("latin-1")


@pytest.mark.parametrize(
    "attribute",
    [
        *(
            f"{name}{rest}"
            for name in ("Max-Age", "Expires", "Path", "Version", "Port", "SameSite", "")
            for rest in ("", "=", "=soon", '="0"', "=0.5", "=-", "=\xb2\xff")
        ),
        *("Domain", "Domain=", "Domain=.", "Version=1", "Version=2", 'Port="81"', "Max-Age=-1x"),
        "Max-Age=" + "9" * 5000,
        "Expires=0",
        "Expires=01 Jan 1970",
        "Expires=31 Feb 1999 00:00:00",
        "Expires=01 Foo 1999 00:00:00",
        "Expires=01 Jan 1999 24:00:00",
        "Expires=01 Jan 1600 00:00:00",
        "Expires=01 Jan 69 00:00:00",
        "Expires=01 Jan 99999 00:00:00",
        f"Max-Age=60; Expires={PAST}",
        f"Expires={PAST}; Expires={FUTURE}",
    ],
    ids=lambda attribute: attribute[:40],
)
def test_a_cookie_outlives_an_odd_attribute(attribute):
    assert sent(jars_with(f"id=1; {attribute}", "next=2")) == "id=1; next=2"


@pytest.mark.parametrize(
    "attribute",
    [
        "Max-Age=0",
        "max-age = -1",
        f"Max-Age=0; Max-Age=x; Expires={FUTURE}",
        f"Max-Age=x; Expires={PAST}; Expires=x",
        f'Expires="{PAST}"',
        "Expires=Thursday, 01-Jan-70 00:00:01 GMT",
        "Expires=Sun Nov  6 08:49:37 1994",
        "Expires=1:2:3 1st JANUARY 1601 (Nowhere)",
    ],
)
def test_a_cookie_is_deleted(attribute):
    assert sent(jars_with("id=1", "other=2", f"id=gone; {attribute}")) == "other=2"


def test_a_cookie_expires_in_the_jar(monkeypatch):
    jars, later = jars_with("brief=1; Max-Age=60", "long=1; Max-Age=600"), time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    assert sent(jars) == "long=1"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('id="a b\\"c"; Version=1', 'id="a b\\"c"'),
        ('id="a;b"', 'id="a'),
        (" id \t= a=b, c ", "id=a=b, c"),
        ("id=\xa0\xe9\x85", "id=\xa0\xe9\x85"),
        ("id=", "id="),
        ("token", "token"),
        ("=token", "token"),
        ("expires=1", "expires=1"),
        ("=", ""),
        ("; id=1", ""),
        ("id=a\rb", ""),
        ("id=a\0b", ""),
    ],
)
def test_a_pair_goes_back_as_browsers_send_it(line, expected):
    assert sent(jars_with(line)) == expected


@pytest.mark.parametrize(
    ("attribute", "paths"),
    [
        ("", "/docs /docs/ /docs/a"),
        ("Path=/; Path=docs", "/docs /docs/ /docs/a"),
        ("Path=/docs/", "/docs/ /docs/a"),
        ("Path=/docs2", "/docs2"),
        ("Path=/", "/ /docs /docs/ /docs/a /docs2"),
    ],
)
def test_paths(attribute, paths):
    jars, tried = jars_with(f"id=1; {attribute}"), "/ /docs /docs/ /docs/a /docs2".split()
    assert [path for path in tried if sent(jars, f"https://www.shop.test{path}")] == paths.split()


@pytest.mark.parametrize(
    ("host", "domain", "receivers", "others"),
    [
        ("shop.test", "", "shop.test", "www.shop.test"),
        ("www.shop.test", ".Shop.test", "shop.test a.b.shop.test", "myshop.test"),
        ("www.shop.test.", "shop.test.", "shop.test.", "shop.test"),
        ("www.shop.co.uk", "shop.co.uk", "shop.co.uk", "co.uk"),
        ("github.io", "github.io", "github.io", "ann.github.io"),
        ("intranet", "intranet", "intranet", "a.intranet intranet.local"),
        ("[::1]", "", "[::1]", "[::2]"),
    ],
)
def test_domains(host, domain, receivers, others):
    jars = jars_with(f"id=1; Domain={domain}", url=f"https://{host}/")
    tried = f"{receivers} {others}".split()
    assert [name for name in tried if sent(jars, f"https://{name}/")] == receivers.split()


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("shop.test", "other.test"),
        ("myshop.test", "shop.test"),
        ("shop.test", "www.shop.test"),
        ("shop.test", "test"),
        ("shop.com", ".com"),
        ("shop.com.", "com."),
        ("shop.co.uk", "co.uk"),
        ("shop.co.uk.", "co.uk."),
        ("shop.xn--55qx5d.cn", "xn--55qx5d.cn"),
        ("ann.github.io", "github.io"),
        ("ann.s3.amazonaws.com", "amazonaws.com"),
        ("127.0.0.1", "0.0.1"),
    ],
)
def test_another_site_or_a_public_suffix_is_refused(host, domain):
    assert jars_with(f"id=1; Domain={domain}", url=f"https://{host}/").export() == []


def test_a_secure_cookie_needs_https():
    jars = jars_with("id=1; Secure=no", "open=1")
    assert (sent(jars), sent(jars, PAGE.replace("https", "http"))) == ("id=1; open=1", "open=1")


def test_the_order_and_the_bytes_survive_an_export():
    lines = "a=1; Path=/", "b=\xe9; Path=/", "c=1; Max-Age=" + "9" * 400, "a=2; Path=/"
    copy = CookieJars()
    copy.restore(msgspec.json.decode(msgspec.json.encode(jars_with(*lines).export())))
    assert sent(copy) == "c=1; a=2; b=\xe9"


def test_a_login_with_a_bad_attribute_holds(site):
    site["/"] = redirect("/in", Set_Cookie="id=1; Max-Age=; Version=x; Domain=")
    site["/in"] = html()
    assert noxa.scrape(site.url()).ok
    assert site.seen[1].headers.get_all("Cookie") == ["id=1"]
