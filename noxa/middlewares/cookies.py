"""Sends the run's cookies, and keeps those that sites set."""

from __future__ import annotations

from collections.abc import Hashable

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from noxa.download.context import RunContext
from noxa.download.headers import names_in
from noxa.download.hop import hop_of
from noxa.middlewares.base import Middleware


class CookiesMiddleware(Middleware):
    def __init__(self, context: RunContext) -> None:
        if not context.crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        super().__init__(context)

    def process_request(self, request: Request) -> None:
        jars = self.context.cookies
        if not (jars or request.cookies) or request.meta.get("dont_merge_cookies"):
            return
        session = self._session(request)
        if own := _own_cookies(request):
            # As in Scrapy, they last beyond this request.
            jars.store([pair + b"; Path=/" for pair in own], request, session)
        kept = jars.header_for(request.url, session)
        if given := [*request.headers.getlist(b"Cookie"), *own]:
            # The site's newer value replaces the user's, as it would in their browser.
            pairs = (pair.strip() for line in [*given, *kept] for pair in line.split(b";"))
            by_name = {pair.partition(b"=")[0]: pair for pair in pairs}
            request.headers[b"Cookie"] = b"; ".join(by_name.values())
        elif kept:
            request.headers[b"Cookie"] = kept

    def process_response(self, request: Request, response: Response) -> Response:
        is_set = b"Set-Cookie" in names_in(response.headers)
        if is_set and not request.meta.get("dont_merge_cookies"):
            lines = response.headers.getlist(b"Set-Cookie")
            self.context.cookies.store(lines, request, self._session(request))
        return response

    def _session(self, request: Request) -> Hashable:
        login = self.context.credentials.session_for(request.url, hop_of(request))
        chosen = request.meta.get("cookiejar")
        return login if chosen is None else (login, chosen)


def _own_cookies(request: Request) -> list[bytes]:
    """Those that a project has put on the request."""
    cookies = request.cookies
    if isinstance(cookies, dict):
        return [f"{name!s}={value!s}".encode() for name, value in cookies.items()]
    return [f"{cookie['name']!s}={cookie['value']!s}".encode() for cookie in cookies]
