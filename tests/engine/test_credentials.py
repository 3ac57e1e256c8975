from base64 import b64encode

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
