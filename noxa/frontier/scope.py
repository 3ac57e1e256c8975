"""Which URLs belong to a crawl."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from noxa.core.options import Options
from noxa.core.sites import bare_host, own_domains
from noxa.core.urls import host_of, origin_of, request_url, shown_url, with_https_upgrade
from noxa.frontier.assets import is_asset_url


class Scope:
    def __init__(self, named_urls: Iterable[str], options: Options) -> None:
        urls = filter(None, (request_url(shown_url(typed)) for typed in named_urls))
        self.kind = options.scope
        self._named = {origin for url in urls for origin in with_https_upgrade(origin_of(url))}
        # The named origins, and those that their start URLs redirect to.
        self.origins = set(self._named)
        # Under the scope `path`, where the start URLs led. They have no scheme and no `www.`.
        self.folders: set[str] = set()
        self._named_domains = set(map(_domain_of, self._named)) if self.kind == "domain" else set()
        self._domains = set(self._named_domains)
        self._included = _any_of(options.include_paths)
        self._excluded = _any_of(options.exclude_paths)

    def follow_to(self, origin: str) -> None:
        self.origins |= with_https_upgrade(origin)
        if self.kind == "domain":
            self._domains.add(_domain_of(origin))

    def start_folder(self, url: str, links: Iterable[str]) -> str | None:
        """The folder that a start URL puts in the scope. /docs is one if it links below /docs/."""
        if self.kind != "path":
            return None
        path = url.partition("?")[0]
        parent, below = path[: path.rindex("/") + 1], f"{path}/"
        is_folder = parent == origin_of(url) and any(link.startswith(below) for link in links)
        return _place_of(below if is_folder else parent)

    def folder_of(self, url: str) -> str | None:
        """The start of the URL that is the outermost of the scope's folders."""
        path = f"{url.partition('?')[0]}/"
        start = end = len(path) - len(_place_of(path))
        while end := path.find("/", end) + 1:
            if path[start:end] in self.folders:
                return path[:end]
        return None

    def has_origin(self, origin: str) -> bool:
        return origin in self.origins or self.is_on_subdomain(origin)

    def is_on_subdomain(self, url: str) -> bool:
        """Whether the scope is `domain`, and the URL's host is under one of its domains."""
        return bool(self._domains) and _domain_of(origin_of(url)) in self._domains

    def in_folder(self, url: str) -> bool:
        return self.kind != "path" or self.folder_of(url) is not None

    def contains(self, url: str) -> bool:
        return self.has_origin(origin_of(url)) and self.in_folder(url)

    def split_links(self, links: list[str], page_url: str) -> tuple[list[str], list[str]]:
        """Those on the crawl's sites, and those that only the scope `domain` would add.

        It does not depend on `origins`, and so not on which start URL answers first.
        """
        origin = origin_of(page_url)
        own, named = tuple(with_https_upgrade(origin)), self._named
        kept = [link for link in links if link.startswith(own) or origin_of(link) in named]
        if len(kept) == len(links):
            return kept, []
        related = [
            link
            for link in links
            if not link.startswith(own) and self._is_related(origin_of(link), origin)
        ]
        return (kept + related, []) if self.kind == "domain" else (kept, related)

    def site_of(self, url: str) -> str:
        return _domain_of(origin_of(url)) if self.kind == "domain" else bare_host(host_of(url))

    def wants(self, url: str) -> bool:
        """Whatever its origin and folder."""
        return not is_asset_url(url) and self._passes_globs(url)

    def allows_path(self, url: str) -> bool:
        return self.in_folder(url) and self._passes_globs(url)

    def _is_related(self, origin: str, page_origin: str) -> bool:
        if origin in self._named:
            return False
        if self._named_domains and _domain_of(origin) in self._named_domains:
            return True
        # The list of suffixes is slow to load, and most links rule themselves out without it.
        ending = host_of(page_origin).split(".")[-2:]
        is_alike = host_of(origin).split(".")[-len(ending) :] == ending
        return is_alike and _domain_of(origin) == _domain_of(page_origin)

    def _passes_globs(self, url: str) -> bool:
        return not self.excludes(url) and (not self._included or _matches(self._included, url))

    def excludes(self, url: str) -> bool:
        return self._excluded is not None and _matches(self._excluded, url)


def _place_of(url: str) -> str:
    return bare_host(url.partition("://")[2])


@lru_cache(1024)
def _domain_of(origin: str) -> str:
    """The registrable domain, with any port. The host itself if it has none, as an address."""
    parts = urlsplit(origin)
    host = parts.hostname or ""
    return f"{next(iter(own_domains(host)), host)}:{parts.port}"


def _matches(globs: re.Pattern[str], url: str) -> bool:
    target = unquote(url[len(origin_of(url)) - 1 :])
    return bool(globs.match(target) or globs.match(target.partition("?")[0]))


def _any_of(globs: Iterable[str]) -> re.Pattern[str] | None:
    patterns = [fnmatch.translate(form) for glob in globs for form in _forms(glob)]
    return re.compile("|".join(patterns)) if patterns else None


def _forms(glob: str) -> list[str]:
    """`/docs/*` takes in `/docs` itself, and `/docs` or `/docs/` all that is below."""
    glob = unquote(re.sub(r"^https?://[^/]*", "", glob)).replace("/**/", "/*")
    if not glob.startswith(("/", "*")):
        glob = f"/{glob}"
    if glob == "/":
        return [glob]
    folder = re.sub(r"/\**$", "", glob)
    return [glob, folder, f"{folder}/*"] if folder else [glob]
