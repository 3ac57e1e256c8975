"""Reading a response's headers."""

from __future__ import annotations

import time
from datetime import UTC
from email.utils import parsedate_to_datetime

from scrapy.http import Headers


def header(headers: Headers, name: str) -> str | None:
    value = headers.get(name)
    return value.decode("latin-1") if value else None


def media_type(headers: Headers) -> str | None:
    value = (header(headers, "Content-Type") or "").partition(";")[0].strip().lower()
    return value if value and value.isprintable() else None


def retry_after(headers: Headers) -> float | None:
    """The seconds that the server asks us to wait, whether it gives a number or a date."""
    value = (header(headers, "Retry-After") or "").strip()
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    if (moment := _timestamp(value)) is None:
        return None
    # The server's own clock, since ours may differ.
    now = _timestamp(header(headers, "Date") or "") or time.time()
    return max(0.0, moment - now)


def _timestamp(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
