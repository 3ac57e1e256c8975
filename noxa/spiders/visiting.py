"""Visit one URL: fetch it, have it extracted, and follow where it says that it has moved."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from msgspec.structs import replace
from scrapy.http import Response

from noxa.addresses import is_same_page, origin_of, request_url
from noxa.download.headers import header
from noxa.download.hop import FetchError, Hop
from noxa.extraction.source import Extraction
from noxa.frontier.assets import is_asset_url
from noxa.frontier.records import Entry, Visit
from noxa.frontier.scope import Scope
from noxa.middlewares.retry import TRANSIENT_STATUSES
from noxa.page import Page
from noxa.pipelines.items import Fetched
from noxa.runtime.tasks import ExtractPage, FindLinks
from noxa.spiders.fetching import RedirectError, Trail, checked_url

if TYPE_CHECKING:
    from noxa.spiders.base import BaseSpider

# A page with a meta refresh and more words than this is read, not skipped.
_MAX_SIGNPOST_WORDS = 150

Visited = tuple[Visit, Response | None]


class Visitor(Protocol):
    async def visit(self, entry: Entry) -> Visited:
        """Never raises for a URL that fails: that is a Visit with a failed Page."""


class _AlreadyHave(Exception):
    pass


class LocalVisitor:
    """Visits from this machine. With a scope it is crawling: robots.txt and the scope apply."""

    def __init__(
        self,
        spider: BaseSpider,
        scope: Scope | None = None,
        has_page: Callable[[str], bool] = lambda url: False,
        *,
        links_only: bool = False,
    ) -> None:
        self._spider = spider
        self._scope = scope
        self._has_page = has_page
        self._links_only = links_only
        self._content = spider.options.content
        self._obeys_robots = scope is not None and not spider.options.ignore_robots

    async def visit(self, entry: Entry) -> Visited:
        hop = Hop(entry.may_be_private, self._obeys_robots, refuses_assets=True)
        visit, response = await self._attempt(entry, hop)
        if visit.page and visit.page.outcome == "blocked":
            hop = hop.next(may_be_private=entry.may_be_private)
            hop.after_challenge = True
            return await self._attempt(entry, hop)
        return visit, response

    async def _attempt(self, entry: Entry, hop: Hop) -> Visited:
        is_bounded = self._scope and not entry.is_named
        trail = Trail(entry.url, hop, self._check_redirect if is_bounded else None)
        try:
            if entry.is_named:
                trail.urls[0] = checked_url(entry.url)
            return await self._read(entry, trail)
        except _AlreadyHave:
            return Visit(trail.url, None, is_private=trail.hop.may_be_private), None
        except FetchError as error:
            page = error.as_page(entry.url)
            page.metadata.url = request_url(trail.url)
            is_inconclusive = error.kind == "robots" or (
                _is_inconclusive(page) and not isinstance(error, RedirectError)
            )
            is_private = trail.hop.is_private and trail.hop.may_be_private
            return Visit(trail.url, page, [], is_private, is_inconclusive=is_inconclusive), None

    async def _read(self, entry: Entry, trail: Trail) -> Visited:
        while True:
            response = await self._spider.fetcher.follow(trail, entry.known)
            visit = Visit(trail.url, None, [], trail.hop.is_private, trail.is_detour)
            if entry.known and is_same_page(trail.url, entry.known.url):
                # Chunk ids and file names must not vary with how the page was linked.
                visit.url = entry.known.url
                if response.status == 304:
                    return visit, None
            if self._scope and not entry.is_named and not self._scope.allows_path(trail.url):
                raise _out_of_scope(trail.url)
            extraction = await self._extract(entry, visit.url, response)
            if (target := _moved_to(extraction, trail.url)) is None:
                break
            trail.go_to(target)
        visit.page, visit.is_inconclusive = extraction.page, _is_inconclusive(extraction.page)
        if self._scope:
            visit.links = self._scope.same_origin(extraction.links, visit.url)
            visit.etag = header(response.headers, "ETag")
            visit.last_modified = header(response.headers, "Last-Modified")
        return visit, response

    async def _extract(self, entry: Entry, url: str, response: Response) -> Extraction:
        fetched = Fetched.of(entry.url, response, self._spider.options)
        source = replace(fetched.source, url=url)
        if self._links_only:
            return await self._spider.extractor.extract(fetched, FindLinks(source))
        task = ExtractPage(source, self._content, with_links=self._scope is not None)
        return await self._spider.extractor.extract(fetched, task)

    def _check_redirect(self, url: str) -> None:
        assert self._scope
        # A path that is merely not included may be passed through, as to get a cookie.
        if origin_of(url) not in self._scope.origins or self._scope.excludes(url):
            raise _out_of_scope(url)
        if is_asset_url(url):
            raise FetchError(f"It redirects to an asset, {url}.", "unsupported")
        if self._has_page(url):
            raise _AlreadyHave


def _out_of_scope(url: str) -> FetchError:
    return FetchError(f"It redirects out of the crawl's scope, to {url}.", "disallowed")


def _moved_to(extraction: Extraction, url: str) -> str | None:
    page = extraction.page
    if not extraction.refresh or page.outcome == "blocked":
        return None
    target = request_url(extraction.refresh)
    if not target or is_same_page(target, url) or (page.ok and is_asset_url(target)):
        return None
    return target if page.metadata.word_count <= _MAX_SIGNPOST_WORDS else None


def _is_inconclusive(page: Page) -> bool:
    if page.outcome == "http_error":
        return page.http_status in TRANSIENT_STATUSES or (page.http_status or 0) >= 500
    return page.outcome in ("failed", "blocked")
