"""Reading the files that options name, and the lists of proxies in them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from urllib.parse import quote, urlsplit

from noxa.core.errors import UsageError
from noxa.core.source import Source, Unextractable
from noxa.inputs.logins import hide_logins

_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")
_PROXY_FORMS = "host:port, host:port:user:password, or an http://, https:// or socks5:// URL"
_PROXY_WITH_LOGIN = re.compile(r"(\[[^\]]+\]|[^:@/]+):(\d+):([^:]+):(.*)")

_COMMENT = re.compile(r"(^|\s)#(\s.*|$)|^#.*")


def read_text(path: str, what: str) -> str:
    from noxa.extraction.documents.decoding import decode_text

    data = read_bytes(path, what)
    if not _is_text(data):
        raise UsageError(f"The {what} {path} is not plain text. Save it as text, or as CSV.")
    return decode_text(data)


def read_bytes(path: str, what: str) -> bytes:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            return file.read()
    except OSError as error:
        shown = hide_logins(path)
        raise UsageError(f"Cannot read the {what} {shown}: {error.strerror}.") from None


def _is_text(data: bytes) -> bool:
    """Read as text, a workbook, RTF or XML would give mangled entries instead of an error."""
    from noxa.extraction.documents.detect import detect_kind

    try:
        return detect_kind(Source(data)) not in ("pdf", "docx", "xlsx")
    except Unextractable:
        return False


def parse_proxy(typed: str) -> str | None:
    """The proxy as a URL, or None if it has none of the accepted forms."""
    scheme, _, rest = typed.strip().rpartition("://")
    scheme = scheme.lower() or "http"
    if login := _PROXY_WITH_LOGIN.fullmatch(rest):
        host, port, user, password = login.groups()
        rest = f"{quote(user, safe='')}:{quote(password, safe='')}@{host}:{port}"
    try:
        parts = urlsplit(f"//{rest}")
        complete = parts.hostname and (parts.port or "://" in typed) and parts.path in ("", "/")
    except ValueError:
        return None
    if not complete or scheme not in _PROXY_SCHEMES or re.search(r"[\s,;?#]", rest):
        return None
    # With socks5h the proxy resolves names, so that no DNS query leaves directly.
    return f"{'socks5h' if scheme == 'socks5' else scheme}://{parts.netloc}"


def checked_proxy(typed: str, where: str) -> str:
    proxy = parse_proxy(typed)
    if proxy is None:
        # The text is not repeated: it may hold a password.
        raise UsageError(f"{where} is not a proxy. Write {_PROXY_FORMS}.")
    return proxy


def read_proxies(path: str) -> list[str]:
    proxies = [
        checked_proxy(line.strip('"'), f"Line {number} of {path}")
        for number, line in content_lines(read_text(path, "proxy file"))
    ]
    if not proxies:
        raise UsageError(f"The proxy file {path} lists no proxy.")
    return proxies


def content_lines(text: str) -> Iterator[tuple[int, str]]:
    """The numbered lines, without comments and blank ones."""
    for number, line in enumerate(text.splitlines(), 1):
        if "#" in line:
            line = _COMMENT.sub("", line)
        if line.strip(' \t,;"\xa0\x1a'):
            yield number, line.strip(" \xa0\x1a")
