import random
import secrets

import pytest

import noxa
from tests.engine.helpers import by_path, canonical, given
from tests.servers import html, redirect, reply

LONG = " ".join(f"Sentence {number} of the long article about tides." for number in range(12))


def test_an_index_file_is_a_duplicate_that_names_its_folder(site):
    site["/"] = html("Home.", ["/a/index.html", "/a/", "/index.html"])
    site["/index.html"] = site.routes["/"]
    site["/a/index.html"] = html("About.")
    site["/a/"] = reply(html("About."), wait=0.2)
    run = noxa.crawl(site.url())
    pages = by_path(site, run)
    assert given(pages) == {"/", "/a/"}
    copy = pages["/a/index.html"]
    assert (copy.outcome, copy.duplicate_of) == ("duplicate", site.url("/a/"))
    assert site.url("/a/") in copy.error
    assert not copy.content.markdown
    assert (run.progress.duplicates, run.progress.failed) == (2, 0)
    assert len(site.paths) == 4


@pytest.mark.parametrize("seed", range(6))
def test_the_plainest_url_is_given_in_any_order_of_links_and_replies(site, seed):
    draw = random.Random(seed)
    copies = ["/p", "/p/", "/p.html", "/p?ref=nav", "/p?ref=nav&x=1", "/p/index.html", "/print/p"]
    site["/"] = html("Home.", draw.sample(copies, len(copies)))
    for path in copies:
        site[path] = reply(html("One page."), wait=draw.random() / 10)
    pages = by_path(site, noxa.crawl(site.url(), concurrency=draw.choice([1, 8])))
    assert given(pages) == {"/", "/p"}
    assert {pages[path].duplicate_of for path in copies[1:]} == {site.url("/p")}
    assert sorted(site.paths) == sorted(["/", *copies])


@pytest.mark.parametrize("slow", ["/p", "/articles/p?id=1"])
def test_the_canonical_url_beats_the_plainest(site, slow):
    site["/"] = html("Home.", ["/p", "/articles/p?id=1"])
    for path in ("/p", "/articles/p?id=1"):
        page = html("One page.", head=canonical("/articles/p?id=1"))
        site[path] = reply(page, wait=0.2 * (path == slow))
    pages = by_path(site, noxa.crawl(site.url()))
    assert given(pages) == {"/", "/articles/p?id=1"}
    assert pages["/p"].metadata.canonical_url == site.url("/articles/p?id=1")


def test_an_unlinked_canonical_url_is_given_if_it_has_the_same_content(site):
    site["/"] = html("Home.", ["/sale/boat", "/new/boat"])
    for path in ("/sale/boat", "/new/boat", "/products/boat"):
        site[path] = html("A boat.", head=canonical("/products/boat"))
    assert given(by_path(site, noxa.crawl(site.url(), depth=1))) == {"/", "/products/boat"}
    assert len(site.requests("/products/boat")) == 1


@pytest.mark.parametrize("target", ["/", "/unlinked", "/missing", "/moved", "https://other.test/"])
def test_a_wrong_canonical_url_costs_no_page_and_few_requests(site, target):
    paths = [f"/{number}" for number in range(40)]
    site["/"] = html("Home.", paths)
    site["/unlinked"], site["/moved"] = html("Something else."), redirect("/")
    for path in paths:
        site[path] = html(f"Page {path}.", head=canonical(target))
    pages = by_path(site, noxa.crawl(site.url()))
    assert given(pages) == set(pages) == {"/", *paths}
    assert len(site.paths) <= len(pages) + 3


def test_pages_that_call_each_other_canonical_give_one(site):
    site["/"] = html("Home.", ["/a", "/bb"])
    site["/a"], site["/bb"] = html(head=canonical("/bb")), html(head=canonical("/a"))
    assert given(by_path(site, noxa.crawl(site.url()))) == {"/", "/a"}


def test_a_page_under_another_name_is_a_copy_of_its_canonical_url(site):
    site["/"] = html("Home.", ["/furnace", "/boiler"])
    body = f'<main><p>{LONG} See <a href="/furnace">this</a>.</p></main>'
    site["/boiler"] = f"<title>Boiler</title>{body}"
    site["/furnace"] = f"<title>Boiler, from Furnace</title>{canonical('/boiler')}{body}"
    assert given(by_path(site, noxa.crawl(site.url()))) == {"/", "/boiler"}


@pytest.mark.parametrize(
    "make",
    [
        lambda name: html(LONG, title=name),
        lambda name: html(f'{LONG} <img src="/photo?id={name}" alt="" width=800 height=600>'),
        lambda name: html(f'Get it <a href="/files/{name}.zip">here</a>.', head=canonical("/")),
        lambda name: html(f"{LONG} It costs {len(name)} euros.", head=canonical("/p?id=a")),
    ],
)
def test_any_difference_in_content_keeps_a_page(site, make):
    site["/"] = html("Home.", ["/p?id=a", "/p?id=bb"])
    site["/p?id=a"], site["/p?id=bb"] = make("a"), make("bb")
    assert given(by_path(site, noxa.crawl(site.url()))) == {"/", "/p?id=a", "/p?id=bb"}


def test_a_list_in_another_order_is_a_copy(site):
    def listing(names):
        return html("".join(f"<p>{name}</p>" for name in names), ["/?sort=down"])

    site["/"], site["/?sort=down"] = listing("abc"), listing("cba")
    assert given(by_path(site, noxa.crawl(site.url()))) == {"/"}


def test_the_links_of_a_copy_are_followed(site):
    site["/"] = site["/mirror/"] = html("Home.", ["/mirror/", "extra"])
    site["/extra"], site["/mirror/extra"] = html("One."), html("Another.")
    assert given(by_path(site, noxa.crawl(site.url()))) == {"/", "/extra", "/mirror/extra"}


def test_copies_can_be_kept_and_a_batch_keeps_them(site):
    site["/"] = site["/index.html"] = html("Home.", ["/index.html"])
    assert len(given(by_path(site, noxa.crawl(site.url(), keep_duplicates=True)))) == 2
    assert all(page.ok for page in noxa.batch([site.url(), site.url("/index.html")]))


def test_a_start_url_that_is_a_copy_is_no_failure(site):
    site["/"] = site["/index.html"] = html("Home.")
    run = noxa.crawl([site.url("/index.html"), site.url()])
    assert given(by_path(site, run)) == {"/"}
    assert not run.named_failures


@pytest.mark.parametrize("limit", [2, 3, 5])
def test_the_page_limit_stays_exact(site, limit):
    site["/"] = html("Home.", [f"/{number}?from=home" for number in range(9)])
    site.fallback = lambda h: h.follow(html(h.path[:2], head=canonical(h.path[:2])))
    assert len(list(noxa.crawl(site.url(), max_pages=limit))) == limit


def serve_with_ids(site, parameter):
    paths = ["/", *(f"/page-{number}" for number in range(30))]

    def respond(handler):
        path, ending = handler.path.partition(parameter)[0], parameter + secrets.token_hex()
        handler.follow(html(f"The text of {path}.", [other + ending for other in paths]))

    site.fallback = respond
    site["/robots.txt"] = reply(status=404)
    return set(paths)


@pytest.mark.parametrize("parameter", ["?sid=", "?PHPSESSID=", ";jsessionid=", "?visit="])
def test_session_ids_give_each_page_once_under_its_plain_url(site, parameter):
    paths = serve_with_ids(site, parameter)
    assert given(by_path(site, noxa.crawl(site.url(), depth="all"))) == paths
    assert len(site.paths) < 3 * len(paths)


def test_a_random_value_that_chooses_the_page_stays(site):
    paths = [f"/view?item=a1{secrets.token_hex(8)}" for _ in range(30)]
    site["/"] = html("Home.", paths)
    site.fallback = lambda handler: handler.follow(html(f"The text of {handler.path}."))
    pages = by_path(site, noxa.crawl(site.url()))
    assert given(pages) == set(pages) == {"/", *paths}


def test_a_session_id_that_the_user_gave_is_sent_on(site):
    site["/?PHPSESSID=abc"] = html("Home.", ["/inner?PHPSESSID=abc"])
    site["/inner?PHPSESSID=abc"] = html("Inner.")
    assert len(given(by_path(site, noxa.crawl(site.url("/?PHPSESSID=abc"))))) == 2


def changes(site, job, **options):
    run = noxa.crawl(site.url(), job=job, sync=True, depth="all", **options)
    return {(page.change, page.metadata.url.removeprefix(site.origin)) for page in run}


def test_a_job_keeps_its_choice_and_replays_its_duplicates(site, tmp_path):
    site["/"] = html("Home.", ["/a/index.html"])
    site["/a/index.html"] = site["/a/"] = site["/b"] = html("About.")
    assert changes(site, tmp_path) == {("added", "/"), ("added", "/a/index.html")}
    site["/"] = html("Home.", ["/a/", "/b", "/a/index.html"])
    assert changes(site, tmp_path) == set()
    site["/a/index.html"] = site["/a/"] = site["/b"] = html("About us.")
    assert changes(site, tmp_path) == {("changed", "/a/index.html")}

    first = by_path(site, noxa.crawl(site.url(), job=tmp_path / "other"))
    requests = len(site.seen)
    assert by_path(site, noxa.crawl(site.url(), job=tmp_path / "other")) == first
    assert (len(first), len(given(first)), len(site.seen)) == (4, 2, requests)


@pytest.mark.parametrize("status", [304, 500])
def test_a_copy_does_not_replace_a_stored_page_that_is_not_read_anew(site, tmp_path, status):
    site["/"] = html("Home.", ["/a", "/a?x=1"])
    site["/a"] = site["/a?x=1"] = reply(html("About."), ETag='"1"')
    changes(site, tmp_path)
    site["/a"] = reply(status=status)
    assert changes(site, tmp_path) == set()


def test_a_copy_takes_the_place_of_a_page_that_is_gone(site, tmp_path):
    site["/"] = html("Home.", ["/a", "/a?x=1", "/a?x=1&y=2"])
    site["/a"] = site["/a?x=1"] = site["/a?x=1&y=2"] = html("About.")
    changes(site, tmp_path)
    site["/a"] = reply(status=404)
    assert changes(site, tmp_path) == {("removed", "/a"), ("added", "/a?x=1")}


def test_new_session_ids_are_no_change(site, tmp_path):
    paths = serve_with_ids(site, "?sid=")
    assert changes(site, tmp_path) == {("added", path) for path in paths}
    site.seen.clear()
    assert changes(site, tmp_path) == set()
    assert sorted(site.paths) == sorted(paths)


def test_a_map_lists_a_page_once_but_every_shell_for_scripts(site):
    site["/"] = site["/index.html"] = html("Home.", ["/index.html", "/app/a", "/app/b"])
    site["/app/a"] = site["/app/b"] = "<div id=root></div><script src=app.js></script>"
    run = noxa.map(site.url())
    assert {entry.url for entry in run} == set(map(site.url, ["/", "/app/a", "/app/b"]))
    assert "keep_duplicates" in run.notices[0]


@pytest.mark.parametrize("seed", range(8))
def test_each_content_is_given_once_whatever_the_canonicals_and_redirects(site, seed, tmp_path):
    draw = random.Random(seed)
    forms = ["/{}", "/{}/", "/{}/index.html", "/{}?ref=a", "/{}?sid=1", "/print/{}"]
    paths = [form.format(number) for number in range(12) for form in forms]
    linked, texts = draw.sample(paths, 45), {}
    site["/"] = html("Home.", linked)
    for path in paths:
        head = canonical(draw.choice(paths)) if draw.random() < 0.6 else ""
        if path.endswith(("/", "html")) and draw.random() < 0.3:
            site[path] = redirect(f"/{path.split('/')[1]}")
        else:
            texts[path] = f"Text {draw.randrange(25)}."
            site[path] = reply(html(texts[path], head=head), wait=draw.choice([0, 0, 0.03]))
    options = {"job": tmp_path, "concurrency": draw.choice([1, 8])}
    list(noxa.crawl(site.url(), max_pages=draw.randrange(2, 40), **options))
    pages = list(noxa.crawl(site.url(), **options))
    originals = {page.metadata.url: page.content.plain_text for page in pages if page.ok}
    assert len(set(originals.values())) == sum(page.ok for page in pages)
    assert {f"Title\n\n{texts[path]}" for path in linked if path in texts} <= {*originals.values()}
    for page in pages[1:]:
        text = texts[page.metadata.url.removeprefix(site.origin)]
        assert originals[page.duplicate_of or page.metadata.url].endswith(text)
    assert list(noxa.crawl(site.url(), sync=True, **options)) == []
