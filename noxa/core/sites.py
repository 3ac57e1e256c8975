"""Which site an address belongs to, and whether it is the site's home page."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from noxa.core.patterns import lazy_pattern

if TYPE_CHECKING:
    from tldextract import TLDExtract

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


def domains_of(host: str) -> list[str]:
    """From the top-level domain down to the host."""
    labels = host.split(".")
    return [".".join(labels[start:]) for start in reversed(range(len(labels)))]


@lru_cache(1024)
def own_domains(host: str) -> list[str]:
    """Those of `domains_of` that are no public suffix, such as co.uk. An address has none."""
    parts = _public_suffixes()(host)
    if parts.ipv4 or ":" in host:
        return []
    return domains_of(host)[parts.suffix.count(".") + 1 + host.endswith(".") :]


@cache
def _public_suffixes() -> TLDExtract:
    """The list that comes with the package. It is slow to load, and many runs never need it."""
    from tldextract import TLDExtract

    return TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)
