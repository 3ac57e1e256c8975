"""The cookies that sites set during one run.

Scrapy's own middleware downloads the public suffix list, which would go around any proxy.
"""

from __future__ import annotations

import re
from collections.abc import Hashable
from http.cookiejar import Cookie, DefaultCookiePolicy
from typing import Any

from scrapy import Request
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from scrapy.utils.httpobj import urlparse_cached

# The jar takes text, but a cookie may be any bytes. In it, private-use characters stand for them.
_INTO_JAR = {byte: 0xF700 + byte for byte in range(0x80, 0x100)}
_OUT_OF_JAR = {character: byte for byte, character in _INTO_JAR.items()}


class CookieJars:
    """One jar for each session, so that logins never share cookies."""

    def __init__(self) -> None:
        self._jars: dict[Hashable, CookieJar] = {}

    def __bool__(self) -> bool:
        return bool(self._jars)

    def header_for(self, url: str, session: Hashable) -> list[bytes]:
        if session not in self._jars:
            return []
        carrier = Request(url, meta={"verbatim_url": True})
        self._jars[session].add_cookie_header(carrier)
        return [_from_jar(line) for line in carrier.headers.getlist(b"Cookie")]

    def store(self, lines: list[bytes], request: Request, session: Hashable) -> None:
        host = urlparse_cached(request).hostname or ""
        headers = {"Set-Cookie": [_for_jar(line, host) for line in lines]}
        self._jar(session).extract_cookies(Response(request.url, headers=headers), request)

    def export(self) -> list[dict[str, Any]]:
        """As plain data, for the next machine that visits the site. A slice has one session."""
        return [
            {name: value for name, value in vars(cookie).items() if not name.startswith("_")}
            for cookie in self._jar(None)
        ]

    def restore(self, cookies: list[dict[str, Any]]) -> None:
        for fields in cookies:
            self._jar(None).set_cookie(Cookie(**fields, rest={}))

    def _jar(self, session: Hashable) -> CookieJar:
        if session not in self._jars:
            # No cookies for all of co.uk, and none for subdomains unless the cookie says so.
            policy = DefaultCookiePolicy(
                strict_domain=True, strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain
            )
            self._jars[session] = CookieJar(policy)
        return self._jars[session]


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
