"""`explain` agrees with the output, on every path that an extraction can take."""

import json
import re

import pytest
from hypothesis import assume, given, settings

from noxa.core.options import ContentOptions
from noxa.core.source import Source, Unextractable
from noxa.extraction.explain import explain_page
from noxa.extraction.extract import Trace, extract
from noxa.extraction.selection import choose
from tests.extraction.selection.pages import article, link_list, markdown, prose, tag_soup


def source_of(html):
    return Source(html, "https://example.com/page", "text/html")


def verdicts_of(html):
    return {verdict.text: verdict for verdict in explain_page(source_of(html))}


def test_a_verdict_has_a_path_a_score_and_a_reason():
    verdicts = explain_page(source_of(article("<p><img src=weir.jpg></p>")))
    text = next(verdict for verdict in verdicts if verdict.text == prose(2))
    teaser = next(verdict for verdict in verdicts if "Teaser number 1" in verdict.text)
    assert (text.path, text.kept) == ("body > div.page > article > p", True)
    assert (text.reason, teaser.reason) == ("scored as content", "scored as clutter")
    assert text.score > 0.5 > teaser.score
    assert [(verdict.kept, verdict.reason) for verdict in verdicts if not verdict.text] == [
        (False, "an image outside kept text"),
        (True, "a figure within kept text"),
    ]


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(tag_soup())
def test_a_block_is_kept_exactly_if_its_words_are_in_the_output(soup):
    source = source_of(f"<!doctype html>{soup}")
    page = extract(source, ContentOptions()).page
    assume(page.ok)
    assert extract(source, ContentOptions(), trace=Trace()).page == page
    shown = set(re.findall(r"w\d+w", page.content.markdown))
    for verdict in explain_page(source):
        if words := set(re.findall(r"w\d+w", verdict.text)):
            assert verdict.kept == bool(words & shown), verdict


def test_a_small_page_is_not_scored():
    verdicts = verdicts_of("<nav><a href=/>Home</a></nav><p>Aside.</p><main><p>Back soon.</main>")
    assert [(v.text, v.kept, v.score) for v in verdicts.values()] == [
        ("Home", False, 0),
        ("Aside.", False, 0),
        ("Back soon.", True, 1),
    ]
    assert verdicts["Back soon."].reason == "the page is too small to score"


def test_text_from_a_data_island_is_listed():
    data = json.dumps({"props": {"pageProps": {"post": {"body": prose(1)}}}})
    html = f"""<div id="__next"><h1>Flood</h1><p>Loading...</p></div>
    <script id="__NEXT_DATA__" type="application/json">{data}</script>"""
    verdicts = verdicts_of(html)
    assert [text for text, verdict in verdicts.items() if verdict.kept] == ["Flood", prose(1)]
    assert markdown(html) == f"# Flood\n\n{prose(1)}"
    assert verdicts[prose(1)].reason == "from the data in the page's scripts"


def test_the_fall_back_to_the_whole_page_is_named():
    html = f"<nav>{link_list(['North quay', 'South quay'])}</nav>"
    assert "North quay" in markdown(html)
    assert {(verdict.kept, verdict.reason) for verdict in verdicts_of(html).values()} == {
        (True, "nothing else was chosen, so the whole page is read")
    }


def test_a_page_too_large_to_score(monkeypatch):
    monkeypatch.setattr(choose, "MAX_SCORED_ROWS", 5)
    verdicts = verdicts_of(article("<p>More.</p>" * 400))
    assert verdicts[prose(2)].reason == "the page is too large to score"
    assert not verdicts["Most read"].kept


@pytest.mark.parametrize(
    ("markup", "dropped"),
    [
        (article(f"<ul><li>{prose(9)}<li><button>Show more</button></ul>"), "Show more"),
        ("<p>python</p><pre class=language-python>print(level)</pre>", "python"),
        ("<table><tr><td><pre>1\n2</pre><td><pre>up()\ndown()</pre></table>", "1 2"),
    ],
)
def test_a_chosen_block_that_the_reader_leaves_out_is_dropped(markup, dropped):
    verdict = verdicts_of(markup)[dropped]
    assert not verdict.kept
    assert verdict.reason.startswith("chosen, but")


@pytest.mark.parametrize(
    ("html", "outcome"),
    [
        ('<div id="root">Loading...</div><script src="app.js"></script>', "needs_js"),
        ("<title>Just a moment...</title><p>Checking the connection.</p>", "blocked"),
        ("<div></div>", "empty"),
    ],
)
def test_a_page_without_content_is_refused_as_extraction_refuses_it(html, outcome):
    with pytest.raises(Unextractable) as raised:
        explain_page(source_of(html))
    page = extract(source_of(html), ContentOptions()).page
    assert (raised.value.outcome, str(raised.value)) == (outcome, page.error)
