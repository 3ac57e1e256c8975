"""Who a request claims to be: the browser, and the user's headers for the sites they named."""

from __future__ import annotations

import zlib
from typing import get_args

from scrapy import Request
from scrapy.utils.httpobj import urlparse_cached

from noxa.core.options import Browser
from noxa.download.hop import hop_of
from noxa.middlewares.base import Middleware

_PROFILES = [name for name in get_args(Browser) if name != "random"]
_CURL_NAMES = {"chrome133": "chrome133a"}


class IdentityMiddleware(Middleware):
    def process_request(self, request: Request) -> None:
        request.meta.setdefault("impersonate", self._profile(request))
        if not self.context.credentials:
            return
        hop = hop_of(request)
        # Scrapy's redirect middleware copies a request's headers to any site.
        for name in hop.added_headers:
            request.headers.pop(name, None)
        headers = self.context.credentials.headers_for(request.url, hop)
        for name, value in headers.items():
            request.headers[name] = value
        hop.added_headers = tuple(headers)

    def _profile(self, request: Request) -> str:
        profile: str = self.context.options.browser
        if profile == "random":
            draw = zlib.crc32(f"{self.context.seed}{urlparse_cached(request).hostname}".encode())
            profile = _PROFILES[draw % len(_PROFILES)]
        if hop_of(request).after_challenge:
            profile = "firefox" if profile.startswith("chrome") else "chrome"
        return _CURL_NAMES.get(profile, profile)
