"""A download handler that looks like a browser, reuses connections and enforces the limits.

It reads the same `meta` keys as scrapy-impersonate's: `impersonate`, `impersonate_args`,
`impersonate_curl_options` and `proxy`.
"""

from __future__ import annotations

import time
import warnings
from functools import lru_cache
from typing import Any, cast

from curl_cffi import Curl, CurlECode, CurlError, CurlHttpVersion, CurlInfo, CurlOpt
from curl_cffi.curl import DEFAULT_CACERT
from curl_cffi.requests import Headers as CurlHeaders
from curl_cffi.requests.utils import set_curl_options
from curl_cffi.utils import CurlCffiWarning
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.responsetypes import responsetypes

from noxa.core.urls import host_of
from noxa.download.connections import Handle, ResponseBuffer
from noxa.download.curl_errors import check_proxy_answer, translate
from noxa.download.headers import header, media_type
from noxa.download.hop import FetchError, Hop, hop_of
from noxa.download.services import Services

_COMPRESSIONS = ("gzip", "deflate", "br", "zstd")
_class_for = lru_cache(64)(responsetypes.from_content_type)


class _NotCompressed(Exception):
    """Content-Encoding holds something else, such as a charset. Browsers ignore that."""


class CurlDownloadHandler(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        self._max_size = settings.getint("DOWNLOAD_MAXSIZE")
        self._verify = settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES") and DEFAULT_CACERT
        self._services = Services.acquire()
        # curl_cffi takes every https:// proxy for a typing error. A real one gets its own error.
        warnings.filterwarnings("ignore", "Make sure you are using https over", CurlCffiWarning)

    async def download_request(self, request: Request) -> Response:
        try:
            return await self._download(request, decompress=True)
        except _NotCompressed:
            return await self._download(request, decompress=False)

    async def close(self) -> None:
        await self._services.release()

    async def _download(self, request: Request, *, decompress: bool) -> Response:
        hop, started = hop_of(request), time.monotonic()
        # A connection keeps its handshake, and its address whatever the name resolves to later.
        pool = self._services.connections[_profile_of(request), hop.is_private]
        handle = pool.take()
        curl, buffer = handle.curl, handle.buffer
        try:
            buffer.reset(hop)
            self._prepare(handle, request, decompress=decompress)
            await pool.multi.add_handle(curl)
            request.meta["download_latency"] = time.monotonic() - started
            return _response(request, cast(int, curl.getinfo(CurlInfo.RESPONSE_CODE)), buffer)
        except CurlError as error:
            raise self._failure(error, handle, request) from None
        except BaseException:
            pool.multi.remove_handle(curl)
            raise
        finally:
            if b"Set-Cookie" in buffer.head.getvalue().title():
                # Cookies are the run's, but libcurl keeps them too.
                curl.setopt(CurlOpt.COOKIELIST, "ALL")
            pool.give_back(handle)

    def _prepare(self, handle: Handle, request: Request, *, decompress: bool) -> None:
        """Setting a handle up takes long, so one that served a like request only gets the URL."""
        setup = self._reusable_setup(request) if decompress else None
        if setup is not None and setup == handle.setup:
            handle.curl.setopt(CurlOpt.URL, request.url)
            return
        handle.setup = None
        self._set_up(handle.curl, request, decompress=decompress)
        handle.curl.setopt(CurlOpt.HEADERDATA, handle.buffer.head)
        handle.curl.setopt(CurlOpt.WRITEFUNCTION, handle.buffer.write)
        handle.setup = setup

    def _reusable_setup(self, request: Request) -> object:
        """All that the handle of a plain GET depends on but its URL."""
        meta, hop = request.meta, hop_of(request)
        is_custom = "impersonate_args" in meta or "impersonate_curl_options" in meta
        if is_custom or request.method != "GET" or request.body or hop.is_pinned_through_proxy:
            return None
        headers = request.headers.to_string() if request.headers else None
        route = request.url[:5], hop.pin, meta.get("proxy")
        return route, headers, self._verify, self._limits(request)

    def _limits(self, request: Request) -> tuple[float, int]:
        meta = request.meta
        timeout = meta.get("download_timeout", self._timeout)
        return timeout, meta.get("download_maxsize", self._max_size)

    def _set_up(self, curl: Curl, request: Request, *, decompress: bool) -> None:
        curl.clean_handles_and_buffers()
        curl.reset()
        meta, hop = request.meta, hop_of(request)
        timeout, max_size = self._limits(request)
        options: dict[CurlOpt, Any] = {
            CurlOpt.PROTOCOLS_STR: "http,https",
            # It caps the size after decompression too.
            CurlOpt.MAXFILESIZE_LARGE: max_size,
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
        if hop.is_pinned_through_proxy:
            request = _pinned_through_proxy(request, hop)
            options[CurlOpt.HTTPPROXYTUNNEL] = True
        arguments: dict[str, Any] = {
            "impersonate": _profile_of(request),
            "proxy": request.meta.get("proxy"),
            "timeout": timeout,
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
            # Even with --insecure: the proxy is sent its password and all the traffic.
            proxy_verify_list=[DEFAULT_CACERT, arguments.pop("proxy_verify", None)],
            allow_redirects=False,
            trust_env=False,
            quote=False,
            curl_options=options,
            **arguments,
        )
        if request.url.startswith("http:"):
            # Browsers do not offer to upgrade plain HTTP to h2c.
            curl.setopt(CurlOpt.HTTP_VERSION, CurlHttpVersion.V1_1)

    def _failure(self, error: CurlError, handle: Handle, request: Request) -> Exception:
        curl, headers, failure = handle.curl, handle.buffer.headers(), handle.buffer.refusal
        if error.code == CurlECode.BAD_CONTENT_ENCODING:
            encoding = (header(headers, b"Content-Encoding") or "").lower()
            if not any(name in encoding for name in _COMPRESSIONS):
                return _NotCompressed()
        if failure is None:
            timeout, max_size = self._limits(request)
            failure = translate(
                error,
                curl,
                host=host_of(request.url),
                proxy=request.meta.get("proxy"),
                timeout=timeout,
                max_size=max_size,
            )
        if isinstance(failure, FetchError):
            failure.http_status = cast(int, curl.getinfo(CurlInfo.RESPONSE_CODE)) or None
            failure.content_type = media_type(headers)
        return failure


def _profile_of(request: Request) -> str:
    meta = request.meta
    return str(
        meta.get("impersonate_args", {}).get("impersonate") or meta.get("impersonate") or "chrome"
    )


def _pinned_through_proxy(request: Request, hop: Hop) -> Request:
    """The request in a form that leaves the proxy no name to resolve to a private address.

    An https URL through an HTTP proxy keeps its name, which the certificate then has to match.
    """
    assert hop.pin
    proxy: str = request.meta["proxy"]
    if proxy.startswith("socks5h:"):
        return request.replace(meta=request.meta | {"proxy": proxy.replace("5h:", "5:", 1)})
    if request.url.startswith("https:"):
        return request
    host, (_, port, addresses) = host_of(request.url), hop.pin.split(":", 2)
    url = request.url.replace(host, f"{addresses.partition(',')[0]}:{port}", 1)
    return request.replace(url=url, headers={b"Host": host, **request.headers})


def _response(request: Request, status: int, buffer: ResponseBuffer) -> Response:
    headers = buffer.headers()
    if request.meta.get("proxy"):
        check_proxy_answer(status, headers.get(b"Server") or b"")
    dict.pop(headers, b"Content-Encoding", None)
    body = buffer.body.getvalue()
    response_class = _class_for(header(headers, b"Content-Type") or "")
    if response_class is Response:
        response_class = responsetypes.from_args(headers=headers, url=request.url, body=body)
    response = response_class(request.url, status=status, body=body, flags=["impersonate"])
    # Given to the constructor, they would be copied one by one.
    response.headers = headers
    return response
