"""libcurl's errors, as sentences that name the cause."""

from __future__ import annotations

import re

from curl_cffi import CurlECode, CurlError

from noxa.core import limits
from noxa.download.hop import FetchError

_DETAIL = re.compile(r"curl: \(\d+\) (.*?)\.? See https://curl\.se", re.S)
_PERMANENT = {
    CurlECode.UNSUPPORTED_PROTOCOL: "The server does not speak HTTP",
    CurlECode.URL_MALFORMAT: "The URL is malformed",
    CurlECode.TOO_LARGE: "The reply's headers are too large",
    CurlECode.SSL_CACERT_BADFILE: "The file of trusted certificates cannot be read",
}
_TRANSIENT = {
    CurlECode.PARTIAL_FILE: "The connection closed before the whole body had come",
    CurlECode.GOT_NOTHING: "The server closed the connection without a reply",
    CurlECode.RECV_ERROR: "The connection was reset",
    CurlECode.SEND_ERROR: "The connection was reset",
    CurlECode.BAD_CONTENT_ENCODING: "The compressed body is damaged",
}
# These come from the far side of a SOCKS proxy; its other errors are its own.
_SOCKS_TARGET_ERROR = re.compile(r"complete SOCKS5 connection", re.I)
# Not every proxy answers a bad login with the 407 that is meant for it.
_REFUSALS = (401, 403, 407)
_FORWARD_PROXIES = (b"tinyproxy", b"squid")


def translate(
    error: CurlError, *, host: str, timeout: float, max_size: int, tunnel_status: int | None
) -> FetchError:
    """`tunnel_status` is None without a proxy, and 0 until the proxy has answered a CONNECT."""
    code = CurlECode(error.code)
    detail = match[1] if (match := _DETAIL.search(str(error))) else code.name
    if tunnel_status is not None and (failure := _through_proxy(code, detail, host, tunnel_status)):
        return failure
    if code == CurlECode.FILESIZE_EXCEEDED:
        return FetchError(limits.too_large(max_size), "too_large")
    if code == CurlECode.OPERATION_TIMEDOUT:
        reason = f"The request timed out after {timeout:g} s; --timeout allows longer."
        return FetchError(reason, kind="timeout")
    if code == CurlECode.PEER_FAILED_VERIFICATION:
        return FetchError(
            f"The TLS certificate of {host} is not trusted ({detail}); --insecure accepts it."
        )
    if code == CurlECode.COULDNT_CONNECT:
        reason = f"Could not connect to {host}: the connection was refused, or there is no route."
        return FetchError(reason, kind="unreachable")
    if code == CurlECode.SSL_CONNECT_ERROR:
        if "WRONG_VERSION_NUMBER" in detail:
            return FetchError(f"{host} does not speak TLS; try the URL with http://.")
        return FetchError(f"The TLS handshake with {host} failed ({detail}).", kind="unreachable")
    if code in _PERMANENT:
        return FetchError(f"{_PERMANENT[code]} ({detail}).")
    return FetchError(
        f"{_TRANSIENT.get(code, 'The transfer failed')} ({detail}).", kind="transient"
    )


def check_proxy_answer(status: int, server: bytes) -> None:
    """Plain HTTP has no tunnel, so a proxy's refusal arrives where the site's reply would."""
    if status == 407 or (status in _REFUSALS and server.lower().startswith(_FORWARD_PROXIES)):
        raise _refusal(status)


def _refusal(status: int) -> FetchError:
    return FetchError(f"it answered {status}; check its user name and password", kind="proxy")


def _through_proxy(
    code: CurlECode, detail: str, host: str, tunnel_status: int
) -> FetchError | None:
    if tunnel_status in _REFUSALS:
        return _refusal(tunnel_status)
    if tunnel_status >= 300 or _SOCKS_TARGET_ERROR.search(detail):
        return FetchError(f"The proxy could not connect to {host} ({detail}).", kind="unreachable")
    if code == CurlECode.PROXY:
        return FetchError(detail, kind="proxy")
    if code in (CurlECode.COULDNT_CONNECT, CurlECode.COULDNT_RESOLVE_PROXY):
        return FetchError("it could not be reached", kind="proxy")
    return None
