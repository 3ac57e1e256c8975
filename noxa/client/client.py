"""The client that the CLI, the Python functions and the MCP server are all fronts on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from noxa.client.process import CrawlerProcess
from noxa.client.run import Run
from noxa.client.snapshots import Comparison, Snapshot, compare_pages, read_snapshot
from noxa.core.brand import Brand
from noxa.core.errors import PageError
from noxa.core.forking import no_fork
from noxa.core.messages import RunRequest, make_request
from noxa.core.options import OPTIONS, Command
from noxa.core.page import MapEntry, Page
from noxa.core.urls import host_of, shown_url
from noxa.inputs.logins import safe_to_report
from noxa.inputs.option_files import names_files, read_option_files
from noxa.inputs.options import check_names, make_options

if TYPE_CHECKING:
    from noxa.extraction.diff.compare import Diff

T = TypeVar("T")


@dataclass(slots=True)
class Call(Generic[T]):
    """A checked request with one result, for a thread or a task to wait for."""

    run: Run[Any]
    # Makes the result of what the crawler sent.
    finish: Callable[[Any], T]

    def result(self) -> T:
        with self.run:
            sent = next(self.run)
        return self.finish(sent)

    async def result_async(self, *, finish_in_thread: bool = False) -> T:
        with self.run:
            sent = await anext(self.run)
        return await _off_loop(partial(self.finish, sent), needed=finish_in_thread)


class Client:
    """A warm crawler process that serves any number of runs, also at the same time.

    Options given here are the defaults of each call that takes them.
    """

    def __init__(self, **defaults: Any) -> None:
        check_names(defaults, OPTIONS, "a client")
        self._defaults = read_option_files(defaults)
        self.process = CrawlerProcess()

    @classmethod
    def using(cls, process: CrawlerProcess) -> Self:
        """For a caller that started the process before it imported this module."""
        client = cls()
        client.process = process
        return client

    def start(self) -> None:
        """Start the process now, rather than with the first run."""
        self.process.start()

    def close(self) -> None:
        """End the process and every run in it. A later call starts a new one."""
        self.process.close()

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
        call = await _off_loop(partial(self.scrape_call, url, options), needed=names_files(options))
        return await call.result_async()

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
        return (await self.compare(url, snapshot, **options)).diff

    async def compare(self, url: str, snapshot: Snapshot, **options: Any) -> Comparison:
        """Like `diff`, with the page as it is now."""
        call = await _off_loop(partial(self.diff_call, url, snapshot, options), needed=True)
        return await call.result_async(finish_in_thread=True)

    async def brand(self, url: str, **options: Any) -> Brand:
        call = await _off_loop(partial(self.brand_call, url, options), needed=names_files(options))
        return await call.result_async()

    def run(
        self, command: Command, targets: str | Iterable[str], options: Mapping[str, Any]
    ) -> Run[Any]:
        """A command with many results, by its name."""
        return Run(self.process, self._request(command, targets, options))

    def scrape_call(self, url: str, options: Mapping[str, Any]) -> Call[Page]:
        return Call(self._single_run("scrape", url, options), lambda page: page)

    def diff_call(
        self, url: str, snapshot: Snapshot, options: Mapping[str, Any]
    ) -> Call[Comparison]:
        run = self._single_run("diff", url, options)
        return Call(run, partial(compare_pages, read_snapshot(snapshot, url)))

    def brand_call(self, url: str, options: Mapping[str, Any]) -> Call[Brand]:
        return Call(self._single_run("brand", url, options), _brand_or_raise)

    def _single_run(self, command: Command, url: str, options: Mapping[str, Any]) -> Run[Any]:
        request = self._request(command, [url], options)
        shown = shown_url(request.targets[0])
        return Run(self.process, request, host=host_of(shown) if "://" in shown else "")

    def _request(
        self, command: Command, targets: str | Iterable[str], options: Mapping[str, Any]
    ) -> RunRequest:
        given = read_option_files(options)
        # Some checks import what they need on their first use.
        with no_fork:
            checked = make_options(command, given, self._defaults)
        request = make_request(command, targets, checked)
        if command != "search":
            request.targets = [safe_to_report(target) for target in request.targets]
        return request


async def _off_loop(work: Callable[[], T], *, needed: bool) -> T:
    """In a thread, where the work reads a file or may take long."""
    import asyncio

    return await asyncio.to_thread(work) if needed else work()


def _brand_or_raise(result: Brand | Page) -> Brand:
    if isinstance(result, Page):
        raise PageError(result)
    return result
