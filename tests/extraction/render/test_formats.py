"""The `llm` and `html` formats, and front matter."""

import pytest
import yaml

from noxa.extraction.render.front_matter import front_matter
from tests.extraction.render.helpers import URL, page_of

LONG = "This sentence is long enough that saying it a second time tells a reader nothing at all."


def llm_body(html):
    return page_of(html, format="llm").content.llm_text.split("\n\n", 1)[1]


def test_llm_has_header_body_and_links():
    html = (
        "<html lang=en><title>Tides</title><h1>Tides</h1><p>The <b>moon</b> <img src=m.png alt=M> "
        "<a href=/pull>pulls</a>, and <a href=/pull>pulls again</a>. <a href=#top>Top</a>"
    )
    assert page_of(html, format="llm").content.llm_text == (
        f"> URL: {URL}\n> Title: Tides\n> Language: en\n> Word count: 8\n\n"
        "# Tides\n\nThe moon pulls, and pulls again. Top\n\n"
        "## Links\n- pulls: https://example.com/pull"
    )


def test_llm_merges_a_figure_with_its_label():
    html = "<div>10M+</div><div>downloads</div><h3>99.9%</h3><p>Uptime<h2>1.2</h2><p>Bug fixes"
    assert llm_body(html) == "10M+ downloads\n\n99.9% Uptime\n\n## 1.2\n\nBug fixes"


def test_llm_drops_repeats_but_not_values_that_recur():
    html = f"<p>{LONG}<p>Start for free<p>Start for free<p>{LONG}<p>$5<p>$5<h2>B</h2><p>{LONG}"
    assert llm_body(html) == f"{LONG}\n\nStart for free\n\n$5\n\n$5\n\n## B\n\n{LONG}"


def test_llm_keeps_code_and_tables_intact():
    html = "<pre>**a**  b\n\n\n**a**  b</pre>" * 2 + "<table><tr><th>A<th>B" + "<tr><td>1<td>1" * 2
    assert llm_body(html) == page_of(html).content.markdown


def test_html_is_written_anew():
    html = (
        "<h2 id='a\"b' onclick=x()>T</h2><script>x()</script><p style=color:red>&lt;b&gt; "
        "<a href=javascript:x()>a</a> <a href='/?a=1&b=2' onfocus=x()>b</a>"
        "<img src=i.png onerror=x() alt='\"><script>'><pre class=language-c>a &lt; b</pre>"
        "<ol start=3><li>c</ol><table><tr><th>A<th>B<tr><td>1<td>2</table>"
    )
    assert page_of(html, format="html").content.html.split("\n") == [
        '<h2 id="a&quot;b">T</h2>',
        '<p>&lt;b&gt; a <a href="https://example.com/?a=1&amp;b=2">b</a>'
        '<img src="https://example.com/docs/i.png" alt="&quot;&gt;&lt;script&gt;"></p>',
        '<pre><code class="language-c">a &lt; b</code></pre>',
        *['<ol start="3">', "<li>c</li>", "</ol>"],
        *["<table>", "<thead><tr><th>A</th><th>B</th></tr></thead>"],
        *["<tbody>", "<tr><td>1</td><td>2</td></tr>", "</tbody>", "</table>"],
    ]


@pytest.mark.parametrize("title", ["No", "1.0", "a: b # c", "--- x", "'\"é語", "!!python/object x"])
def test_front_matter_reads_back(title):
    page = page_of("<p>One two")
    page.metadata.title = title
    opening, *fields, closing, blank, rest = front_matter(page).split("\n")
    assert (opening, closing, blank, rest) == ("---", "---", "", "")
    assert yaml.safe_load("\n".join(fields)) == {"title": title, "url": URL, "word_count": 2}
