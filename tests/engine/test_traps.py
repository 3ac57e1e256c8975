import itertools
import random
import re
from datetime import date, datetime, timedelta

import pytest

import noxa
from tests.engine.helpers import by_path, given, serve
from tests.servers import html, redirect, reply

WORDS = "tide boat rope sail mast deck keel hull port wave wind knot buoy reef dock crew".split()
NOINDEX = '<meta name="robots" content="noindex,follow">'


def crawl(site, start="/", **options):
    run = noxa.crawl(site.url(start), depth="all", max_pages=3000, **options)
    pages = by_path(site, run)
    assert run.stop_reason == "no pages left"
    return pages, " ".join(run.notices)


def number_in(path):
    return int(re.findall(r"-?\d+", path)[-1])


def days(path):
    day = date.fromisoformat(re.sub("[/]", "-", path[-10:]))
    form = "%Y/%m/%d" if "?" not in path else "%Y-%m-%d"
    links = [path[:-10] + (day + timedelta(step)).strftime(form) for step in (-1, 1, 7, 31)]
    return html(f"Nothing is planned for {day:%A, %d %B %Y}.", links, f"{day}")


def months(path):
    number = number_in(path)
    name = date(number // 12, number % 12 + 1, 1).strftime("%B %Y")
    links = [f"/c?m={number - 1}", f"/c?m={number + 1}", f"/login?next=c{number}"]
    return html(f"{name} is free. Generated at {datetime.now()}", links, name)


def facets(path):
    chosen = set(re.findall(r"(\w+)=1", path))
    links = ["/shop?" + "&".join(f"{w}=1" for w in sorted(chosen | {word})) for word in WORDS]
    items = random.Random(path).sample(WORDS, 3)
    return html("".join(f"<p>Blue {item}</p>" for item in items), links)


@pytest.mark.parametrize(
    ("start", "make", "pattern"),
    [
        ("/cal?date=2025-06-01", days, "/cal?date=*"),
        ("/events/2025/06/01", days, "/events/*/*/*"),
        ("/c?m=24300", lambda path: months(path) if "m=" in path else html("Sign in."), "/c?*"),
        ("/shop?", facets, "/shop?*"),
        ("/list?page=1", lambda p: html("No more.", [f"?page={number_in(p) + 1}"]), "copies of"),
        ("/page/1", lambda p: html(f"Page {number_in(p)}.", [number_in(p) + 1]), "/page/*"),
        ("/x/", lambda path: html("The same.", ["a/", "b/", "c/", "d/", "e/"]), "copies of"),
        ("/x/", lambda path: html(f"You are at {path}.", ["more/"]), "/x/*"),
        ("/x/", lambda path: html(f"You are at {path}.", ["a/", "b/"]), "/x/*"),
    ],
)
def test_a_trap_ends_and_is_reported_with_its_count(site, start, make, pattern):
    site["/"] = html("Home.", [start, "/about"])
    site["/about"] = html("About.")
    serve(site, make)
    pages, notices = crawl(site)
    assert pages["/about"].ok
    assert len(site.paths) < 500
    assert re.search(rf"{re.escape(pattern)}[^,]* \(\d", notices)


def test_a_map_of_a_calendar_ends(site):
    site["/"] = html("Home.", ["/cal?date=2025-06-01"])
    serve(site, days)
    site["/cal?date=2025-06-08"] = html("Open day.")
    run = noxa.map(site.url())
    assert [entry.url for entry in run] == [site.url(), site.url("/cal?date=2025-06-08")]
    assert "/cal?date=*" in run.notices[0]


def test_a_trap_can_be_followed_even_after_its_job_has_ended(site, tmp_path):
    site["/"] = html("Home.", ["/cal?date=2025-06-01"])
    serve(site, days)
    assert len(crawl(site, job=tmp_path)[0]) < 100
    options = {"depth": "all", "job": tmp_path, "follow_traps": True, "max_pages": 200}
    assert len(list(noxa.crawl(site.url(), **options))) == 200


@pytest.mark.parametrize("head", ["", NOINDEX])
@pytest.mark.parametrize(
    ("listing", "item"),
    [("/list?page={}", "/item?id={}"), ("/page/{}", "/p{}"), ("/?v=list&n={}", "/?v=item&n={}")],
)
def test_pagination_survives_with_links_alone(site, listing, item, head):
    site["/"] = html("Home.", [listing.format(0)])
    for number in range(80):
        links = [item.format(number), listing.format(min(number + 1, 79))]
        site[listing.format(number)] = html("Our products.", links, head=head)
        site[item.format(number)] = html(f"Item {number}.")
    pages, notices = crawl(site)
    assert given(pages) >= {item.format(number) for number in range(80)}
    assert not notices


@pytest.mark.parametrize(
    ("url", "text"),
    [
        ("/list?page={}", lambda n: " ".join(random.Random(n).choices(WORDS, k=40))),
        ("/list?page={}", lambda n: f"Orders {n * 50 + 100} to {n * 50 + 149}."),
        ("/page/{}", lambda n: f"Part {n}. {' '.join(WORDS * 3)}"),
        ("/item?shop=1&id={}", lambda n: f"Item {n + 1950}."),
        ("/item/{}", lambda n: f"Item {n}."),
        ("/rates?day={}", lambda n: f"One euro is 1.{n:04} dollars."),
    ],
)
def test_a_chain_of_real_pages_survives(site, url, text):
    site["/"] = html("Home.", [url.format(0)])
    for number in range(120):
        site[url.format(number)] = html(text(number), [url.format(min(number + 1, 119))])
    assert len(given(crawl(site)[0])) == 121


def test_a_catalogue_survives_its_facets(site):
    items = [f"/shop?cat={number % 7}&id={number}" for number in range(600)]
    site["/"] = html("Home.", ["/shop?", *items])
    serve(site, lambda path: html(f"Article {number_in(path)}.") if "id=" in path else facets(path))
    pages, notices = crawl(site)
    assert given(pages) >= set(items)
    assert "/shop?*" in notices


def test_variants_that_only_ever_repeat_a_page_are_mostly_left(site):
    paths = [f"/{number}" for number in range(150)]
    site["/"] = html("Home.", [*paths, "/late"])
    site["/late"] = html("Late.", ["/only?print=1"])
    serve(site, lambda path: html(path.partition("?")[0], ["?print=1"]))
    pages, notices = crawl(site)
    assert given(pages) >= {*paths, "/only?print=1"}
    assert len(site.paths) < 220
    assert "*?print=*" in notices


def test_links_that_act_on_a_page_or_give_its_source_are_left(site):
    left = ["/w?title=A&action=edit", "/w?title=A&oldid=7", "/_sources/a.rst.txt", "/a.md"]
    kept = ["/w?action=about", "/w?view=history", "/b.md", "/manual?rev=3"]
    marked = '<a rel=nofollow href="?add=1">x</a><a rel=nofollow href="?page=2">y</a>'
    site["/"] = html("Home.", ["/a.html"])
    site["/a.html"] = html(f'{marked}<a rel=nofollow href="/other?x=1">z</a>', left + kept)
    serve(site, html)
    pages, notices = crawl(site)
    assert set(pages) == {"/", "/a.html", "/a.html?page=2", "/other?x=1", *kept}
    assert notices.count("(1)") == 5
    assert len(crawl(site, follow_traps=True)[0]) == len(pages) + 5


def test_a_sitemap_overrules_a_pattern(site):
    site["/"] = html("Home.", ["/museum?action=history"])
    site["/sitemap.xml"] = reply(site.url("/museum?action=history"), content_type="text/plain")
    serve(site, html)
    assert "/museum?action=history" in crawl(site, sitemap=True)[0]


@pytest.mark.parametrize(
    ("link", "label"),
    [
        *itertools.product(["/logout", "/users/sign_out", "/u.php?action=logout&n=1"], ["x"]),
        ("/w?title=Special:UserLogout", "x"),
        ("/session/end", "Sign out"),
        ("/bye", "Abmelden"),
        ("/door", "x"),
    ],
)
def test_a_crawl_with_credentials_does_not_log_out(site, link, label):
    site["/"] = html(f'<a href="{link}">{label}</a>', ["/how-to-logout-safely", "/inner"])
    site["/inner"] = html("Inner.", [link])
    site["/door"] = redirect("/account/logout")
    serve(site, html)
    ending = "/account/logout" if link == "/door" else link
    pages, notices = crawl(site, cookies={"login": "1"})
    assert given(pages) == {"/", "/inner", "/how-to-logout-safely"}
    assert not site.requests(ending)
    assert "would end your login" in (notices or pages[link].error)
    crawl(site)
    assert site.requests(ending)
