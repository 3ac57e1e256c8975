"""Which URLs belong to a crawl."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Iterable
from urllib.parse import unquote

from noxa.core.options import Options
from noxa.core.urls import origin_of, request_url, shown_url, with_https_upgrade
from noxa.frontier.assets import is_asset_url


class Scope:
    def __init__(self, named_urls: Iterable[str], options: Options) -> None:
        urls = filter(None, (request_url(shown_url(typed)) for typed in named_urls))
        self._named = {origin for url in urls for origin in with_https_upgrade(origin_of(url))}
        # The named origins, and those that their start URLs redirect to.
        self.origins = set(self._named)
        self._included = _any_of(options.include_paths)
        self._excluded = _any_of(options.exclude_paths)

    def follow_to(self, origin: str) -> None:
        self.origins |= with_https_upgrade(origin)

    def same_origin(self, links: list[str], page_url: str) -> list[str]:
        """It does not depend on `origins`, and so not on which start URL answers first."""
        own, named = tuple(with_https_upgrade(origin_of(page_url))), self._named
        return [link for link in links if link.startswith(own) or origin_of(link) in named]

    def wants(self, url: str) -> bool:
        return not is_asset_url(url) and self.allows_path(url)

    def allows_path(self, url: str) -> bool:
        return not self.excludes(url) and (not self._included or _matches(self._included, url))

    def excludes(self, url: str) -> bool:
        return self._excluded is not None and _matches(self._excluded, url)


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
