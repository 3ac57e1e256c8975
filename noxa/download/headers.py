"""Reading a response's headers."""

from __future__ import annotations

import time
from collections.abc import Iterator
from datetime import UTC
from email.utils import parsedate_to_datetime
from string import punctuation
from urllib.parse import quote

from scrapy.http import Headers

from noxa.core import media


def parse_headers(lines: list[bytes]) -> Headers:
    """Names are put in title case, so that ours are found without a search."""
    values: dict[bytes, list[bytes]] = {}
    for line in lines:
        name, colon, value = line.partition(b":")
        if colon:
            values.setdefault(name.title(), []).append(value.strip())
    headers = Headers()
    # Its own `update` would compare each name with all the others.
    dict.update(headers, values)
    return headers


def header(headers: Headers, name: bytes) -> str | None:
    """`name` is in title case. As Latin-1, the value keeps all its bytes."""
    values = dict.get(headers, name)
    if values is None and name in names_in(headers):
        values = headers.getlist(name)
    return values[-1].decode("latin-1") or None if values else None


def names_in(headers: Headers) -> Iterator[bytes]:
    """In title case, which a project's cache or middleware may not have used."""
    return map(bytes.title, headers)


def escape_bytes(value: bytes) -> str:
    """A URL in a header, with whatever is not ASCII percent-encoded as it came."""
    return quote(value, safe=punctuation + " \t")


def media_type(headers: Headers) -> str | None:
    return media.media_type(header(headers, b"Content-Type"))


def retry_after(headers: Headers) -> float | None:
    """The seconds that the server asks us to wait, whether it gives a number or a date."""
    value = (header(headers, b"Retry-After") or "").strip()
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    if (moment := _timestamp(value)) is None:
        return None
    # The server's own clock, since ours may differ.
    now = _timestamp(header(headers, b"Date") or "") or time.time()
    return max(0.0, moment - now)


def _timestamp(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
