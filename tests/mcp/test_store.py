import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noxa.core.options import ContentOptions
from noxa.core.page import Chunk, Page
from noxa.core.source import Source
from noxa.extraction.extract import extract
from noxa.llm.tokens import count_tokens
from noxa.mcp import reading
from noxa.mcp.digest import Digest
from noxa.mcp.outline import find_section, full_outline, outline_within, sections_of
from noxa.mcp.store import Store
from tests.mcp.serving import html

MARKDOWN = {"format": "markdown"}
seeded = settings(derandomize=True, deadline=None, max_examples=60)


def page_at(path, body, title="Title"):
    source = Source(html(title, body), f"https://example.com{path}")
    page = extract(source, ContentOptions(mode="full", chunks=True)).page
    page.url = source.url
    return page


def store_of(bodies, **limits):
    store = Store(**limits)
    for path, body in bodies.items():
        store.keep_page(page_at(path, body), MARKDOWN)
    return store


def found(store, query, scope=""):
    return [chunk.url.removeprefix("https://example.com") for chunk in store.find(query, scope, 9)]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Connections are pooled.", "how do I pool a connection?"),
        ("Le café est prêt.", "CAFE"),
        ("Use <code>os.path.join</code> here.", "os.path.join()"),
        ("数据库连接池的配置方法", "连接池"),
        ("東京タワーの高さについて", "タワー"),
        ("서울에서 만나요", "서울"),
        ("ภาษาไทยไม่มีช่องว่าง", "ช่องว่าง"),
        ("यह हिन्दी भाषा है", "हिन्दी"),
        ("使用Python编程", "python"),
    ],
)
def test_find_in_any_script(text, query):
    other = "How do I know? A path. 接受数字 <a href='/cafe/python'>ไม่</a> हिम"
    assert found(store_of({"/other": other, "/wanted": text}), query) == ["/wanted"]


def test_find_keeps_to_its_scope():
    store = store_of({"/docs": "Tea", "/docs/a": "Tea", "/docs-old": "Tea"})
    assert sorted(found(store, "tea", "example.com/docs")) == ["/docs", "/docs/a"]
    assert len(found(store, "tea", "example.com")) == 3


@seeded
@given(st.text() | st.text('"*^:()-+{} NEARORT\0'))
def test_no_query_is_syntax(query):
    assert found(store_of({"/": "<p>Tea</p>"}), f"tea {query}") == ["/"]


def test_a_new_fetch_replaces_the_old():
    store = store_of({"/?b=2&a=1": "Tea", "/?a=1&b=2&utm_source=x": "Coffee"})
    assert (found(store, "tea"), len(found(store, "coffee"))) == ([], 1)


def test_the_least_recently_used_page_makes_room():
    store = store_of({"/a": "Tea", "/b": "Tea"}, max_entries=2)
    store.get("example.com/a")
    store.keep_page(page_at("/c", "Tea"), MARKDOWN)
    assert sorted(found(store, "tea")) == ["/a", "/c"]


def test_the_size_is_bounded_and_a_crawl_says_what_it_lost():
    store = Store(max_bytes=50_000)
    digest = Digest(store, MARKDOWN, 1000)
    for number in range(10):
        digest.add(page_at(f"/{number}", "word " * 1000))
    assert "Only the last 2 are kept" in digest.reply([])[1]
    assert store.get("example.com/7") is None


def test_the_outline_nests_and_keeps_its_upper_levels():
    body = "<p>It begins here.</p><p>It goes on.</p>"
    body += "<h1>A</h1><h2>B</h2><p>b</p><h2>B</h2><p>again</p><h1>C</h1><p>c</p>"
    sections = sections_of(page_at("/", body).content.chunks)
    outline = re.sub(r" \(\d+\)", "", full_outline(sections))
    assert outline == "- s1 (start)\n- s2 A\n  - s3 B\n  - s4 B\n- s5 C"
    assert sections[1].tokens == sections[2].tokens + sections[3].tokens
    short, left_out = outline_within(sections, 25)
    assert (re.findall(r"s\d", short), left_out) == (["s1", "s2", "s5"], 2)


def test_a_pdf_without_headings_is_outlined_by_page():
    chunks = [Chunk("", f"https://example.com/a.pdf#page={n}", None, [], "x") for n in (1, 2, 2)]
    sections = sections_of(chunks)
    assert [section.title for section in sections] == ["Page 1", "Page 2"]
    second = find_section(sections, chunks, "page=2")
    assert (second.first, second.end) == (1, 3)


@seeded
@given(
    st.text('aZ9 "\\字ก😀\n.', min_size=1, max_size=9).filter(str.strip),
    st.integers(100, 1500),
    st.sampled_from(["markdown", "json"]),
    st.sampled_from([1, 3000]),
)
def test_no_reply_exceeds_its_budget(unit, budget, format, url_length):
    body = f"<h2>Tea {unit * 30}</h2><p>{unit * 200}</p>" * 12
    page, store = page_at(f"/{'x' * url_length}", body, unit * 200), Store()
    options = {"format": format}
    digest = Digest(store, options, budget)
    digest.add(page)
    replies = [
        reading.fetched(store, page, options, budget),
        reading.read(store, page.url, "", 7, None, budget),
        reading.read(store, page.url, "s2", 0, None, budget),
        reading.read(store, page.url, "outline", 0, None, budget),
        reading.find(store, "tea", "", 100, budget),
        "\n".join(digest.reply([unit * 1000])),
    ]
    assert max(map(count_tokens, replies)) <= budget
    assert format != "json" or json.loads(replies[0])


def fetched_through(path, final_path, body):
    page = page_at(final_path, body)
    page.url = f"https://example.com{path}"
    return page


def test_a_page_is_kept_once_however_it_was_reached():
    store = Store()
    store.keep_page(fetched_through("/old", "/new", "Tea"), MARKDOWN)
    store.keep_page(fetched_through("/other", "/new", "Coffee"), MARKDOWN)
    store.keep_page(page_at("/new", "Cocoa"), MARKDOWN)
    assert found(store, "tea coffee cocoa") == found(store, "cocoa", "example.com/old") == ["/new"]
    for path in ("/old", "/other", "/new"):
        assert store.get(f"example.com{path}").content.content.markdown == "Cocoa"


def test_find_follows_pages_that_change_between_searches():
    store = store_of({"/a": "Tea", "/b": "Tea"})
    for text in ("Coffee", "Cocoa"):
        assert "/a" in found(store, "tea")
        store.keep_page(page_at("/b", "Milk"), MARKDOWN)
        store.keep_page(page_at("/b", text), MARKDOWN)
        assert (found(store, "tea milk"), found(store, text)) == (["/a"], ["/b"])
    assert found(store, "coffee") == []


@pytest.mark.parametrize("order", [1, -1])
def test_a_duplicate_is_counted_and_its_url_gives_the_original(order):
    store = store_of({"/copy": "<p>Stale coffee.</p>"})
    original = page_at("/", "<p>Fresh tea.</p>")
    copy = Page.without_content("https://example.com/copy", "duplicate", "It is a copy.")
    copy.duplicate_of = original.metadata.url
    digest = Digest(store, MARKDOWN, 1000)
    for page in [original, copy][::order]:
        digest.add(page)
    pages, summary = digest.reply([])
    assert "copy" not in pages
    assert summary.startswith("Pages: 1 fetched, 0 failed. Duplicates left out: 1;")
    assert reading.read(store, copy.url, "", 0, None, 1000) == "Fresh tea."
    assert (found(store, "coffee"), found(store, "tea", copy.url)) == ([], ["/"])
