"""Keeps the cookies that sites set, for the length of one run.

Scrapy's own middleware downloads the public suffix list, which would go around any proxy.
"""

from __future__ import annotations

import re
from http.cookiejar import Cookie, DefaultCookiePolicy
from typing import TYPE_CHECKING, Any

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from scrapy.utils.httpobj import urlparse_cached

from noxa.download.headers import names_in
from noxa.middlewares.base import Middleware

if TYPE_CHECKING:
    from noxa.spiders.base import BaseSpider

# The jar takes text, but a cookie may be any bytes. In it, private-use characters stand for them.
_INTO_JAR = {byte: 0xF700 + byte for byte in range(0x80, 0x100)}
_OUT_OF_JAR = {character: byte for byte, character in _INTO_JAR.items()}


class CookiesMiddleware(Middleware):
    def __init__(self, spider: BaseSpider) -> None:
        if not spider.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        super().__init__(spider)
        # No cookies for all of co.uk, and none for subdomains unless the cookie says so.
        policy = DefaultCookiePolicy(
            strict_domain=True, strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain
        )
        self._jar = CookieJar(policy)
        self._is_empty = True

    def process_request(self, request: Request) -> None:
        if self._is_empty and not request.cookies:
            return
        given = request.headers.pop(b"Cookie", [])
        self._jar.add_cookie_header(request)
        kept = [_from_jar(line) for line in request.headers.pop(b"Cookie", [])]
        if given or request.cookies:
            # The site's newer value replaces the user's, as it would in their browser.
            lines = [*given, *_own_cookies(request), *kept]
            pairs = (pair.strip() for line in lines for pair in line.split(b";"))
            by_name = {pair.partition(b"=")[0]: pair for pair in pairs}
            request.headers[b"Cookie"] = b"; ".join(by_name.values())
        elif kept:
            request.headers[b"Cookie"] = kept

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in names_in(response.headers):
            host = urlparse_cached(request).hostname or ""
            lines = [_for_jar(line, host) for line in response.headers.getlist(b"Set-Cookie")]
            self._jar.extract_cookies(Response(request.url, headers={"Set-Cookie": lines}), request)
            self._is_empty = False
        return response

    def export(self) -> list[dict[str, Any]]:
        """The cookies as plain data, for the next machine that visits the site."""
        return [
            {name: value for name, value in vars(cookie).items() if not name.startswith("_")}
            for cookie in self._jar
        ]

    def restore(self, cookies: list[dict[str, Any]]) -> None:
        for fields in cookies:
            self._jar.set_cookie(Cookie(**fields, rest={}))
            self._is_empty = False


def _for_jar(line: bytes, host: str) -> bytes:
    pair, separator, attributes = line.partition(b";")
    attributes = separator + attributes
    if "." not in host:
        # The jar never matches a domain without a dot. To a browser it means just this host.
        own_domain = rb"(?i);\s*domain\s*=\s*\.?%s\s*(?=;|$)" % re.escape(host.encode())
        attributes = re.sub(own_domain, b"", attributes)
    return pair.decode("latin-1").translate(_INTO_JAR).encode() + attributes


def _from_jar(line: bytes) -> bytes:
    return line.decode().translate(_OUT_OF_JAR).encode("latin-1")


def _own_cookies(request: Request) -> list[bytes]:
    """Those that a project's middleware has put on the request."""
    cookies = request.cookies
    if isinstance(cookies, dict):
        return [f"{name!s}={value!s}".encode() for name, value in cookies.items()]
    return [f"{cookie['name']!s}={cookie['value']!s}".encode() for cookie in cookies]
