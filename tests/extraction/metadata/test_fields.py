"""Each field of the metadata, from each of its sources."""

import json

import pytest

from noxa.extraction.html.parsing import parse_html
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.metadata.dates import machine_date
from noxa.extraction.metadata.read import read_metadata


def read(html, url="https://harbour.example/tides"):
    return read_metadata(parse_html(html), UrlResolver(url), url)[0]


def linked(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


def meta(name, content):
    return f'<meta name="{name}" content="{content}">'


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title>Spring tides | Harbour</title>", "Spring tides"),
        ("<title>Harbour - Spring tides</title>", "Spring tides"),
        ("<title>Tides - why they matter</title>", "Tides - why they matter"),
        ("<title>Harbour</title>", "Harbour"),
        ("<title>Harbour</title><h1>Spring tides</h1>", "Spring tides"),
        ("<title>Tides</title>" + meta("og:title", "Neap &amp;amp; spring"), "Neap & spring"),
        ("<title>Spring tides 2024</title><h1>Menu</h1><h1>Spring<br>tides</h1>", "Spring tides"),
        ("<title>Knots - The Sea Book</title><h1>The Sea Book</h1><h1>Knots</h1>", "Knots"),
        ("<h1>Learn C#<a href=#c>¶</a></h1>", "Learn C#"),
        (linked({"@type": "NewsArticle", "headline": "Spring tides"}), "Spring tides"),
        ("<svg><title>Close</title></svg>", None),
    ],
)
def test_title(html, title):
    assert read(html).title == title


GRAPH = [
    {"@type": "Article", "author": [{"@id": "#ada"}, "Bo Lind"]},
    {"@type": "Person", "@id": "#ada", "name": "Ada Berg"},
]


@pytest.mark.parametrize(
    ("html", "author"),
    [
        (linked({"@graph": GRAPH}), "Ada Berg, Bo Lind"),
        (meta("author", "Ada Berg"), "Ada Berg"),
        (meta("citation_author", "Berg, Ada") + meta("citation_author", "Bo"), "Ada Berg, Bo"),
        (meta("article:author", "https://social.example/ada"), None),
        (meta("author", "Harbour") + "<h1>T</h1><p class=byline>By Ada Berg</p>", "Ada Berg"),
        (meta("author", "Harbour"), "Harbour"),
        ("<h1>T</h1><p>By Ada Berg on March 3, 2024</p>", "Ada Berg"),
        ("<h1>T</h1><p>Von <a>Ada Berg</a> und <a>Bo Lind</a></p>", "Ada Berg, Bo Lind"),
        ("<h1>T</h1><a rel=author href=/a>ada</a>", "ada"),
        ("<h1>T</h1><p>By default the tide is out.</p><h2>By Industry</h2>", None),
        ("<h1>T</h1><div class=related><p class=author>Bo Lind</p></div>", None),
        (linked({"@type": "Product", "review": {"@type": "Review", "author": "Bo"}}), None),
    ],
)
def test_author(html, author):
    assert read(html).author == author


@pytest.mark.parametrize(
    "html",
    [
        linked({"@type": "BlogPosting", "datePublished": "2024-03-05T23:30:00-08:00"}),
        meta("article:published_time", "2024-03-05T10:00:00Z"),
        meta("article:published_time", "0001-01-01") + meta("date", "2024/03/05"),
        "<h1>T</h1><time datetime=2024-03-05>Tuesday</time>",
        "<h1>T</h1><p>Updated <time>1 May 2024</time></p><p>Published <time>5 March 2024</time>",
        "<h1>T</h1><p>Joined: Jan 2, 2010</p><p>Mar 5, 2024</p>",
        "<html lang=en-GB><h1>T</h1><span class=date>05/03/2024</span>",
        "<html lang=en-US><h1>T</h1><span class=date>03/05/2024</span>",
        '<script>track({"publishedAt":"2024-03-05T08:00"})</script>',
        meta("article:modified_time", "2024-03-05"),
    ],
)
def test_published_date(html):
    assert read(html).published_date == "2024-03-05"


def test_the_address_gives_the_publishers_day():
    url = "https://harbour.example/2024/03/05/tides"
    assert read("", url).published_date == "2024-03-05"
    assert read(meta("pubdate", "2024-03-06T01:00Z"), url).published_date == "2024-03-05"


def test_a_date_in_a_sentence_is_not_the_pages():
    sentence = "The old lighthouse was lit for the last time on 5 March 1962, after a long winter."
    assert read(f"<h1>T</h1><p>{sentence}</p>").published_date is None


@pytest.mark.parametrize(
    "text",
    """20240305|1709640000|1709640000000|Tue, 05 Mar 2024 10:00:00 GMT|Tue Mar 5 10:00:00 UTC 2024
    |March 5th, 2024|5th of March 2024|5. März 2024|05.03.2024|05.03.24|5 mars 2024|5-Mar-2024
    |5 de marzo de 2024|5 marca 2024|5 марта 2024 г.|5. března 2024|2024. március 5.|5 Mart 2024
    |2024年3月5日|2024년 3월 5일|5 tháng 3, 2024|٥ مارس ٢٠٢٤|5 मार्च 2024""".split("|"),
)
def test_dates_in_many_forms(text):
    assert machine_date(text.strip()) == "2024-03-05"


@pytest.mark.parametrize("text", ["", "2024", "2024-02-30", "1970-01-01", "v1.12.2024.3x", "today"])
def test_what_is_no_date(text):
    assert machine_date(text) is None


def test_the_other_fields():
    found = read(
        "<html lang=pt_br><link rel=apple-touch-icon href=t.png><link rel='shortcut icon' href=/f>"
        + meta("og:description", "Why  the\nsea moves")
        + meta("twitter:image", "i.png?a=1&amp;copy=2")
        + linked({"@type": "WebSite", "name": "The Harbour"})
    )
    assert (found.language, found.site_name) == ("pt-BR", "The Harbour")
    assert found.description == "Why the sea moves"
    assert found.image == "https://harbour.example/i.png?a=1&copy=2"
    assert found.favicon == "https://harbour.example/f"


def test_an_address_that_runs_code_is_no_image():
    assert read(meta("og:image", "javascript:run()")).image is None


def test_dates_and_names_in_a_listing_are_examples():
    found = read("<h1>Tides</h1><pre>5 March 2024</pre><p><code class=author>Ann Reed</code></p>")
    assert (found.published_date, found.author) == (None, None)
