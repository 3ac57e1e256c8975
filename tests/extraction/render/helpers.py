"""Short ways to extract a fragment of HTML, and a parser that reads markdown back."""

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from noxa.core.options import ContentOptions
from noxa.core.source import Source
from noxa.extraction.extract import extract

URL = "https://example.com/docs/page"

GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])
DIALECT = (
    MarkdownIt("commonmark")
    .enable(["table", "strikethrough"])
    .use(footnote_plugin, move_to_end=False)
    .use(dollarmath_plugin, allow_space=False, allow_digits=False)
)


def page_of(html, **options):
    source = Source(html, URL, "text/html")
    return extract(source, ContentOptions(**{"mode": "full", **options})).page


def markdown_of(html, **options):
    return page_of(f"<!doctype html><body>{html}", **options).content.markdown
