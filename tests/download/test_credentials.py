from base64 import b64decode, b64encode

import pytest

import noxa
from tests.processes import run_noxa
from tests.servers import html, redirect, reply


def test_headers_and_cookies_go_only_to_the_named_origin(site, make_site):
    other = make_site()
    site["/"] = redirect(other.url())
    other["/"] = redirect(site.url("/back"))
    site["/back"] = html()
    assert noxa.scrape(site.url(), headers={"X-Key": "k"}, cookies="a=1; b=2").ok
    for seen in site.seen:
        assert (seen.headers["X-Key"], seen.headers.get_all("Cookie")) == ("k", ["a=1; b=2"])
    assert "X-Key" not in other.seen[0].headers
    assert "Cookie" not in other.seen[0].headers


def test_a_header_replaces_the_browsers(site):
    site["/"] = html()
    noxa.scrape(site.url(), headers=["user-agent: mine/1.0"])
    assert site.seen[0].headers.get_all("User-Agent") == ["mine/1.0"]


def test_site_cookies_last_for_one_run(site):
    site["/"] = reply(html(links=["/next"]), Set_Cookie="session=new; Path=/")
    site["/next"] = html()
    list(noxa.crawl(site.url(), cookies={"session": "old", "theme": "dark"}))
    noxa.scrape(site.url("/next"))
    first, second = (seen.headers["Cookie"] for seen in site.requests("/next"))
    assert (first, second) == ("session=new; theme=dark", None)


def test_a_login_in_the_url_is_used_and_never_shown(site, tmp_path):
    site.add_tree(3)
    url = site.url().replace("//", "//ann:s3cr%40t@")
    secrets = ["-H", "X-Key: s3cr-header", "--cookie", "id=s3cr-cookie"]
    result = run_noxa("crawl", url, "-f", "json", "-v", "--job", tmp_path, *secrets)
    assert result.returncode == 0
    expected = "Basic " + b64encode(b"ann:s3cr@t").decode()
    assert {seen.headers["Authorization"] for seen in site.seen} == {expected}
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert b"Text of page 2" in stored
    assert "s3cr" not in result.stdout + result.stderr + stored.decode("latin-1")


def test_a_password_with_a_slash_is_not_shown_but_a_path_with_an_at_sign_stays(site):
    site.fallback = html()
    assert noxa.scrape(site.url().replace("//", "//bob:se/cret@")).url == site.url()
    assert noxa.scrape(site.url("/@bob")).url == site.url("/@bob")


@pytest.mark.parametrize("value", ["caf\xe9", "voil\xc3\xa0", "\xff\x85"])
def test_cookies_and_validators_go_back_byte_for_byte(site, tmp_path, value):
    """The test server reads and writes headers as Latin-1."""
    site["/"] = reply(html(links=["/next"]), Set_Cookie=f"id={value}; Path=/", ETag=f'"{value}"')
    site["/next"] = html()
    for _ in range(2):
        list(noxa.crawl(site.url(), job=tmp_path, sync=True, cookies={"own": "1"}))
    assert site.requests("/next")[0].headers.get_all("Cookie") == [f"own=1; id={value}"]
    assert site.requests("/")[1].headers["If-None-Match"] == f'"{value}"'


@pytest.mark.parametrize(
    ("name", "domain", "expected"),
    [
        ("localhost", "localhost", "id=1"),
        ("localhost", ".LocalHost", "id=1"),
        ("127.0.0.1", "127.0.0.1", "id=1"),
        ("app.localhost", "app.localhost", "id=1"),
        ("localhost", "localhost.test", None),
    ],
)
def test_a_cookie_may_name_its_own_host_as_its_domain(make_site, name, domain, expected):
    site = make_site(name=name)
    site["/"] = redirect("/in", set_cookie=f"id=1; Domain={domain}; Path=/")
    site["/in"] = redirect("/out", Set_Cookie=f"id=; Max-Age=0; domain={domain}")
    site["/out"] = html()
    assert noxa.scrape(site.url()).ok
    assert [seen.headers["Cookie"] for seen in site.seen] == [None, expected, None]


def test_a_proxy_login_may_be_given_as_a_header(site):
    site["/"] = html()
    assert noxa.scrape(site.url(), headers={"Proxy-Authorization": "Basic dTpw"}).ok


def test_logins_to_one_host_and_their_cookies_stay_apart(site):
    def account(handler):
        login = b64decode(handler.headers.get("Authorization", "")[6:]).decode().partition(":")[0]
        if handler.path == "/":
            handler.follow(redirect("/account", Set_Cookie=f"user={login}"))
        else:
            handler.follow(reply(html(f"{login or 'nobody'} {handler.headers['Cookie']}")))

    site.fallback = account
    urls = [site.url().replace("//", f"//{login}") for login in ("alice:1@", "bob:2@", "")]
    texts = sorted(page.content.plain_text[7:] for page in noxa.batch(urls, concurrency=1))
    assert texts == ["alice user=alice", "bob user=bob", "nobody user="]
    with pytest.raises(noxa.UsageError, match="one crawl for each login"):
        list(noxa.crawl(urls))


@pytest.mark.parametrize("command", ["scrape", "crawl"])
def test_the_user_is_told_which_origin_went_without_their_cookie(site, make_site, command):
    www = make_site()
    site["/"], www["/"], www["/login"] = redirect(www.url()), redirect("/login"), html("Sign in.")
    assert (
        f"start from a URL on {www.url()}"
        in run_noxa(command, site.url(), "--cookie", "a=1").stderr
    )
    assert "start from" not in run_noxa(command, site.url()).stderr
    assert not any("Cookie" in seen.headers for seen in www.seen)
