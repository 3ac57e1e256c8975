"""Visit one URL: fetch it, have it extracted, and follow where it says that it has moved."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Protocol

from msgspec.structs import replace
from scrapy import Request
from scrapy.http import Response

from noxa.core.llms_txt import llms_file_name
from noxa.core.page import Page
from noxa.core.robots_tags import read_robots_tags
from noxa.core.source import CrawlHints, Extraction
from noxa.core.urls import host_of, is_same_page, origin_of, request_url
from noxa.core.visits import Entry, Visit, cause_of
from noxa.download.budget import Lease
from noxa.download.context import RunContext
from noxa.download.fetcher import RedirectChain, checked_url
from noxa.download.headers import escape_bytes, header
from noxa.download.hop import FetchError, Hop
from noxa.extraction.html.links import refresh_url
from noxa.extraction.html.urls import UrlResolver
from noxa.frontier.assets import is_asset_url
from noxa.frontier.duplicates import of_site
from noxa.frontier.patterns import is_logout_url
from noxa.frontier.scope import Scope
from noxa.pipelines.extract import extract_in_pool
from noxa.pipelines.items import Fetched
from noxa.workers.tasks import ExtractPage, FindLinks

# A page with a meta refresh and more words than this is read, not skipped.
_MAX_REDIRECT_PAGE_WORDS = 150

Visited = tuple[Visit, Response | None]


class Visitor(Protocol):
    async def visit(self, entry: Entry, lease: Lease, template: Request | None = None) -> Visited:
        """A URL that fails is a Visit with a failed Page. Raises RunStopped if the run closes."""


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
        context: RunContext,
        scope: Scope | None = None,
        has_page: Callable[[str], bool] = lambda url: False,
        *,
        links_only: bool = False,
        stays_on_host: bool = False,
    ) -> None:
        self._context = context
        self._scope = scope
        self._has_page = has_page
        self._links_only = links_only
        self._stays_on_host = stays_on_host
        self._content = context.options.content
        self._obeys_robots = scope is not None and not context.options.ignore_robots
        self._has_login = context.may_have_login
        self._follows_redirects = context.crawler.settings.getbool("REDIRECT_ENABLED")
        self._follows_refreshes = context.crawler.settings.getbool("METAREFRESH_ENABLED")

    async def visit(self, entry: Entry, lease: Lease, template: Request | None = None) -> Visited:
        hop = Hop(entry.may_be_private, self._obeys_robots, refuses_assets=True)
        hop.typed_url, hop.lease = entry.typed_url, lease
        visit, response = await self._attempt(entry, hop, template)
        if visit.page and visit.page.outcome == "blocked":
            hop = hop.next(may_be_private=entry.may_be_private)
            hop.after_challenge = True
            visit, response = await self._attempt(entry, hop, template)
        lease.end_extraction()
        return visit, response

    async def _attempt(self, entry: Entry, hop: Hop, template: Request | None) -> Visited:
        chain = RedirectChain([entry.url], hop, partial(self._check_redirect, entry), template)
        response = None
        try:
            if entry.begun:
                chain.urls = list(entry.begun.unfinished_chain)
                chain.had_temporary_redirect = entry.begun.had_temporary_redirect
                self._check_redirect(entry, chain.url)
            elif entry.is_named:
                chain.urls[0] = checked_url(entry.url)
            visit, response = await self._read(entry, chain)
        except _AlreadyHave:
            visit = Visit(url=chain.url, is_private=chain.hop.may_be_private)
        except _OtherHost:
            visit = Visit(url=chain.url, is_private=chain.hop.may_be_private)
            visit.unfinished_chain = chain.urls
        except FetchError as error:
            visit = _failed_visit(entry, chain, error)
        visit.had_temporary_redirect = chain.had_temporary_redirect
        if entry.is_named and visit.page and len(chain.urls) > 1:
            self._tell_of_unsent_credentials(visit.page, chain)
        return visit, response

    async def _read(self, entry: Entry, chain: RedirectChain) -> Visited:
        fetcher, stored = self._context.fetcher, entry.validators
        while True:
            response = await fetcher.follow(
                chain, stored, follows_redirects=self._follows_redirects
            )
            visit = Visit(url=chain.url, is_private=chain.hop.is_private)
            if stored and is_same_page(chain.url, stored.url):
                # Chunk ids and file names must not vary with how the page was linked.
                visit.url = stored.url
                if response.status == 304:
                    return visit, response
            if self._scope and not entry.is_named and not self._scope.allows_path(chain.url):
                raise _OutOfScope(chain.url, is_other_site=not self._scope.contains(chain.url))
            extraction = await self._extract(entry, visit.url, response)
            target = _refresh_target(extraction, response, chain.url)
            if target is None or not self._follows_refreshes:
                break
            fetcher.redirect(chain, target, is_temporary=True)
        page = visit.page = extraction.page
        visit.cause = None if page.ok else cause_of(page)
        if self._scope:
            visit.links = extraction.links
            visit.digests = of_site(extraction.digests, self._scope.site_of(visit.url))
            visit.hints = _with_header_tags(extraction.hints, response)
            visit.etag = header(response.headers, b"Etag")
            visit.last_modified = header(response.headers, b"Last-Modified")
        return visit, response

    async def _extract(self, entry: Entry, url: str, response: Response) -> Extraction:
        fetched = Fetched.of(entry.url, response, self._context.options)
        # An `llms.txt` may redirect to a file of any name.
        source = replace(fetched.source, url=url, file_name=llms_file_name(entry.url))
        pool = self._context.services.pool
        if self._links_only:
            return await extract_in_pool(pool, fetched, FindLinks(source, self._has_login))
        is_crawl = self._scope is not None
        task = ExtractPage(source, self._content, is_crawl, self._has_login)
        return await extract_in_pool(pool, fetched, task)

    def _check_redirect(self, entry: Entry, url: str) -> None:
        if self._stays_on_host and host_of(url) != entry.host:
            raise _OtherHost
        if not self._scope or entry.is_named:
            return
        # A path that is merely not included may be passed through, as to get a cookie.
        if self._scope.excludes(url):
            raise _OutOfScope(url)
        if not self._scope.has_origin(origin_of(url)):
            raise _OutOfScope(url, is_other_site=True)
        if self._has_login and is_logout_url(url):
            raise FetchError(f"It redirects to {url}, which would end your login.", "disallowed")
        if is_asset_url(url):
            raise FetchError(f"It redirects to an asset, {url}.", "unsupported")
        if self._has_page(url):
            raise _AlreadyHave

    def _tell_of_unsent_credentials(self, page: Page, chain: RedirectChain) -> None:
        """What came is then likely a sign-in page, or the page as a stranger sees it."""
        if origin := self._context.credentials.origin_to_name(chain.urls, chain.hop):
            advice = (
                f"It redirects to {origin}, which was not sent your cookies, headers or login "
                f"because you did not name it. To send them there, start from a URL on {origin}."
            )
            page.error = f"{page.error} {advice}" if page.error else advice
            if self._context.options.sync:
                # A sync shows no page that has not changed.
                self._context.notice(f"{page.url}: {advice}")


def _failed_visit(entry: Entry, chain: RedirectChain, error: FetchError) -> Visit:
    page = error.as_page(entry.url)
    page.metadata.url = request_url(chain.url)
    visit = Visit(url=chain.url, page=page, cause=cause_of(page))
    visit.is_private = chain.hop.is_private and chain.hop.may_be_private
    if isinstance(error, _OutOfScope):
        visit.cause, visit.has_left_sites = "out_of_scope", error.is_other_site
    elif error.kind == "robots":
        visit.cause = "transient"
    return visit


def _with_header_tags(hints: CrawlHints, response: Response) -> CrawlHints:
    if values := response.headers.getlist(b"X-Robots-Tag"):
        tags = read_robots_tags(value.decode("latin-1") for value in values)
        hints.noindex |= "noindex" in tags
        hints.nofollow |= "nofollow" in tags
    return hints


def _refresh_target(extraction: Extraction, response: Response, url: str) -> str | None:
    page = extraction.page
    refresh = _refresh_header(response) or extraction.refresh
    if not refresh or page.outcome in ("blocked", "http_error"):
        return None
    target = request_url(refresh)
    if not target or is_same_page(target, url) or (page.ok and is_asset_url(target)):
        return None
    return target if page.metadata.word_count <= _MAX_REDIRECT_PAGE_WORDS else None


def _refresh_header(response: Response) -> str | None:
    if not (value := header(response.headers, b"Refresh")):
        return None
    return refresh_url(escape_bytes(value.encode("latin-1")), UrlResolver(response.url))
