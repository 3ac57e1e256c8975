"""Who a request claims to be: the browser, and the user's headers for the sites they named."""

from __future__ import annotations

import zlib
from base64 import b64encode
from typing import TYPE_CHECKING, get_args

from scrapy import Request
from scrapy.utils.httpobj import urlparse_cached

from noxa.core.options import Browser
from noxa.core.urls import origin_of, request_url, split_user_info, with_https_upgrade, with_scheme
from noxa.download.hop import hop_of
from noxa.middlewares.base import Middleware

if TYPE_CHECKING:
    from noxa.spiders.base import BaseSpider

_PROFILES = [name for name in get_args(Browser) if name != "random"]
_CURL_NAMES = {"chrome133": "chrome133a"}


class IdentityMiddleware(Middleware):
    def __init__(self, spider: BaseSpider) -> None:
        super().__init__(spider)
        self._browser = spider.options.browser
        self._headers = _headers_by_origin(spider)

    def process_request(self, request: Request) -> None:
        request.meta.setdefault("impersonate", self._profile(request))
        if self._headers and not hop_of(request).is_service:
            for name, value in self._headers.get(origin_of(request.url), {}).items():
                request.headers[name] = value

    def _profile(self, request: Request) -> str:
        profile: str = self._browser
        if profile == "random":
            draw = zlib.crc32(f"{self.spider.seed}{urlparse_cached(request).hostname}".encode())
            profile = _PROFILES[draw % len(_PROFILES)]
        if hop_of(request).after_challenge:
            profile = "firefox" if profile.startswith("chrome") else "chrome"
        return _CURL_NAMES.get(profile, profile)


def _headers_by_origin(spider: BaseSpider) -> dict[str, dict[str, str]]:
    """The user's headers and cookies, and the login written in a URL, for each named origin."""
    headers = {name.title(): value for name, value in spider.options.headers.items()}
    cookies = [f"{name}={value}" for name, value in spider.options.cookies.items()]
    if cookies:
        headers["Cookie"] = "; ".join(filter(None, [headers.get("Cookie"), *cookies]))
    by_origin: dict[str, dict[str, str]] = {}
    for typed in spider.named_urls:
        if not headers and "@" not in typed:
            continue
        bare, login = split_user_info(with_scheme(typed))
        if (url := request_url(bare)) is None:
            continue
        for origin in with_https_upgrade(origin_of(url)):
            by_origin.setdefault(origin, headers)
            if login:
                basic = b64encode((login if ":" in login else f"{login}:").encode()).decode()
                by_origin[origin] = {"Authorization": f"Basic {basic}"} | headers
    return by_origin
