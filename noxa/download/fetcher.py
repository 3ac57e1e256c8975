"""Fetch one URL through Scrapy's downloader, following its redirects hop by hop."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ada_url import join_url
from scrapy import Request
from scrapy.exceptions import CloseSpider, IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from noxa.core import limits
from noxa.core.urls import has_scheme, host_of, is_same_page, request_url
from noxa.core.visits import CacheValidators
from noxa.download.direct import DirectDownloader
from noxa.download.headers import escape_bytes
from noxa.download.hop import META_KEY, FetchError, Hop

if TYPE_CHECKING:
    from noxa.spiders.base import BaseSpider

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


class RedirectChain:
    """The URLs that one fetch has been sent through."""

    def __init__(self, url: str, hop: Hop, check: Callable[[str], None] = lambda url: None) -> None:
        self.urls = [url]
        self.hop = hop
        self.had_temporary_redirect = False
        self._check = check

    @property
    def url(self) -> str:
        return self.urls[-1]

    def go_to(self, target: str) -> None:
        if len(self.urls) > limits.MAX_REDIRECTS:
            raise RedirectError(f"It redirects more than {limits.MAX_REDIRECTS} times.")
        if self.urls.count(target) > _MAX_RETURNS:
            raise RedirectError(f"It redirects in a loop, through {target}.")
        self.urls.append(target)
        self.hop = self.hop.next(may_be_private=self.hop.is_private)
        self._check(target)


class Fetcher:
    def __init__(self, spider: BaseSpider) -> None:
        self._spider = spider

    async def fetch(self, url: str, hop: Hop) -> Reply:
        trail = RedirectChain(url, hop)
        return Reply(await self.follow(trail), trail.hop)

    async def follow(self, trail: RedirectChain, known: CacheValidators | None = None) -> Response:
        """The response at the end of the trail, which may be a 304 if that is the `known` page."""
        while True:
            headers = _conditions(known) if known and is_same_page(trail.url, known.url) else None
            response = await self.download(trail.url, trail.hop, headers=headers)
            location = response.status in _REDIRECT_STATUSES and response.headers.get(b"Location")
            if not location:
                return response
            trail.had_temporary_redirect |= response.status in _TEMPORARY_STATUSES
            trail.go_to(_redirect_target(trail.url, location, response.status))

    async def download(self, url: str, hop: Hop, **arguments: Any) -> Response:
        meta: dict[str, Any] = {META_KEY: hop, "verbatim_url": True, "download_slot": host_of(url)}
        if hop.max_size:
            meta["download_maxsize"] = hop.max_size
        request = Request(url, NO_CALLBACK, meta=meta, dont_filter=True, **arguments)
        try:
            return await self._send(request)
        except (FetchError, CloseSpider):
            raise
        except IgnoreRequest as error:
            raise FetchError(f"A downloader middleware dropped it. {error}".strip()) from None
        except Exception as error:
            logger.debug("The download of %s failed", url, exc_info=True)
            raise FetchError(f"The download failed ({type(error).__name__}: {error}).") from None

    @cached_property
    def _send(self) -> Callable[[Request], Awaitable[Response]]:
        crawler = self._spider.crawler
        if self._spider.is_in_project:
            return crawler.engine.download_async
        return DirectDownloader(crawler).download


def checked_url(named: str) -> str:
    url = request_url(named)
    if url:
        return url
    if has_scheme(named) and not named.lower().startswith(("http:", "https:")):
        raise FetchError("Only http and https URLs are fetched.", "unsupported")
    raise FetchError("This is not a valid URL.")


def _conditions(known: CacheValidators) -> dict[str, bytes]:
    conditions = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified}
    return {name: value.encode("latin-1") for name, value in conditions.items() if value}


def _redirect_target(url: str, location: bytes, status: int) -> str:
    try:
        target = request_url(join_url(url, escape_bytes(location)))
    except ValueError:
        target = None
    if target is None:
        reason = "It redirects to something that is not a valid http or https URL."
        raise RedirectError(reason, http_status=status)
    return target
