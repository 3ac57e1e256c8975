"""Which site an address belongs to, and whether it is the site's home page."""

from __future__ import annotations

import re
from urllib.parse import urlsplit

from noxa.core.patterns import lazy_pattern

_HOME_PATH = lazy_pattern(
    r"(?:/[a-z]{2}(?:[-_][a-z]{2})?){0,2}/?(?:(?:index|home)(?:\.\w+)?)?", re.I
)


def host_and_path(url: str | None) -> tuple[str, str]:
    try:
        parts = urlsplit(url or "")
    except ValueError:
        return "", ""
    return (parts.hostname or "").rstrip("."), parts.path


def bare_host(host: str) -> str:
    return host.removeprefix("www.")


def is_same_site(host: str, site: str, *, with_subdomains: bool = False) -> bool:
    """Whether the host is the site, with or without `www`. Ports, where given, must be equal."""
    host, site = bare_host(host), bare_host(site)
    return host == site or (with_subdomains and host.endswith(f".{site}"))


def is_home_path(path: str) -> bool:
    """The root or its index file, perhaps under a country and a language, as in /ch/de/."""
    return _HOME_PATH.fullmatch(path) is not None
