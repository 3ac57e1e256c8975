import threading

import noxa
from tests.servers import html, redirect


def test_every_input_gets_exactly_one_result(site):
    site["/page"] = html()
    site["/a"] = site["/b"] = redirect("/page")
    urls = [site.url(path) for path in ("/a", "/b", "/page", "/page", "/page#x", "/gone")]
    urls += ["https://not a url", "http://", "ftp://localhost/"]
    run = noxa.batch(urls)
    pages = list(run)
    assert sorted(page.url for page in pages) == sorted(urls)
    assert sum(page.ok for page in pages) == 5
    assert (run.progress.done, run.progress.failed, run.named_failures) == (9, 4, 4)


def test_an_empty_batch_ends():
    assert list(noxa.batch([])) == []


def test_a_slow_host_holds_up_no_other(make_site):
    slow, quick, released = make_site(), make_site("127.0.0.2"), threading.Event()
    slow.fallback = lambda handler: (released.wait(30), handler.follow(html()))
    quick_urls = quick.add_tree(50)
    with noxa.batch([*(slow.url(f"/{number}") for number in range(3000)), *quick_urls]) as run:
        assert {next(run).url for _ in quick_urls} == quick_urls
    released.set()


def test_a_huge_batch_starts_before_it_is_all_queued(site):
    site.fallback = html()
    with noxa.batch(site.url(f"/{number}") for number in range(100_000)) as run:
        assert next(run).ok
    assert len(site.seen) < 500
