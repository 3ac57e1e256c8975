"""What counts as a change, and giving the changes again."""

import json
import random

import pytest

import noxa
from tests.servers import html, reply


def product(price=10, modified="2026-05-01T10:00:07Z", **more):
    data = {"@type": "Product", "dateModified": modified, "offers": {"price": price}, **more}
    return html(head=f'<script type="application/ld+json">{json.dumps(data)}</script>')


def code(text):
    return html(f"Run:</p><pre><code>{text}</code></pre><p>")


CHANGES = {
    "indentation": (code("if a:\n    b()\n    c()"), code("if a:\n    b()\nc()")),
    "line breaks in code": (code("a\nb"), code("a b")),
    "a time in code": (code("2026-05-01 10:00:07"), code("2026-05-01 10:00:08")),
    "title": ("<title>Old</title><p>Text.</p>", "<title>New</title><p>Text.</p>"),
    "price": (product(10), product(12)),
    "start of an event": tuple(product(startDate=f"2026-06-0{n}T20:00:00Z") for n in (1, 2)),
    "deadline": tuple(html(f"Apply by 2026-06-0{n} 18:00:00.") for n in (1, 2)),
    "checksum": tuple(html(f"SHA-256: {digit * 64}") for digit in "ab"),
    "link": tuple(html(f'See <a href="/x.png?v={n}">this</a>.') for n in (1, 2)),
}
NO_CHANGES = {
    "dateModified": (product(), product(modified="2026-05-02T11:00:00Z")),
    "nonce in data": (product(nonce="a1b2"), product(nonce="c3d4")),
    "clock": tuple(html(f"Text. 2026-05-01T10:00:0{n}.123Z") for n in (0, 1)),
    "build date": tuple(html(f"Text. Last updated on May {n}, 2026.") for n in (1, 2)),
    "render time": tuple(html(f"Text. Generated in 0.0{n} seconds.") for n in (1, 2)),
    "age": (html("Posted 2 minutes ago."), html("Posted 3 hours ago.")),
    "request id": tuple(html(f"Text. Request ID: 8f3a{n}c") for n in (1, 2)),
    "nonce in a link": tuple(html(f'<a href="/x.zip?_wpnonce={n}f">Get</a> it.') for n in (1, 2)),
    "cache buster": tuple(html(f'Text. <a href="/a.png?v=177000000{n}">A</a>') for n in (1, 2)),
}


@pytest.mark.parametrize("name", CHANGES | NO_CHANGES)
def test_what_is_a_change(site, tmp_path, name):
    for site["/"] in (CHANGES | NO_CHANGES)[name]:
        pages = list(noxa.crawl(site.url(), job=tmp_path, sync=True, format="chunks"))
    assert [page.change for page in pages] == (["changed"] if name in CHANGES else [])


def load(index, pages):
    for page in pages:
        index |= {chunk.id: chunk for chunk in page.content.chunks}
        for name in page.content.deleted_chunk_ids or ():
            index.pop(name, None)
    return index


@pytest.mark.parametrize("seed", [1, 2])
def test_since_brings_any_loader_up_to_date(site, tmp_path, seed):
    """Whichever sync it last had whole, and whatever it took of the later ones."""
    draw, paths = random.Random(seed), [f"/{letter}" for letter in "abcdef"]
    site["/"] = html("Home.", paths)
    options = {"job": tmp_path, "format": "chunks"}
    indexes, syncs = [{}], []
    for number in range(1, 7):
        for path in draw.sample(paths, 3):
            parts = "".join(f"<h2>Part {n}</h2><p>{path}{draw.randrange(2)}</p>" for n in "12")
            page = (
                f"<title>T{draw.randrange(2)}</title><main><p>All about {path}.</p>{parts}</main>"
            )
            site[path] = reply(status=404) if draw.random() < 0.3 else page
        run = noxa.crawl(site.url(), sync=True, accept_replaced=True, **options)
        syncs.append(list(run))
        indexes.append(load(dict(indexes[-1]), syncs[-1]))
        assert run.sync.number == number
    fresh = load({}, (page for page in noxa.crawl(site.url(), format="chunks") if page.ok))
    assert indexes[-1] == fresh
    site.seen.clear()
    for number, index in enumerate(indexes):
        net = list(noxa.crawl(site.url(), since=number, **options))
        assert len({page.url for page in net}) == len(net)
        assert load(dict(index), net) == fresh
        some = [page for pages in syncs[number:] for page in pages if draw.random() < 0.5]
        assert load(load(index, some), net) == fresh
    assert (net, site.seen) == ([], [])


def test_since_may_follow_a_new_sync_and_cannot_lie_ahead(site, tmp_path):
    def changes(**options):
        return {
            page.url[-1]: page.change for page in noxa.crawl(site.url(), job=tmp_path, **options)
        }

    site["/"], site["/a"] = html("Home.", ["/a", "/b"]), html("One.")
    changes(sync=True)
    site["/a"] = html("Two.")
    changes(sync=True)
    site["/b"] = html("New.")
    assert changes(sync=True, since=1) == {"a": "changed", "b": "added"}
    with pytest.raises(noxa.UsageError, match="finished 3 syncs"):
        changes(since=4)
