"""The cookies that sites set during one run, by the rules of RFC 6265.

http.cookiejar follows older rules, which drop or change cookies that browsers keep, and Scrapy's
middleware downloads the public suffix list, which would go around any proxy.
"""

from __future__ import annotations

import re
import time
from collections.abc import Hashable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct, structs
from scrapy import Request

from noxa.core.sites import domains_of, own_domains

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_DATE_TOKEN = re.compile(r"[0-9A-Za-z:\x7f-\xff]+")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_DATE_FIELDS = {
    "time": re.compile(r"(\d\d?):(\d\d?):(\d\d?)(?!\d)"),
    "day": re.compile(r"\d\d?(?!\d)"),
    "month": re.compile("|".join(_MONTHS)),
    "year": re.compile(r"\d{2,4}(?!\d)"),
}


class Cookie(Struct):
    """The text is Latin-1, which keeps any bytes."""

    name: str
    value: str
    domain: str
    path: str
    is_host_only: bool = True
    is_secure: bool = False
    expires: float | None = None

    @property
    def is_expired(self) -> bool:
        return self.expires is not None and self.expires <= time.time()

    def applies_to(self, scheme: str, host: str, path: str) -> bool:
        """`host` is its domain or a subdomain."""
        return (
            (path == self.path or path.startswith(self.path.removesuffix("/") + "/"))
            and (host == self.domain or not self.is_host_only)
            and (scheme == "https" or not self.is_secure)
            and not self.is_expired
        )


class CookieJars:
    """One jar for each session, so that logins never share cookies."""

    def __init__(self) -> None:
        # By session and domain, and there in the order in which they were first set.
        self._cookies: dict[tuple[Hashable, str], dict[Hashable, Cookie]] = {}

    def __bool__(self) -> bool:
        return bool(self._cookies)

    def header_for(self, url: str, session: Hashable) -> list[bytes]:
        parts = urlsplit(url)
        host = parts.hostname or ""
        cookies = [
            cookie
            for domain in domains_of(host)
            for cookie in self._cookies.get((session, domain), {}).values()
            if cookie.applies_to(parts.scheme, host, parts.path or "/")
        ]
        cookies.sort(key=lambda cookie: -len(cookie.path))
        pairs = [f"{one.name}={one.value}" if one.name else one.value for one in cookies]
        return ["; ".join(pairs).encode("latin-1")] if pairs else []

    def store(self, lines: list[bytes], request: Request, session: Hashable) -> None:
        for line in lines:
            if cookie := _parse(line.decode("latin-1"), request.url):
                self._put(cookie, session)

    def export(self) -> list[dict[str, Any]]:
        """As plain data, for the next machine that visits the site. A slice has one session."""
        return [
            structs.asdict(cookie)
            for (session, _), cookies in self._cookies.items()
            if session is None
            for cookie in cookies.values()
        ]

    def restore(self, cookies: list[dict[str, Any]]) -> None:
        for fields in cookies:
            self._put(Cookie(**fields), None)

    def _put(self, cookie: Cookie, session: Hashable) -> None:
        cookies = self._cookies.setdefault((session, cookie.domain), {})
        key = cookie.name, cookie.path, cookie.is_host_only
        cookies[key] = cookie
        if cookie.is_expired:
            del cookies[key]


def _parse(line: str, url: str) -> Cookie | None:
    """An attribute that is unknown or cannot be read is ignored. Of repeats, the last counts."""
    pair, *attributes = line.split(";")
    # Browsers take a pair without "=" for a value without a name, and send it back as it came.
    name, value = _split_pair(pair if "=" in pair else f"={pair}")
    if not (name or value) or _CONTROL_CHARACTER.search(pair):
        return None
    parts = urlsplit(url)
    host, folder = parts.hostname or "", parts.path.rpartition("/")[0] or "/"
    cookie, domain, max_age = Cookie(name, value, host, folder), "", None
    for key, text in map(_split_pair, attributes):
        match key.lower():
            case "expires" if (moment := _parse_date(text)) is not None:
                cookie.expires = moment
            case "max-age" if re.fullmatch(r"-?\d+", text):
                max_age = float(text)
            case "domain" if text:
                domain = text.removeprefix(".").lower()
            case "path":
                cookie.path = text if text.startswith("/") else folder
            case "secure":
                cookie.is_secure = True
    if max_age is not None:
        cookie.expires = time.time() + max_age
    if domain and domain in own_domains(host):
        cookie.domain, cookie.is_host_only = domain, False
    elif domain not in ("", host):
        return None
    return cookie


def _split_pair(pair: str) -> tuple[str, str]:
    name, _, value = pair.partition("=")
    return name.strip(" \t"), value.strip(" \t")


def _parse_date(text: str) -> float | None:
    """The fields come in any order, and a time zone is ignored (RFC 6265, 5.1.1)."""
    found: dict[str, re.Match[str]] = {}
    for token in _DATE_TOKEN.findall(text.lower()):
        for field, pattern in _DATE_FIELDS.items():
            if field not in found and (match := pattern.match(token)):
                found[field] = match
                break
    with suppress(KeyError, ValueError):
        year, month = int(found["year"][0]), _MONTHS.index(found["month"][0]) + 1
        year += 2000 if year < 70 else 1900 if year < 100 else 0
        hour, minute, second = map(int, found["time"].groups())
        moment = datetime(year, month, int(found["day"][0]), hour, minute, second, tzinfo=UTC)
        return moment.timestamp() if year > 1600 else None
    return None
