"""libcurl's errors, as sentences that name the cause."""

from __future__ import annotations

import os
import re
from typing import cast

from curl_cffi import Curl, CurlECode, CurlError, CurlInfo

from noxa.core import limits
from noxa.download.hop import FetchError

_DETAIL = re.compile(r"curl: \(\d+\) (.*?)\.? See https://curl\.se", re.S)
_PERMANENT = {
    CurlECode.UNSUPPORTED_PROTOCOL: "The server does not speak HTTP",
    CurlECode.URL_MALFORMAT: "The URL is malformed",
    CurlECode.TOO_LARGE: "The reply's headers are too large",
    CurlECode.SSL_CACERT_BADFILE: "The CA bundle cannot be read; check SSL_CERT_FILE",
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
_TLS_ERRORS = (CurlECode.PEER_FAILED_VERIFICATION, CurlECode.SSL_CONNECT_ERROR)
# BoringSSL's name for the error, which libcurl gives only as text.
_NOT_TLS = "WRONG_VERSION_NUMBER"
# By OpenSSL's X509_V_ERR code: what is wrong, and which certificate would have to be trusted.
_CERTIFICATE_FAULTS = {
    # libcurl checks the name first, and then leaves the result unspecified.
    1: ("is for another host name", None),
    9: ("is not valid yet, or this machine's clock is wrong", None),
    10: ("has expired, or this machine's clock is wrong", None),
    18: ("is self-signed", "that certificate"),
    19: ("comes from an authority that is not trusted", "the authority's certificate"),
    20: (
        "has an unknown issuer: the server sends no intermediate certificate, or its authority "
        "is private",
        "the issuer's certificate",
    ),
}


def translate(
    error: CurlError, curl: Curl, *, host: str, proxy: str | None, timeout: float, max_size: int
) -> FetchError:
    code = CurlECode(error.code)
    detail = match[1] if (match := _DETAIL.search(str(error))) else code.name
    if proxy and (failure := _through_proxy(code, detail, curl, host, proxy)):
        return failure
    if code == CurlECode.FILESIZE_EXCEEDED:
        return FetchError(limits.too_large(max_size), "too_large")
    if code == CurlECode.OPERATION_TIMEDOUT:
        reason = f"The request timed out after {timeout:g} s; --timeout allows longer."
        return FetchError(reason, kind="timeout")
    if code == CurlECode.PEER_FAILED_VERIFICATION:
        fault = _certificate_fault(curl, CurlInfo.SSL_VERIFYRESULT, detail)
        return FetchError(
            f"The TLS certificate of {host} {fault}. "
            "--insecure skips the check, which lets others pose as the site."
        )
    if code == CurlECode.COULDNT_CONNECT:
        reason = f"Could not connect to {host}: the connection was refused, or there is no route."
        return FetchError(reason, kind="unreachable")
    if code == CurlECode.SSL_CONNECT_ERROR:
        if _NOT_TLS in detail:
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
    code: CurlECode, detail: str, curl: Curl, host: str, proxy: str
) -> FetchError | None:
    tunnel_status = cast(int, curl.getinfo(CurlInfo.HTTP_CONNECTCODE))
    # The handshake with the site begins only when the proxy has answered the CONNECT.
    if code in _TLS_ERRORS and not tunnel_status and proxy.lower().startswith("https:"):
        return FetchError(_proxy_tls_fault(code, detail, curl), kind="proxy")
    if tunnel_status in _REFUSALS:
        return _refusal(tunnel_status)
    if tunnel_status >= 300 or _SOCKS_TARGET_ERROR.search(detail):
        return FetchError(f"The proxy could not connect to {host} ({detail}).", kind="unreachable")
    if code == CurlECode.PROXY:
        return FetchError(detail, kind="proxy")
    if code in (CurlECode.COULDNT_CONNECT, CurlECode.COULDNT_RESOLVE_PROXY):
        return FetchError("it could not be reached", kind="proxy")
    return None


def _proxy_tls_fault(code: CurlECode, detail: str, curl: Curl) -> str:
    if code == CurlECode.PEER_FAILED_VERIFICATION:
        fault = _certificate_fault(curl, CurlInfo.PROXY_SSL_VERIFYRESULT, detail)
        return f"its TLS certificate {fault}. --insecure does not apply to proxies"
    if _NOT_TLS in detail:
        return "it does not speak TLS; try its address with http://"
    return f"the TLS handshake with it failed: {detail}"


def _certificate_fault(curl: Curl, result: CurlInfo, detail: str) -> str:
    code = cast(int, curl.getinfo(result))
    fault, missing = _CERTIFICATE_FAULTS.get(code, (f"is not valid ({detail})", None))
    if missing is None:
        return fault
    # curl_cffi passes over such a file without a word.
    if (path := os.environ.get("SSL_CERT_FILE")) and not os.path.exists(path):
        return f"{fault}. SSL_CERT_FILE names a file that does not exist"
    return (
        f"{fault}. If you trust it, add {missing} to a copy of the system's CA bundle, "
        "and name that file in SSL_CERT_FILE"
    )
