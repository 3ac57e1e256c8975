"""Queues the URLs of a crawl's sitemaps."""

from __future__ import annotations

import asyncio
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import aclosing, suppress

from noxa.core.url_variants import base_path
from noxa.core.urls import origin_of, request_url, shown_url
from noxa.download.context import RunContext
from noxa.download.hop import RunStopped
from noxa.engine.sitemaps import SitemapReader
from noxa.frontier.frontier import Frontier

_MARKDOWN_ENDING = re.compile(r"\.mdx?$")


class SitemapSeeds:
    """`dispatch` is called whenever there are more URLs to visit."""

    def __init__(
        self, context: RunContext, frontier: Frontier, dispatch: Callable[[], None]
    ) -> None:
        self._context = context
        self._frontier = frontier
        self._dispatch = dispatch
        self._begun: set[str] = set()
        self._starts: defaultdict[str, list[str]] = defaultdict(list)
        # Each site with what its `llms.txt` lists, and whether it is private.
        self._postponed: list[tuple[str, list[str], bool]] = []
        for url in filter(None, map(request_url, map(shown_url, context.named_urls))):
            self.add_start(url)

    def add_start(self, url: str) -> None:
        self._starts[origin_of(url)].append(url)

    def read_new_sites(self, tasks: asyncio.TaskGroup) -> None:
        if self._frontier.has_enough:
            return
        for origin, is_private in self._frontier.unmapped_sites():
            if origin not in self._begun:
                self._begun.add(origin)
                tasks.create_task(self._read(origin, is_private))

    def queue_postponed(self) -> bool:
        """An `llms.txt` lists markdown twins of pages, so it adds only what links did not reach."""
        postponed, self._postponed = self._postponed, []
        for origin, urls, is_private in postponed:
            wanted = [url for url in urls if not self._has_html_twin(url)]
            self._frontier.add_links(wanted, 0, is_private, mark="listed")
            self._frontier.mark_mapped(origin)
        return bool(postponed)

    def _has_html_twin(self, url: str) -> bool:
        path, is_markdown = _MARKDOWN_ENDING.subn("", url)
        base = base_path(path).removesuffix("/index")
        forms = (path, base, f"{base}/", f"{base}.html")
        return bool(is_markdown) and any(map(self._frontier.has_page, forms))

    async def _read(self, origin: str, is_private: bool) -> None:
        scope = self._frontier.scope
        assert scope
        reader = SitemapReader(
            self._context,
            origin,
            is_private,
            start_urls=self._starts[origin],
            is_in_scope=scope.is_on_subdomain,
        )
        listed: list[str] = []
        with suppress(RunStopped):
            async with aclosing(reader.batches()) as batches:
                async for entries in batches:
                    urls = (reader.as_linked(entry.url) for entry in entries)
                    if reader.is_partial:
                        listed += urls
                        continue
                    self._frontier.add_links(urls, 0, is_private, mark="listed")
                    self._dispatch()
                    await asyncio.sleep(0)
                    if self._frontier.has_enough:
                        return
            if listed:
                self._postponed.append((origin, listed, is_private))
            elif not reader.has_failed:
                self._frontier.mark_mapped(origin)
                if not reader.has_entries:
                    self._context.notice(
                        f"{origin} has no sitemap, so only its links are followed."
                    )
