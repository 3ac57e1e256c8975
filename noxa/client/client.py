"""The client that the CLI, the Python functions and the MCP server are all fronts on."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from noxa.client.process import CrawlerProcess
from noxa.client.run import Run
from noxa.core.brand import Brand
from noxa.core.errors import PageError, UsageError
from noxa.core.messages import make_request
from noxa.core.options import ALL_OPTIONS, Command
from noxa.core.page import MapEntry, Page, as_json
from noxa.inputs.files import read_bytes
from noxa.inputs.options import check_names, check_options

if TYPE_CHECKING:
    from noxa.extraction.diff.compare import Diff

# A Page, its JSON as text, bytes or parsed, or the path of a file that holds it.
Snapshot: TypeAlias = Page | dict[str, Any] | list[Any] | str | bytes | os.PathLike[str]


class Client:
    """A warm crawler process that serves any number of runs, also at the same time.

    Options given here are the defaults of each call that takes them.
    """

    def __init__(self, **defaults: Any) -> None:
        check_names(defaults, ALL_OPTIONS, "a client")
        self._defaults = {name: value for name, value in defaults.items() if value is not None}
        self._process = CrawlerProcess()

    def start(self) -> None:
        """Start the process now, rather than with the first run."""
        self._process.start()

    def close(self) -> None:
        """End the process and every run in it. A later call starts a new one."""
        self._process.close()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    async def scrape(self, url: str, **options: Any) -> Page:
        async with self.batch([url], **options) as run:
            return await anext(run)

    def batch(self, urls: Iterable[str], **options: Any) -> Run[Page]:
        """One Page for each URL, in the order that they finish."""
        return self.run("scrape", urls, options)

    def crawl(self, url: str | Iterable[str], **options: Any) -> Run[Page]:
        return self.run("crawl", url, options)

    def map(self, url: str, **options: Any) -> Run[MapEntry]:
        return self.run("map", [url], options)

    def search(self, query: str, **options: Any) -> Run[Page]:
        """One Page for each hit, best first."""
        return self.run("search", [query], options)

    async def diff(self, url: str, snapshot: Snapshot, **options: Any) -> Diff:
        old = read_snapshot(snapshot, url)
        async with self.run("diff", [url], options) as run:
            return compare_pages(old, await anext(run))

    async def brand(self, url: str, **options: Any) -> Brand:
        async with self.run("brand", [url], options) as run:
            return brand_or_raise(await anext(run))

    def run(
        self, command: Command, targets: str | Iterable[str], options: Mapping[str, Any]
    ) -> Run[Any]:
        """Any command by its name, which is how the other methods start theirs."""
        checked = check_options(command, options, self._defaults)
        return Run(self._process, make_request(command, targets, checked))


def read_snapshot(snapshot: Snapshot, url: str | None) -> Page:
    from noxa.extraction.diff.compare import load_snapshot

    if isinstance(snapshot, Page):
        if not snapshot.ok:
            raise UsageError(f"The snapshot is of a page that failed: {snapshot.error}")
        return snapshot
    if isinstance(snapshot, dict | list):
        return load_snapshot(as_json(snapshot), url)
    if not isinstance(snapshot, str | bytes | os.PathLike):
        raise UsageError("Give the snapshot as a Page, its JSON, or the path of a file with it.")
    is_json = isinstance(snapshot, str) and snapshot.lstrip("\ufeff \t\r\n").startswith(("{", "["))
    if isinstance(snapshot, bytes) or (isinstance(snapshot, str) and is_json):
        return load_snapshot(snapshot, url)
    return load_snapshot(read_bytes(os.fspath(snapshot), "snapshot"), url)


def compare_pages(old: Page, new: Page) -> Diff:
    from noxa.extraction.diff.compare import compare

    if not new.ok:
        raise PageError(new)
    return compare(old, new)


def brand_or_raise(result: Brand | Page) -> Brand:
    if isinstance(result, Page):
        raise PageError(result)
    return result
