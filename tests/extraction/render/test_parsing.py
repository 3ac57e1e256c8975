import pytest

from noxa.core.options import ContentOptions
from noxa.core.source import Source
from noxa.extraction.extract import extract
from noxa.extraction.html.parsing import MAX_DEPTH, parse_html
from tests.extraction.render.helpers import markdown_of, page_of

RUSSIAN = "Съешь же ещё этих мягких французских булок, да выпей чаю."
JAPANESE = "今日はとても良い天気ですので、散歩に出かけましょう。"


@pytest.mark.parametrize(
    ("text", "encoding", "meta", "header"),
    [
        (RUSSIAN, "utf-8", "", None),
        (RUSSIAN, "utf-16", "", None),
        (RUSSIAN, "cp1251", "", None),
        (RUSSIAN, "koi8-r", "<meta charset=koi8-r>", None),
        (RUSSIAN, "cp1251", "<meta charset=utf-8>", "text/html; charset=windows-1251"),
        (JAPANESE, "shift_jis", "", None),
        (JAPANESE, "euc-jp", "<?xml version='1.0' encoding='euc-jp'?>", None),
    ],
)
def test_encodings(text, encoding, meta, header):
    body = f"{meta}<html><body><p>{text}</p>".encode(encoding)
    assert extract(Source(body, None, header), ContentOptions()).page.content.markdown == text


@pytest.mark.parametrize(
    "html",
    [
        "<html><body><p>one</p></body></html><p>two</p>three",
        "<html><body><p>one</p></body>two<p>three</p></html>",
        "<html><body>one </body></html> two <html><body><p>three",
        "<title>T</title><main><p>one<p>two</main><p>three",
        "<html><head><title>T</title><my-banner>one</my-banner></head><body><p>two<p>three",
        "<?xml version='1.0' encoding='latin-1'?><p>one<p>two<p>three",
        "<p>o\x00ne\x0btwo&#27;<p>th\x1bree",
        "<p>one<!-- \ud800 --><p>two<p>three",
        "<p>one<b><i> two</b></i></span></div><table><p>three",
    ],
)
def test_broken_markup_loses_nothing(html):
    assert page_of(html).content.plain_text.split() == ["one", "two", "three"]


@pytest.mark.parametrize(
    "opening",
    ["<div>", "<font>", "<b><i>", "<ul><li>", "<table><tr><td>", "<blockquote>", "<h2><span>"],
)
@pytest.mark.parametrize("mode", ["auto", "full"])
def test_any_depth_loses_nothing(opening, mode):
    html = (
        f"{opening}level " * 3000
        + f"<p>{'A sentence at the very bottom, which matters. ' * 20}The end."
    )
    root = parse_html(html)
    assert max(len(list(leaf.iterancestors())) for leaf in root.iter("p")) < MAX_DEPTH
    text = page_of(html, mode=mode).content.plain_text
    assert "The end." in text
    assert mode == "auto" or text.count("level") == 3000


@pytest.mark.parametrize("tag", ["summary", "dt", "h1", "ul", "li", "sup", "q", "code", "mrow"])
def test_deepest_tree_that_is_kept_can_be_read(tag):
    html = f"<{tag}>" * (MAX_DEPTH - 4) + "deep"
    assert "deep" in page_of(html, format="llm", chunks=True, chunk_size=50).content.plain_text


def test_structure_at_the_bottom_of_a_deep_branch_stays():
    html = "<div>" * 5000 + "<h2>A &amp; B</h2><script>if (a<b) x()</script><ul><li>a<br>b</ul>"
    assert markdown_of(html) == "## A & B\n\n- a\\\n  b"


def test_text_after_a_huge_script_stays():
    assert markdown_of(f"<script>{'x' * 11_000_000}</script><p>After.") == "After."


def test_streamed_content_goes_where_react_would_put_it():
    html = (
        "<main><h1>T</h1><!--$?--><template id=B:0></template><p>Loading…</p><!--/$--></main>"
        "<footer>End</footer><div hidden id=S:0><p>Late</p></div>"
    )
    assert markdown_of(html) == "# T\n\nLate\n\nEnd"


def test_void_elements_hold_nothing():
    root = parse_html("<p>a<wbr>b<embed>c<b>d</b>e</p><picture><source><source><img></picture>")
    assert [child.tag for child in root.find(".//picture")] == ["source", "source", "img"]
    assert [(e.tag, e.text, e.tail) for e in root.find(".//p")] == [
        ("wbr", None, "b"),
        ("embed", None, "c"),
        ("b", "d", "e"),
    ]


def test_many_word_breaks_keep_the_line_whole():
    assert markdown_of("<p>" + "a<wbr>" * 1000) == "a" * 1000
