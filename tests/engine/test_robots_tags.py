import pytest

import noxa
from tests.engine.helpers import by_path, given
from tests.servers import html, reply


def in_meta(value, text, links=(), **headers):
    return reply(html(text, links, head=f'<meta name="ROBOTS" content="{value}">'), **headers)


def in_header(value, text, links=(), **headers):
    return reply(html(text, links), X_Robots_Tag=value, **headers)


@pytest.mark.parametrize("tagged", [in_meta, in_header])
@pytest.mark.parametrize(
    ("value", "outcome", "is_followed"),
    [
        ("noindex", "disallowed", True),
        ("NoIndex, NoFollow", "disallowed", False),
        ("none", "disallowed", False),
        ("nofollow", "ok", False),
        ("otherbot: noindex, nofollow", "ok", True),
    ],
)
def test_a_found_page_is_obeyed(site, tagged, value, outcome, is_followed):
    site["/"], site["/beyond"] = html("Home.", ["/tagged"]), html("Beyond.")
    site["/tagged"] = tagged(value, "Tagged.", ["/beyond"])
    pages = by_path(site, noxa.crawl(site.url()))
    assert (pages["/tagged"].outcome, "/beyond" in pages) == (outcome, is_followed)
    assert bool(pages["/tagged"].content.markdown) == (outcome == "ok")
    assert len(given(by_path(site, noxa.crawl(site.url(), ignore_robots=True)))) == 3
    assert noxa.scrape(site.url("/tagged")).ok


@pytest.mark.parametrize("tagged", [in_meta, in_header])
def test_a_site_whose_start_says_noindex_is_crawled_and_synced_whole(site, tagged, tmp_path):
    site["/"] = tagged("none", "Home.", ["/a"], ETag='"1"')
    site["/a"], site["/b"] = tagged("none", "A.", ["/b"]), tagged("none", "B.")
    assert given(by_path(site, noxa.crawl(site.url(), job=tmp_path))) == {"/", "/a", "/b"}
    site["/"], site["/b"] = reply(status=304), tagged("none", "B, edited.")
    assert given(by_path(site, noxa.crawl(site.url(), job=tmp_path, sync=True))) == {"/b"}


def test_a_noindex_copy_does_not_stand_for_its_page(site):
    site["/"] = html("Home.", ["/a", "/a?x=1"])
    site["/a"], site["/a?x=1"] = in_meta("noindex", "A."), html("A.")
    assert given(by_path(site, noxa.crawl(site.url()))) == {"/", "/a?x=1"}
