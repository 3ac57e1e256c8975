"""The blocking functions. They share one warm crawler process, which ends with the program."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from noxa.client.client import Client
from noxa.client.run import Run
from noxa.client.snapshots import Snapshot
from noxa.core.brand import Brand
from noxa.core.page import MapEntry, Page

if TYPE_CHECKING:
    from noxa.extraction.diff.compare import Diff

_client = Client()


def scrape(url: str, **options: Any) -> Page:
    """Fetch one page or document. If that fails, the Page's outcome and error say why."""
    return _client.scrape_call(url, options).result()


def batch(urls: Iterable[str], **options: Any) -> Run[Page]:
    """One Page for each URL, in the order that they finish."""
    return _client.batch(urls, **options)


def crawl(url: str | Iterable[str], **options: Any) -> Run[Page]:
    """The pages of a site, breadth first, each as soon as it is ready."""
    return _client.crawl(url, **options)


def map(url: str, **options: Any) -> Run[MapEntry]:
    """The URLs of a site, from its sitemaps or else its links."""
    return _client.map(url, **options)


def search(query: str, **options: Any) -> Run[Page]:
    """One Page for each hit of a web search, best first."""
    return _client.search(query, **options)


def diff(url: str, snapshot: Snapshot, **options: Any) -> Diff:
    """What has changed on a page since `snapshot`. Raises PageError if the page fails."""
    return _client.diff_call(url, snapshot, options).result().diff


def brand(url: str, **options: Any) -> Brand:
    """A site's name, colours, fonts and logos. Raises PageError if the page fails."""
    return _client.brand_call(url, options).result()
