"""A download handler that looks like a browser, reuses connections and enforces the limits.

It reads the same `meta` keys as scrapy-impersonate's: `impersonate`, `impersonate_args`,
`impersonate_curl_options` and `proxy`.
"""

from __future__ import annotations

import time
from functools import lru_cache
from io import BytesIO
from typing import Any, cast

from curl_cffi import AsyncCurl, Curl, CurlECode, CurlError, CurlHttpVersion, CurlInfo, CurlOpt
from curl_cffi.const import CurlMOpt
from curl_cffi.curl import CURL_WRITEFUNC_ERROR, DEFAULT_CACERT
from curl_cffi.requests import Headers as CurlHeaders
from curl_cffi.requests.utils import set_curl_options
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from noxa.core.urls import host_of
from noxa.download.curl_errors import check_proxy_answer, translate
from noxa.download.headers import header, media_type, parse_headers
from noxa.download.hop import FetchError, Hop, hop_of
from noxa.frontier.assets import is_asset_type

_MAX_IDLE_CONNECTIONS = 256
_SETUP_KEYS = ("impersonate", "proxy", "download_timeout", "download_maxsize")
_COMPRESSIONS = ("gzip", "deflate", "br", "zstd")
_class_for = lru_cache(64)(responsetypes.from_content_type)


class BrowserDownloadHandler(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        self._max_size = settings.getint("DOWNLOAD_MAXSIZE")
        self._verify = settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES") and DEFAULT_CACERT
        self._connections = AsyncCurl()
        self._connections.setopt(CurlMOpt.MAXCONNECTS, _MAX_IDLE_CONNECTIONS)  # type: ignore[no-untyped-call]
        self._spare_handles: list[tuple[Curl, ResponseBuffer, object]] = []
        self._is_closed = False

    async def download_request(self, request: Request) -> Response:
        try:
            return await self._download(request, decompress=True)
        except _NotCompressed:
            return await self._download(request, decompress=False)

    async def close(self) -> None:
        self._is_closed = True
        await self._connections.close()  # type: ignore[no-untyped-call]

    async def _download(self, request: Request, *, decompress: bool) -> Response:
        spare = self._spare_handles
        curl, reception, last_setup = spare.pop() if spare else (Curl(), ResponseBuffer(), None)
        hop, started = hop_of(request), time.monotonic()
        reception.begin(hop.refuses_assets)
        setup = _plain_setup(request, hop) if decompress else None
        if setup is None or setup != last_setup:
            self._set_up(curl, request, decompress)
            curl.setopt(CurlOpt.HEADERDATA, reception.head)
            curl.setopt(CurlOpt.WRITEFUNCTION, reception.write)
        else:
            curl.setopt(CurlOpt.URL, request.url)
        transfer = self._connections.add_handle(curl)
        try:
            try:
                await transfer
            except CurlError as error:
                raise self._failure(error, curl, request, reception) from None
            if self._is_closed:
                raise DownloadCancelledError("The crawl was stopped.")
            request.meta["download_latency"] = time.monotonic() - started
            return _response(request, cast(int, curl.getinfo(CurlInfo.RESPONSE_CODE)), reception)
        finally:
            reception.chunks.clear()
            if not self._is_closed:
                if transfer.cancelled():
                    self._connections.remove_handle(curl)
                if b"Set-Cookie" in reception.head.getvalue().title():
                    # Cookies are the middleware's, but libcurl keeps them too.
                    curl.setopt(CurlOpt.COOKIELIST, "ALL")
                spare.append((curl, reception, setup))

    def _set_up(self, curl: Curl, request: Request, decompress: bool) -> None:
        curl.clean_handles_and_buffers()
        curl.reset()
        meta, hop = request.meta, hop_of(request)
        options: dict[CurlOpt, Any] = {
            CurlOpt.PROTOCOLS_STR: "http,https",
            # It caps the size after decompression too.
            CurlOpt.MAXFILESIZE_LARGE: meta.get("download_maxsize", self._max_size),
            CurlOpt.HTTP_CONTENT_DECODING: decompress,
            CurlOpt.SUPPRESS_CONNECT_HEADERS: True,
            # Python ignores SIGPIPE already, so libcurl need not at every step.
            CurlOpt.NOSIGNAL: True,
        }
        if hop.pin:
            options[CurlOpt.RESOLVE] = [hop.pin]
        if "impersonate_curl_options" in meta or b"Proxy-Authorization" in request.headers:
            from scrapy_impersonate.parser import CurlOptionsParser

            request = request.copy()
            options |= CurlOptionsParser(request).as_dict()  # type: ignore[no-untyped-call]
        arguments: dict[str, Any] = {
            "impersonate": meta.get("impersonate", "chrome"),
            "proxy": meta.get("proxy"),
            "timeout": meta.get("download_timeout", self._timeout),
            "data": request.body or None,
            **meta.get("impersonate_args", {}),
        }
        lines = [(name, value) for name, values in request.headers.items() for value in values]
        # curl_cffi would read these as text, but a cookie or an ETag may be any bytes.
        if raw := [b"%s: %s" % line for line in lines if not line[1].isascii()]:
            options[CurlOpt.HTTPHEADER] = [*options.get(CurlOpt.HTTPHEADER, ()), *raw]
        set_curl_options(
            curl,
            cast(Any, request.method),
            request.url,
            params_list=[None, arguments.pop("params", None)],
            headers_list=[None, CurlHeaders([line for line in lines if line[1].isascii()])],
            cookies_list=[None, None],
            proxies_list=[None, None],
            verify_list=[self._verify, arguments.pop("verify", None)],
            allow_redirects=False,
            trust_env=False,
            quote=False,
            curl_options=options,
            **arguments,
        )
        if request.url.startswith("http:"):
            # Browsers do not offer to upgrade plain HTTP to h2c.
            curl.setopt(CurlOpt.HTTP_VERSION, CurlHttpVersion.V1_1)

    def _failure(
        self, error: CurlError, curl: Curl, request: Request, reception: ResponseBuffer
    ) -> Exception:
        meta, headers = request.meta, reception.headers()
        if error.code == CurlECode.BAD_CONTENT_ENCODING:
            encoding = (header(headers, b"Content-Encoding") or "").lower()
            if not any(name in encoding for name in _COMPRESSIONS):
                return _NotCompressed()
        if reception.is_refused:
            reason = "It is an image, an archive or another asset, so it was not downloaded."
            failure = FetchError(reason, "unsupported")
        else:
            tunnel_status = cast(int, curl.getinfo(CurlInfo.HTTP_CONNECTCODE))
            failure = translate(
                error,
                host=host_of(request.url),
                timeout=meta.get("download_timeout", self._timeout),
                max_size=meta.get("download_maxsize", self._max_size),
                tunnel_status=tunnel_status if meta.get("proxy") else None,
            )
        failure.http_status = cast(int, curl.getinfo(CurlInfo.RESPONSE_CODE)) or None
        failure.content_type = media_type(headers)
        return failure


class _NotCompressed(Exception):
    """Content-Encoding holds something else, such as a charset. Browsers ignore that."""


class ResponseBuffer:
    """The response that a handle is receiving."""

    def __init__(self) -> None:
        self.head = BytesIO()
        self.chunks: list[bytes] = []

    def begin(self, refuses_assets: bool) -> None:
        self.head.seek(0)
        self.head.truncate()
        self.is_refused = False
        self._refuses_assets = refuses_assets
        self._headers: Headers | None = None

    def write(self, chunk: bytes) -> int:
        if not self.chunks and self._refuses_assets:
            is_asset = is_asset_type(media_type(self.headers()), chunk)
            self.is_refused = is_asset and self._is_success()
        self.chunks.append(chunk)
        return CURL_WRITEFUNC_ERROR if self.is_refused else len(chunk)

    def headers(self) -> Headers:
        if self._headers is None:
            self._headers = parse_headers(self._final_head().splitlines()[1:])
        return self._headers

    def _is_success(self) -> bool:
        return self._final_head().partition(b" ")[2].startswith(b"2")

    def _final_head(self) -> bytes:
        """Interim replies, such as 103 Early Hints, come before the one that counts."""
        return self.head.getvalue().rpartition(b"\nHTTP/")[2]


def _plain_setup(request: Request, hop: Hop) -> object:
    """All that the handle of a GET depends on but its URL. Setting one up takes long."""
    meta = request.meta
    is_custom = "impersonate_args" in meta or "impersonate_curl_options" in meta
    if is_custom or request.method != "GET" or request.body:
        return None
    headers = request.headers.to_string() if request.headers else None
    return request.url[:5], hop.pin, headers, *map(meta.get, _SETUP_KEYS)


def _response(request: Request, status: int, reception: ResponseBuffer) -> Response:
    headers = reception.headers()
    if request.meta.get("proxy"):
        check_proxy_answer(status, headers.get(b"Server") or b"")
    dict.pop(headers, b"Content-Encoding", None)
    body = b"".join(reception.chunks)
    response_class = _class_for(header(headers, b"Content-Type") or "")
    if response_class is Response:
        response_class = responsetypes.from_args(headers=headers, url=request.url, body=body)
    response = response_class(request.url, status=status, body=body, flags=["impersonate"])
    # Given to the constructor, they would be copied one by one.
    response.headers = headers
    return response
