"""The kind of a page."""

import pytest

from noxa.extraction.html.parsing import parse_html
from noxa.extraction.metadata.declared import Declared
from noxa.extraction.metadata.domain_type import kind_of_page


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        ("https://github.com/a/b", "git_hub"),
        ("https://gist.github.com/a/1", "git_hub"),
        ("https://about.gitlab.com/blog/tides", "article"),
        ("https://docs.github.com/en", "documentation"),
        ("https://X.com./a/status/1", "social"),
        ("https://old.reddit.com/r/a", "forum"),
        ("https://www.amazon.co.uk/a", "e_commerce"),
        ("https://docs.example.com/", "documentation"),
        ("https://example.com/en/docs/start", "documentation"),
        ("https://example.com/viewtopic.php?t=1", "forum"),
        ("https://example.com/products/rope", "e_commerce"),
        ("https://example.com/blog/tides", "article"),
        ("https://example.com/2024/03/05/tides", "article"),
        ("https://netflix.com/", "generic"),
        ("https://github.com.example.com/", "generic"),
        ("https://x.com@example.com/", "generic"),
        ("https://example.com/workshop/doctors?next=/docs/", "generic"),
        ("http://[broken", "generic"),
        (None, "generic"),
    ],
)
def test_by_address(url, kind):
    assert kind_of_page(Declared(parse_html("<p>Hello"), url)) == kind


@pytest.mark.parametrize(
    ("html", "schema_type", "kind"),
    [
        ("", "NewsArticle", "article"),
        ("", "https://schema.org/Product", "e_commerce"),
        ("<meta property=og:type content=article>", "DiscussionForumPosting", "forum"),
        ("<meta name=generator content='Docusaurus v3'>", "Article", "documentation"),
        ("<meta property=product:price:amount content=5>", None, "e_commerce"),
        ("<body id=phpbb>", None, "forum"),
        ("<body class=production>", None, "generic"),
        (f"<article>{'Some words. ' * 60}</article>", None, "article"),
    ],
)
def test_by_markup(html, schema_type, kind):
    linked = f'<script type="application/ld+json">{{"@type": "{schema_type}"}}</script>'
    assert kind_of_page(Declared(parse_html(html + linked), "https://example.com/a")) == kind
