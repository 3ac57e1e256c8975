"""Fetch one URL through Scrapy's downloader, following its redirects hop by hop."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from ada_url import join_url
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DownloadCancelledError, IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from noxa.core import limits
from noxa.core.errors import NoxaError
from noxa.core.urls import has_scheme, host_of, is_same_page, origin_of, request_url
from noxa.core.visits import CacheValidators
from noxa.download.budget import Budget, Lease, OverBudget
from noxa.download.headers import escape_bytes
from noxa.download.hop import META_KEY, FetchError, Hop, RunStopped

logger = logging.getLogger(__name__)

_TEMPORARY_STATUSES = (302, 303, 307)
_REDIRECT_STATUSES = (301, 308, *_TEMPORARY_STATUSES)
# Coming back once or twice is how sites set a cookie.
_MAX_RETURNS = 2


class RedirectError(FetchError):
    """The redirects never reach a page."""


@dataclass(slots=True)
class Reply:
    response: Response
    hop: Hop


@dataclass(slots=True)
class RedirectChain:
    """The URLs that one fetch has been sent through."""

    urls: list[str]
    hop: Hop
    # Raises for a target that may not be followed.
    check: Callable[[str], None] = lambda url: None
    # The first request, as a project's spider middlewares left it.
    template: Request | None = None
    had_temporary_redirect: bool = False

    @property
    def url(self) -> str:
        return self.urls[-1]


class Fetcher:
    def __init__(self, crawler: Crawler, process_budget: Budget) -> None:
        self._crawler = crawler
        self._budgets = Budget(), process_budget

    def lease(self) -> Lease:
        """Put it in a Hop, and hold it for as long as the body or its Page is in memory."""
        return Lease(*self._budgets)

    async def fetch(self, url: str, hop: Hop) -> Reply:
        """Follows redirects whatever the settings say, as robots.txt and sitemaps need."""
        chain = RedirectChain([url], hop)
        return Reply(await self.follow(chain), chain.hop)

    async def follow(
        self,
        chain: RedirectChain,
        validators: CacheValidators | None = None,
        *,
        follows_redirects: bool = True,
    ) -> Response:
        """The response at the end of the chain. It may be a 304 for the page of `validators`."""
        while True:
            response = await self.download(chain.url, chain.hop, **_arguments(chain, validators))
            is_redirect = follows_redirects and response.status in _REDIRECT_STATUSES
            if is_redirect and (location := response.headers.get(b"Location")):
                target = _redirect_target(chain.url, location, response.status)
                self.redirect(chain, target, is_temporary=response.status in _TEMPORARY_STATUSES)
                continue
            if ended_at := _followed_by_handler(response, chain.url):
                is_private = chain.hop.is_private and host_of(ended_at) == host_of(chain.url)
                self.redirect(chain, ended_at, is_temporary=True)
                chain.hop.is_private = is_private
            return response

    def redirect(self, chain: RedirectChain, target: str, *, is_temporary: bool) -> None:
        most = self._crawler.settings.getint("REDIRECT_MAX_TIMES")
        if len(chain.urls) > most:
            raise RedirectError(f"It redirects more than {most} times.")
        if chain.urls.count(target) > _MAX_RETURNS:
            raise RedirectError(f"It redirects in a loop, through {target}.")
        chain.urls.append(target)
        chain.had_temporary_redirect |= is_temporary
        chain.hop = chain.hop.next(may_be_private=chain.hop.is_private)
        chain.check(target)

    async def download(self, url: str, hop: Hop, **arguments: Any) -> Response:
        """One hop, with its retries. `arguments` are those of Scrapy's Request."""
        meta = {"verbatim_url": True, "download_slot": self._slot(url), **arguments.pop("meta", {})}
        meta |= {META_KEY: hop, "dont_redirect": True}
        if hop.max_size:
            meta["download_maxsize"] = hop.max_size
        if hop.lease:
            hop.lease.release()
        while True:
            request = Request(url, NO_CALLBACK, meta=meta, dont_filter=True, **arguments)
            try:
                return await self._send(request)
            except OverBudget as error:
                assert hop.lease
                await hop.lease.wait_for(error.wanted)

    async def _send(self, request: Request) -> Response:
        engine = self._crawler.engine
        if not engine.running:
            raise RunStopped
        try:
            return await engine.download_async(request)
        except (NoxaError, OverBudget, RunStopped, CloseSpider):
            raise
        except IgnoreRequest as error:
            raise FetchError(f"A downloader middleware dropped it. {error}".strip()) from None
        except Exception as error:
            if not engine.running:
                raise RunStopped from None
            if isinstance(error, DownloadCancelledError):
                # How Scrapy's own handlers refuse a body.
                max_size = self._crawler.settings.getint("DOWNLOAD_MAXSIZE")
                raise FetchError(limits.too_large(max_size), "too_large") from None
            logger.debug("The download of %s failed", request.url, exc_info=True)
            raise FetchError(f"The download failed ({type(error).__name__}: {error}).") from None

    def _slot(self, url: str) -> str:
        """Each port has its own slot, unless DOWNLOAD_SLOTS names the host."""
        configured = self._crawler.engine.downloader.per_slot_settings
        if configured and (name := urlsplit(url).hostname or "") in configured:
            return name
        return host_of(url)


def checked_url(named: str) -> str:
    url = request_url(named)
    if url:
        return url
    if has_scheme(named) and not named.lower().startswith(("http:", "https:")):
        raise FetchError("Only http and https URLs are fetched.", "unsupported")
    raise FetchError("This is not a valid URL.")


def _arguments(chain: RedirectChain, validators: CacheValidators | None) -> dict[str, Any]:
    """Of the template, headers and cookies stay on its origin, and a body is sent once."""
    template, is_first = chain.template, len(chain.urls) == 1
    meta = {} if is_first else {"redirect_urls": chain.urls[:-1]}
    arguments: dict[str, Any] = {"headers": {}, "meta": meta}
    if template is not None:
        arguments |= {"meta": template.meta | meta, "priority": template.priority}
        if origin_of(chain.url) == origin_of(chain.urls[0]):
            arguments["headers"] = dict(template.headers)
        if is_first:
            arguments |= {name: getattr(template, name) for name in ("method", "body", "cookies")}
    if validators and is_same_page(chain.url, validators.url):
        sent = {"If-None-Match": validators.etag, "If-Modified-Since": validators.last_modified}
        arguments["headers"] |= {
            name: text.encode("latin-1") for name, text in sent.items() if text
        }
    return arguments


def _followed_by_handler(response: Response, url: str) -> str | None:
    """Where a project's handler ended, if it follows redirects itself as a browser does."""
    if response.url == url or response.request is None or response.url == response.request.url:
        return None
    target = request_url(response.url)
    return target if target != url else None


def _redirect_target(url: str, location: bytes, status: int) -> str:
    try:
        target = request_url(join_url(url, escape_bytes(location)))
    except ValueError:
        target = None
    if target is None:
        reason = "It redirects to something that is not a valid http or https URL."
        raise RedirectError(reason, http_status=status)
    return target
