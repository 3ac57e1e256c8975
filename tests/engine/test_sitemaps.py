import gzip
import zlib

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import noxa
from noxa.core.source import Source
from noxa.extraction.sitemap import read_sitemap
from tests.servers import html, redirect, reply

NAMESPACE = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
A, B = "https://s.example/a?x=1&y=2", "https://s.example/b"


def urlset(*urls):
    entries = "".join(f"<url><loc>{url.replace('&', '&amp;')}</loc></url>" for url in urls)
    return f'<?xml version="1.0" encoding="UTF-8"?><urlset {NAMESPACE}>{entries}</urlset>'


def index(*urls):
    entries = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in urls)
    return f"<sitemapindex {NAMESPACE}>{entries}</sitemapindex>"


def text(body):
    return reply(body, content_type="text/plain")


def members(*parts, between=b""):
    return between.join(gzip.compress(part.encode(), mtime=0) for part in parts)


def read(body, max_size=10**6):
    data = body.encode() if isinstance(body, str) else body
    file = read_sitemap(Source(data, "https://s.example/map"), max_size)
    batches = map(zlib.decompress, file.batches)
    entries = [entry for batch in batches for entry in msgspec.msgpack.decode(batch)]
    return [entry["url"] for entry in entries], file.error


def paths(site, run):
    return sorted(entry.url.removeprefix(site.origin) for entry in run)


@pytest.mark.parametrize(
    "body",
    [
        urlset(A, B),
        gzip.compress(urlset(A, B).encode(), mtime=0),
        members(urlset(A, B)[:150], "", urlset(A, B)[150:]),
        members(urlset(A), "\n" + urlset(B), between=bytes(5000)) + b"\0\0\x1f junk",
        members(f"{A}\n", B) + b"\n",
        urlset(A, B).encode("utf-16"),
        "\ufeff\n\nWarning: headers already sent<br>" + urlset(A, B) + "<!-- cached -->",
        urlset(A, B).replace("&amp;", "&"),
        urlset(A, B).replace(NAMESPACE, "").replace("<loc>", "<loc>\n  "),
        f"<urlset><url><loc><![CDATA[{A}]]></loc></url><url><loc>/b</loc></url><url/></urlset>",
        urlset(A, B).replace(
            "</url>", "<i:image><i:loc>https://s.example/i</i:loc></i:image></url>"
        ),
        f"<s:urlset xmlns:s='x'><s:url><s:loc>{A}</s:loc></s:url>"
        f"<URL><LOC>{B}</LOC></URL></s:urlset>",
        f"<rss><channel><item><link>{A}</link></item><item><link>{B}</link></item></channel></rss>",
        f"<feed><entry><link href='{A}'/></entry><entry><link href='{B}'/></entry></feed>",
        f"\ufeff{A}\r\n\r\n# note\r\n {B} \r\n",
    ],
)
def test_untidy_sitemaps_give_the_same_urls(body):
    assert read(body) == ([A, B], None)


def test_a_cut_off_sitemap_gives_whole_urls_and_says_so():
    urls, error = read(urlset(A, B + "/long")[:-26])
    assert urls == [A]
    assert "cut off" in error


def test_a_gzip_bomb_is_refused():
    assert "limit" in read(gzip.compress(bytes(2 * 10**6)))[1]
    assert "limit" in read(members(*[" " * 1000] * 1001))[1]
    assert read(members(B, *[" " * 1000] * 9), max_size=9000 + len(B)) == ([B], None)


def test_a_damaged_or_cut_off_gzip_member_is_reported():
    packed = members(f"{A}\n", B + "/long")
    assert read(packed[:-12]) == ([A], "It is cut off, so only its beginning was read.")
    assert read(packed[:-8] + bytes(8)) == ([], "Its gzip data is damaged.")


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "secret").write_text("hidden")
    doctype = f'<!DOCTYPE urlset [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    assert read(f"{doctype}<urlset><url><loc>{B}&e;</loc></url></urlset>")[0] == [f"{B}&e;"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.integers(0, 200), st.integers(0, 30), st.binary(max_size=8))
def test_damage_never_crashes_the_reader(start, length, junk):
    whole = urlset(A, B).encode()
    urls, _ = read(whole[:start] + junk + whole[start + length :])
    assert all(url.startswith(("http://", "https://")) for url in urls)


def test_map_reads_every_sitemap_once_and_reports_the_bad_ones(site):
    site["/"] = html()
    site["/robots.txt"] = reply(f"Sitemap: {site.url('/index')}\nUser-agent: *\nDisallow: /no")
    site["/index"] = index("/index", "/one", "/missing", "/page", "/two.gz", "/list")
    site["/one"] = urlset(site.url("/a"), site.url("/no"), "https://other.example/x")
    site["/two.gz"] = reply(gzip.compress(urlset(site.url("/b"), site.url("/a")).encode()))
    site["/list"] = site.url("/c")
    site["/page"] = html()
    site["/wp-sitemap.xml"] = urlset(site.url("/d"))
    run = noxa.map(site.url())
    assert paths(site, run) == ["/a", "/b", "/c", "/d"]
    assert len(site.requests("/index")) == 1
    notices = " ".join(run.notices)
    assert len(run.notices) == 4
    assert all(words in notices for words in ("/missing", "/page", "of other sites", "disallows"))


def test_map_gives_what_the_sitemap_says_of_each_url(site, make_site):
    details = "<lastmod>2026-05-01</lastmod><priority>0.8</priority><changefreq>Daily</changefreq>"
    site["/"] = html()
    site["/sitemap.xml"] = urlset(site.url("/a")).replace("</url>", f"{details}</url>")
    old = make_site()
    old["/"] = redirect(site.url())
    expected = [noxa.MapEntry(site.url("/a"), "2026-05-01", 0.8, "daily")]
    assert list(noxa.map(old.url())) == list(noxa.map(site.url("/sitemap.xml"))) == expected


@pytest.mark.parametrize(("path", "urls"), [("/sitemap", [B]), ("/empty.xml", [])])
def test_a_named_sitemap_is_read_whatever_its_name_and_sites(site, path, urls):
    site[path] = urlset(*urls)
    run = noxa.map(site.url(path))
    assert [entry.url for entry in run] == urls
    assert (run.named_failures, run.notices) == (0, [])


def test_indexes_nest_five_levels_and_no_more(site):
    site["/sitemap.xml"] = index("/i2")
    for level in range(2, 8):
        site[f"/i{level}"] = index(f"/i{level + 1}", f"/leaf{level}")
        site[f"/leaf{level}"] = urlset(site.url(f"/{level}"))
    run = noxa.map(site.url())
    assert paths(site, run) == ["/2", "/3", "/4", "/5"]
    assert "deeper than 5" in run.notices[0]


@pytest.mark.parametrize("has_sitemap", [True, False])
def test_map_takes_limits_and_globs_with_or_without_a_sitemap(site, has_sitemap):
    urls = site.add_tree(40, fan_out=2)
    site.fallback = html("Every path has a page here.")
    if has_sitemap:
        site["/sitemap_index.xml"] = urlset(*urls)
    run = noxa.map(site.url())
    assert sorted(entry.url for entry in run) == sorted(urls)
    assert not run.notices
    assert len(list(noxa.map(site.url(), max_pages=7))) == 7
    assert paths(site, noxa.map(site.url(), include_paths="/?")) == [f"/{n}" for n in range(1, 10)]


def test_a_sitemap_seeds_a_crawl(site):
    site["/"] = html()
    site["/sitemap.xml"] = urlset(site.url(), site.url("/orphan"), site.url("/logo.png"))
    site["/orphan"] = html(links=["/child"])
    site["/child"] = html()
    assert paths(site, noxa.crawl(site.url(), sitemap=True, depth=0)) == ["/", "/orphan"]
    assert paths(site, noxa.crawl(site.url(), sitemap=True)) == ["/", "/child", "/orphan"]


def test_sitemaps_beside_the_start_path_are_read(site):
    site["/start"] = redirect("/docs/guide/x.html?next=/a/b")
    site["/docs/guide/x.html?next=/a/b"] = html()
    site["/docs/sitemap.xml"] = urlset(site.url("/docs/a"), B)
    site["/sitemap.xml"] = redirect("/docs/sitemap.xml")
    site["/docs/guide/sitemap.xml"] = urlset(site.url("/docs/guide/b"))
    site["/llms.txt"] = text("- [No](/no)")
    run = noxa.map(site.url("/start"))
    assert paths(site, run) == ["/docs/a", "/docs/guide/b"]
    assert run.notices == ["Left out 1 sitemap URLs of other sites."]
    assert not site.requests("/llms.txt")
    assert paths(site, noxa.map(site.url("/docs/guide"))) == ["/docs/a", "/docs/guide/b"]


def test_a_site_that_answers_every_path_with_a_page_has_no_sitemap(site):
    site.fallback = html("[Home](/home)\nhttps://s.example/", head="<script>'<feed >'</script>")
    start = "/a" * 30 + "/x.html"
    run = noxa.map(site.url(start))
    assert (paths(site, run), run.notices) == ([start], [])
    assert len([path for path in site.paths if path.startswith("/a/")]) <= 2 + 2 * 6


@pytest.mark.parametrize(("listed", "notices"), [(B, 1), ("None", 0), ("/blog/a", 0)])
def test_map_follows_links_if_the_sitemap_has_nothing_in_scope(site, listed, notices):
    site["/docs/"] = html(links=["a"])
    site["/docs/a"] = html("Another page.")
    site["/docs/sitemap.xml"] = urlset(listed)
    run = noxa.map(site.url("/docs/"), include_paths="/docs/")
    assert (paths(site, run), len(run.notices)) == (["/docs/", "/docs/a"], notices)


LLMS_TXT = """# Tides

> Tables as an `<rss >` feed. ![Logo](logo.png)

## Docs

- [Start](start.md#top): the first steps
- [Tables](/tables)
- [More](more/llms.txt), or [everything](llms-full.txt)
- [Write](mailto:a@s.example) `[No](/no)`
"""


@pytest.fixture
def llms_site(site):
    site["/docs/"] = html("The manual.", links=["/tables", "/linked"])
    site["/docs/llms.txt"] = text(LLMS_TXT)
    site["/docs/start.md"] = text("# Start\n\nGo [on](next.md).")
    site["/docs/more/llms.txt"] = text(f"# More\n\nBase URL: {site.url('/v2')}\n\n- [Old](old)")
    site["/docs/llms-full.txt"] = text("# Everything\n\nAll of it.")
    for path in ("/tables", "/linked", "/docs/next.md", "/v2/old"):
        site[path] = html(f"The page at {path}.")
    return site


def test_a_crawl_follows_the_links_of_llms_txt(llms_site):
    pages = {
        page.url.removeprefix(llms_site.origin): page
        for page in noxa.crawl(llms_site.url("/docs/llms.txt"))
    }
    docs = ["llms-full.txt", "llms.txt", "more/llms.txt", "next.md", "start.md"]
    assert sorted(pages) == [*(f"/docs/{name}" for name in docs), "/tables", "/v2/old"]
    assert all(page.ok for page in pages.values())
    assert pages["/docs/llms-full.txt"].metadata.title == "Everything"


def test_map_lists_the_links_of_a_named_llms_txt(llms_site):
    expected = ["/docs/llms-full.txt", "/docs/more/llms.txt", "/docs/start.md", "/tables"]
    assert paths(llms_site, noxa.map(llms_site.url("/docs/llms.txt"))) == expected


def test_map_lists_a_found_llms_txt_and_follows_links_too(llms_site):
    run = noxa.map(llms_site.url("/docs/"))
    assert paths(llms_site, run) == ["/docs/", "/docs/start.md", "/linked", "/tables", "/v2/old"]
    assert not run.notices
    for limit in (2, 4):
        assert len(list(noxa.map(llms_site.url("/docs/"), max_pages=limit))) == limit


@pytest.mark.parametrize("body", ["# Site\n\n- [A]({})", "# Site\n\n{}"])
def test_llms_txt_seeds_a_crawl(site, body):
    site["/"] = html()
    site["/llms.txt"] = redirect("/files/1.txt")
    site["/files/1.txt"] = text(body.format(site.url("/orphan").replace("http:", "https:")))
    site["/orphan"] = html("Nothing links here.")
    assert paths(site, noxa.crawl(site.url(), sitemap=True)) == ["/", "/orphan"]
