"""Keeps public sites from leading a crawl into a private network."""

from __future__ import annotations

from contextlib import suppress

from scrapy import Request
from scrapy.http import Response

from noxa.core.urls import WEB_SCHEMES, host_of, request_url
from noxa.download.hop import FetchError, Hop, hop_of
from noxa.download.resolver import Answer
from noxa.middlewares.base import Middleware


class GuardMiddleware(Middleware):
    """Resolves each request's host, vets the addresses, and pins the download to them."""

    async def process_request(self, request: Request) -> None:
        if not request.url.startswith(WEB_SCHEMES):
            raise FetchError("Only http and https URLs are fetched.", "unsupported")
        hop = hop_of(request)
        answer = await self._vet(request, request.url)
        if answer.is_private and not hop.is_service:
            self._check_private(host_of(request.url), await self._may_be_private(request, hop))
        hop.vetted_url, hop.is_private, hop.pin = request.url, answer.is_private, answer.pin
        hop.is_pinned_through_proxy = bool(answer.pin) and self._distrusts_proxy(request)

    async def process_response(self, request: Request, response: Response) -> Response:
        """A page from Scrapy's HTTP cache never passed us, but its links need its standing."""
        hop = hop_of(request)
        if hop.vetted_url is None and hop.may_be_private:
            with suppress(FetchError):
                hop.is_private = (await self._vet(request, request.url)).is_private
        return response

    async def _may_be_private(self, request: Request, hop: Hop) -> bool:
        if hop.vetted_url not in (None, request.url):
            # One of Scrapy's middlewares has redirected it.
            return hop.is_private
        if not hop.is_from_project:
            return hop.may_be_private
        # A project's own request is named by the user, unless a page led to it.
        referer = request_url((request.headers.get(b"Referer") or b"").decode("latin-1"))
        return referer is None or (await self._vet(request, referer)).is_private

    async def _vet(self, request: Request, url: str) -> Answer:
        # Behind a proxy the name is the proxy's to resolve: a query from here would leak it.
        is_distrusted = self._distrusts_proxy(request)
        may_look_up = is_distrusted or not request.meta.get("proxy")
        resolver, timeout = self.context.services.resolver, self.context.options.timeout
        try:
            return await resolver.vet(url, timeout, may_look_up=may_look_up)
        except FetchError as error:
            if is_distrusted:
                remedy = "To leave names to the proxy, set it in NOXA_PROXY or `proxy`."
                error.args = (f"{error} Its address must be checked here. {remedy}",)
            raise

    def _distrusts_proxy(self, request: Request) -> bool:
        """A proxy that was only inherited from the environment may reach private hosts."""
        context = self.context
        is_inherited = context.proxies.are_from_environment and bool(request.meta.get("proxy"))
        return is_inherited and not context.options.allow_private and not hop_of(request).is_service

    def _check_private(self, host: str, may_be_private: bool) -> None:
        if not self.context.options.allow_private:
            remedy = "this server fetches public ones only, unless NOXA_ALLOW_PRIVATE=1 is set"
        elif not may_be_private:
            remedy = "a public site may not lead there, so name it yourself if you want it"
        else:
            return
        self.count("private_address_refused")
        raise FetchError(f"{host} is a private address; {remedy}.", "disallowed")
