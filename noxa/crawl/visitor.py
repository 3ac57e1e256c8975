"""Visit one URL: fetch it, have it extracted, and follow where it says that it has moved."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Protocol

from msgspec.structs import replace
from scrapy.http import Response

from noxa.core.source import Extraction
from noxa.core.urls import host_of, is_same_page, origin_of, request_url
from noxa.core.visits import Entry, Visit, is_retryable
from noxa.download.fetcher import RedirectChain, RedirectError, checked_url
from noxa.download.headers import escape_bytes, header
from noxa.download.hop import FetchError, Hop
from noxa.extraction.html.links import refresh_url
from noxa.extraction.html.urls import UrlResolver
from noxa.frontier.assets import is_asset_url
from noxa.frontier.scope import Scope
from noxa.pipelines.items import Fetched
from noxa.workers.tasks import ExtractPage, FindLinks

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


class _OtherHost(Exception):
    pass


class _OutOfScope(FetchError):
    def __init__(self, url: str, *, is_other_site: bool = False) -> None:
        super().__init__(f"It redirects out of the crawl's scope, to {url}.", "disallowed")
        self.is_other_site = is_other_site


class LocalVisitor:
    """Visits from this machine. With a scope it is crawling: robots.txt and the scope apply."""

    def __init__(
        self,
        spider: BaseSpider,
        scope: Scope | None = None,
        has_page: Callable[[str], bool] = lambda url: False,
        *,
        links_only: bool = False,
        stays_on_host: bool = False,
    ) -> None:
        self._spider = spider
        self._scope = scope
        self._has_page = has_page
        self._links_only = links_only
        self._stays_on_host = stays_on_host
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
        trail = RedirectChain(entry.url, hop, partial(self._check_redirect, entry))
        try:
            if entry.begun:
                trail.urls, trail.had_temporary_redirect = (
                    [*entry.begun.unfinished_trail],
                    entry.begun.had_temporary_redirect,
                )
                self._check_redirect(entry, trail.url)
            elif entry.is_named:
                trail.urls[0] = checked_url(entry.url)
            return await self._read(entry, trail)
        except _AlreadyHave:
            return Visit(trail.url, None, is_private=trail.hop.may_be_private), None
        except _OtherHost:
            visit = Visit(
                trail.url, None, [], trail.hop.may_be_private, trail.had_temporary_redirect
            )
            visit.unfinished_trail = trail.urls
            return visit, None
        except FetchError as error:
            return _failed_visit(entry, trail, error), None

    async def _read(self, entry: Entry, trail: RedirectChain) -> Visited:
        while True:
            response = await self._spider.fetcher.follow(trail, entry.known)
            visit = Visit(trail.url, None, [], trail.hop.is_private, trail.had_temporary_redirect)
            if entry.known and is_same_page(trail.url, entry.known.url):
                # Chunk ids and file names must not vary with how the page was linked.
                visit.url = entry.known.url
                if response.status == 304:
                    return visit, None
            if self._scope and not entry.is_named and not self._scope.allows_path(trail.url):
                raise _OutOfScope(trail.url)
            extraction = await self._extract(entry, visit.url, response)
            if (target := _moved_to(extraction, response, trail.url)) is None:
                break
            trail.go_to(target)
        visit.page, visit.is_inconclusive = extraction.page, is_retryable(extraction.page)
        if self._scope:
            visit.links = extraction.links
            visit.etag = header(response.headers, b"Etag")
            visit.last_modified = header(response.headers, b"Last-Modified")
        return visit, response

    async def _extract(self, entry: Entry, url: str, response: Response) -> Extraction:
        fetched = Fetched.of(entry.url, response, self._spider.options)
        source = replace(fetched.source, url=url)
        if self._links_only:
            return await self._spider.extractor.extract(fetched, FindLinks(source))
        task = ExtractPage(source, self._content, with_links=self._scope is not None)
        return await self._spider.extractor.extract(fetched, task, sealed=self._spider.only_relays)

    def _check_redirect(self, entry: Entry, url: str) -> None:
        if self._stays_on_host and host_of(url) != entry.host:
            raise _OtherHost
        if not self._scope or entry.is_named:
            return
        # A path that is merely not included may be passed through, as to get a cookie.
        if self._scope.excludes(url):
            raise _OutOfScope(url)
        if origin_of(url) not in self._scope.origins:
            raise _OutOfScope(url, is_other_site=True)
        if is_asset_url(url):
            raise FetchError(f"It redirects to an asset, {url}.", "unsupported")
        if self._has_page(url):
            raise _AlreadyHave


def _failed_visit(entry: Entry, trail: RedirectChain, error: FetchError) -> Visit:
    page = error.as_page(entry.url)
    page.metadata.url = request_url(trail.url)
    return Visit(
        trail.url,
        page,
        is_private=trail.hop.is_private and trail.hop.may_be_private,
        is_inconclusive=error.kind == "robots"
        or (is_retryable(page) and not isinstance(error, RedirectError)),
        has_left_sites=isinstance(error, _OutOfScope) and error.is_other_site,
    )


def _moved_to(extraction: Extraction, response: Response, url: str) -> str | None:
    page = extraction.page
    refresh = _refresh_header(response) or extraction.refresh
    if not refresh or page.outcome in ("blocked", "http_error"):
        return None
    target = request_url(refresh)
    if not target or is_same_page(target, url) or (page.ok and is_asset_url(target)):
        return None
    return target if page.metadata.word_count <= _MAX_SIGNPOST_WORDS else None


def _refresh_header(response: Response) -> str | None:
    if not (value := header(response.headers, b"Refresh")):
        return None
    return refresh_url(escape_bytes(value.encode("latin-1")), UrlResolver(response.url))
