"""Mozilla's test pages: the same text, metadata, verdict, elements and attributes."""

import json

import pytest

from noxa import readability
from noxa.extraction.html.parsing import parse_html, text_of
from tests.corpora import CORPORA, needs_corpora, read_page

PAGES = CORPORA / "readability" / "test" / "test-pages"
URL = "http://fakehost/test/page.html"
FIELDS = {
    "title": "title",
    "byline": "byline",
    "excerpt": "excerpt",
    "site_name": "siteName",
    "published_time": "publishedTime",
    "lang": "lang",
    "dir": "dir",
}

pytestmark = needs_corpora


def outline(html):
    """Every element and text in order. The expected files are indented, so spaces do not count."""
    events = []

    def add_text(text):
        if text and not text.isspace():
            events.append(" ".join(text.split()))

    def add(element):
        events.append((element.tag, dict(element.items())))
        add_text(element.text)
        for child in element:
            add(child)
            add_text(child.tail)
        events.append(f"</{element.tag}>")

    add(parse_html(html).find("body"))
    return events


@pytest.mark.parametrize("name", sorted(folder.name for folder in PAGES.glob("*")))
def test_page(name):
    document = readability.Document(read_page(PAGES / name / "source.html").decode())
    expected_html = read_page(PAGES / name / "expected.html").decode()
    expected = json.loads((PAGES / name / "expected-metadata.json").read_bytes())

    article = document.parse(URL, readability.Options(classes_to_preserve=["caption"]))

    assert outline(article.content) == outline(expected_html)
    expected_text = text_of(parse_html(expected_html))
    assert "".join(article.text_content.split()) == "".join(expected_text.split())
    assert {key: getattr(article, field) for field, key in FIELDS.items()} == {
        key: expected.get(key) for key in FIELDS.values()
    }
    assert document.is_probably_readerable() == expected["readerable"]
