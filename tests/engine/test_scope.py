import pytest

import noxa
from noxa.core.options import Options
from noxa.frontier.scope import Scope
from tests.engine.helpers import by_path, given, serve
from tests.servers import html, redirect, reply

MENU = ["/", "/docs/", "/docs/intro", "/docs/guide/", "/docs/guide/a", "/docs/guidelines", "/docs2"]
DOCS = set(MENU[1:-1])


@pytest.mark.parametrize(
    ("start", "wanted"),
    [
        ("/docs/guide/", {"/docs/guide/", "/docs/guide/a"}),
        ("/docs/guide/a", {"/docs/guide/", "/docs/guide/a"}),
        ("/docs/guide", {"/docs/guide", "/docs/guide/a"}),
        ("/docs/intro", DOCS),
        ("/docs", {"/docs", *DOCS}),
        ("/", set(MENU)),
    ],
)
def test_the_scope_path_is_the_folder_that_the_start_leads_to(site, start, wanted):
    site["/docs/guide"] = redirect("/docs/guide/")
    serve(site, lambda path: html(path, MENU))
    assert set(by_path(site, noxa.crawl(site.url(start), scope="path"))) == wanted


def test_a_redirect_out_of_the_folder_is_disallowed(site):
    site["/docs/"], site["/docs/old"] = html(links=["old"]), redirect("/blog/")
    site["/blog/"] = html("Blog.")
    pages = by_path(site, noxa.crawl(site.url("/docs/"), scope="path"))
    assert pages["/docs/old"].outcome == "disallowed"


def test_links_into_the_folder_of_a_slower_start_are_followed(site):
    site["/a/"], site["/b/"] = html("A.", ["/b/deep", "/c/"]), reply(html("B."), wait=0.3)
    site["/b/deep"] = html("Deep.")
    run = noxa.crawl([site.url("/a/"), site.url("/b/")], scope="path")
    assert given(by_path(site, run)) == {"/a/", "/b/", "/b/deep"}
    assert "; 1 link left for scope" in run.stop_reason


def test_the_summary_counts_distinct_links_that_were_left(site):
    site["/docs/"] = html("Start.", ["a", "b", "/x", "/y", "/logo.png", "https://other.test/"])
    site["/docs/a"] = html("A.", ["b", "c", "d", "/x"])
    site["/docs/b"] = html("B.", ["a", "d", "e", "/docs/"])
    run = noxa.crawl(site.url("/docs/"), scope="path", depth=1)
    assert len(list(run)) == 3
    assert run.stop_reason == (
        "no pages left within depth 1; 3 links left for depth (`depth` all gets them); "
        "2 links left for scope (`scope` origin gets them)"
    )


def test_other_versions_and_languages_in_the_folder_are_left(site):
    pages = ["intro", "api", "v2/tokens", "releases/", "1.1/"]
    head = '<link rel=alternate hreflang=fr href="/docs/fr/intro"><link rel=alternate hreflang=en '
    links = [f"/docs/{name}" for name in [*pages, "1.0/intro", "next/intro", "fr/intro"]]
    serve(site, lambda path: html(path, links, head=f'{head}href="{path}">'))
    run = noxa.crawl(site.url("/docs/intro"), scope="path")
    assert set(by_path(site, run)) == {f"/docs/{name}" for name in pages}
    assert "/docs/1.0/* (1)" in run.notices[0]
    assert len(list(noxa.crawl(site.url("/docs/intro")))) == len(links)


def test_the_version_that_the_start_page_is_about_stays(site):
    links = ["/docs/faq", "/docs/v2/intro", "/docs/v2/api", "/docs/v2/faq"]
    serve(site, lambda path: html(path, links))
    run = noxa.crawl(site.url("/docs/faq"), scope="path")
    assert set(by_path(site, run)) == set(links)


def test_a_job_keeps_its_folder_through_a_redirect_to_sign_in(site, tmp_path):
    serve(site, lambda path: html(path, MENU))
    options = {"scope": "path", "job": tmp_path, "sync": True}
    assert len(list(noxa.crawl(site.url("/docs/guide/"), **options))) == 2
    site["/docs/guide/"] = redirect("/login")
    list(noxa.crawl(site.url("/docs/guide/"), **options))
    assert not site.requests("/docs/intro")
    with pytest.raises(noxa.UsageError, match="scope"):
        list(noxa.crawl(site.url("/docs/guide/"), job=tmp_path))


def test_the_scope_domain_takes_in_subdomains_and_their_sitemap_entries(site):
    def at(host, path="/"):
        return f"http://{host}.localhost:{site.port}{path}"

    links = [at("docs.shop"), at("shop"), at("notshop")]
    site["/sitemap.xml"] = reply(at("blog.shop", "/post"), content_type="text/plain")
    site["/"] = site["/post"] = lambda h: h.follow(html(h.headers["Host"], links))
    run = noxa.crawl(at("www.shop"), scope="domain", sitemap=True)
    assert {page.url for page in run if page.ok} == {
        *(at("www.shop"), at("docs.shop"), at("shop"), at("blog.shop", "/post"))
    }
    assert [e.url for e in noxa.map(at("www.shop"), scope="domain")] == [at("blog.shop", "/post")]
    run = noxa.crawl(at("www.shop"))
    assert len(list(run)) == 1
    assert "2 links left for scope (`scope` domain" in run.stop_reason


@pytest.mark.parametrize(
    ("start", "link", "is_inside"),
    [
        ("https://www.shop.co.uk/", "http://a.b.shop.co.uk/", True),
        ("https://www.shop.co.uk/", "https://other.co.uk/", False),
        ("https://ann.github.io/", "https://bob.github.io/", False),
        ("https://shop.com/", "https://shop.com.evil.com/", False),
        ("https://shop.com/", "https://a.shop.com:8443/", False),
        ("http://10.1.0.1/", "http://10.2.0.1/", False),
    ],
)
def test_a_domain_ends_at_the_public_suffix(start, link, is_inside):
    scope = Scope([start], Options(scope="domain"))
    assert scope.contains(link) == bool(scope.split_links([link], start)[0]) == is_inside


def test_a_map_keeps_to_the_folder(site):
    site["/sitemap.xml"] = reply("\n".join(map(site.url, MENU)), content_type="text/plain")
    serve(site, html)
    assert {e.url for e in noxa.map(site.url("/docs/intro"), scope="path")} == set(
        map(site.url, DOCS)
    )


def test_an_llms_txt_adds_only_the_pages_that_links_did_not_reach(site):
    site["/"], site["/a"] = html("Home.", ["/a"]), html("A.")
    site["/llms.txt"] = reply("# Site\n\n- [A](/a.md)\n- [B](/b.md)\n", content_type="text/plain")
    site["/b.md"] = reply("# B", content_type="text/markdown")
    assert set(by_path(site, noxa.crawl(site.url(), sitemap=True))) == {"/", "/a", "/b.md"}


def test_a_map_says_why_it_followed_links(site):
    serve(site, html)
    for reason in ("no sitemap could be read", "the site's lists are partial"):
        run = noxa.map(site.url("/docs/"), scope="path")
        assert [entry.url for entry in run] == [site.url("/docs/")]
        assert run.stop_reason == f"{reason}, so links were followed"
        site["/sitemap.xml"] = reply(site.url("/blog/"), content_type="text/plain")
