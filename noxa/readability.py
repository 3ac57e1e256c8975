"""Firefox's reader view for Python: the algorithm of Mozilla's Readability, on lxml.

>>> article = parse("<title>Tides</title><p>The sea comes in twice a day.</p>")
>>> article.title, article.text_content
('Tides', 'The sea comes in twice a day.')
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from itertools import islice

from ada_url import normalize_url

from noxa.core.decoding import decode
from noxa.core.source import Unextractable
from noxa.extraction.html.parsing import Element, parse_html
from noxa.extraction.readability.article import Article, read_article
from noxa.extraction.readability.errors import (
    InvalidUrlError,
    NoContentError,
    ReadabilityError,
    TooManyElementsError,
)
from noxa.extraction.readability.options import Options
from noxa.extraction.readability.readerable import is_readerable

__all__ = [
    "Article",
    "Document",
    "InvalidUrlError",
    "NoContentError",
    "Options",
    "ReadabilityError",
    "TooManyElementsError",
    "is_probably_readerable",
    "parse",
]


def parse(html: str | bytes, url: str | None = None, options: Options | None = None) -> Article:
    """The page's article. With `url`, its links are absolute."""
    url = _checked(url)
    return _read(_parsed(html, url), url, options or Options(), len(html))


def is_probably_readerable(html: str | bytes, options: Options | None = None) -> bool:
    """A quick guess whether `parse` would find a real article."""
    return Document(html, options=options).is_probably_readerable()


class Document:
    """A page that is parsed once. Its methods may be called in any order, any number of times."""

    def __init__(
        self, html: str | bytes, url: str | None = None, options: Options | None = None
    ) -> None:
        self._url = _checked(url)
        self._options = options or Options()
        self._root = _parsed(html, self._url)
        self._size = len(html)

    def is_probably_readerable(self, options: Options | None = None) -> bool:
        return is_readerable(self._root, options or self._options)

    def parse(self, url: str | None = None, options: Options | None = None) -> Article:
        url = _checked(url) or self._url
        return _read(deepcopy(self._root), url, options or self._options, self._size)


@contextmanager
def _within_limits() -> Iterator[None]:
    try:
        yield
    except Unextractable as refusal:
        raise TooManyElementsError(str(refusal)) from None


@_within_limits()
def _parsed(html: str | bytes, url: str | None) -> Element:
    return parse_html(decode(html, url=url))


@_within_limits()
def _read(root: Element, url: str | None, options: Options, size: int) -> Article:
    limit = int(options.max_elems_to_parse)
    if limit and next(islice(root.iter(), limit, None), None) is not None:
        raise TooManyElementsError(f"The document has more than {limit} elements.")
    return read_article(root, url, options, size)


def _checked(url: str | None) -> str | None:
    try:
        return None if url is None else normalize_url(url)
    except ValueError:
        raise InvalidUrlError(f"{url!r} is not an absolute URL.") from None
