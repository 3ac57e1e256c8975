"""A Run: the results of one batch, crawl, map or search, as they arrive."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from noxa.client.connection import Connection
from noxa.client.process import CrawlerProcess
from noxa.core import messages
from noxa.core.errors import EngineError, UsageError
from noxa.core.messages import Event, RunRequest, SyncSummary

if TYPE_CHECKING:
    import asyncio

T = TypeVar("T")

# Enough to show what went wrong, without growing with a run of millions of pages.
_MAX_KEPT_NOTICES = 1000
# How often a task looks whether another thread has finished reading.
_POLL_SECONDS = 0.01


@dataclass(slots=True)
class Progress:
    # Pages that have an outcome, failed, duplicate and unchanged ones included.
    done: int = 0
    failed: int = 0
    queued: int = 0
    unchanged: int = 0
    # Pages that were fetched, but whose LLM step failed.
    llm_failed: int = 0
    duplicates: int = 0


class Run(Generic[T]):
    """Iterate with `for` or `async for`. Closing it, or dropping it, stops the fetching.

    Fetching starts with the first result asked for, and keeps only a little ahead of the reader.
    Threads and tasks may share a Run; each result goes to one of them.
    """

    def __init__(
        self, process: CrawlerProcess, request: RunRequest, *, host: str | None = None
    ) -> None:
        """`host` marks a run that is closed after one result, and queues it with that host's."""
        self.progress = Progress()
        #: What the run has to say beside its results, such as a sitemap it could not read.
        self.notices: list[str] = []
        self.on_notice: Callable[[str], None] | None = None
        #: Called after a job's last result. If it raises, the results count as not delivered.
        self.before_delivered: Callable[[], None] | None = None
        #: Why the run ended; None while it goes on.
        self.stop_reason: str | None = None
        #: How many of the URLs that the caller named have failed. Set when the run ends.
        self.named_failures = 0
        #: A sync's number and counts. Set when the run ends.
        self.sync: SyncSummary | None = None
        self._connection = Connection(process, request, host)
        self._results: deque[Any] = deque()
        # Pages of a sync that are counted as done, and may yet come as changes.
        self._pending = 0
        self._reader_lock = threading.Lock()
        self._task_locks: dict[asyncio.AbstractEventLoop, asyncio.Lock] = {}

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        with self._reader_lock:
            try:
                while self._needs_data():
                    self._connection.read()
            except BaseException as error:
                self._stop_for(error)
                raise
            return self._next_result(StopIteration)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        import asyncio

        async with self._task_locks.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
            while not self._reader_lock.acquire(blocking=False):
                await asyncio.sleep(_POLL_SECONDS)
            try:
                while self._needs_data():
                    await self._connection.read_async()
            except BaseException as error:
                self._stop_for(error)
                raise
            else:
                return self._next_result(StopAsyncIteration)
            finally:
                self._reader_lock.release()

    def arrived(self) -> list[T]:
        """Take the further results that came together with the last one."""
        with self._reader_lock:
            results, self._results = self._results, deque()
        return list(results)

    def close(self, reason: str = "stopped by the caller") -> None:
        self.stop_reason = self.stop_reason or reason
        self._results = deque()
        self._connection.shut_down()
        # Otherwise the reader closes it, when it wakes.
        if self._reader_lock.acquire(blocking=False):
            self._connection.close()
            self._reader_lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    def _stop_for(self, error: BaseException) -> None:
        if isinstance(error, EngineError):
            self.close(str(error))
        else:
            self.close()
        self._connection.close()

    def _needs_data(self) -> bool:
        while not self._results and not self.stop_reason:
            if (event := self._connection.next_event()) is None:
                return True
            self._handle(event)
        return False

    def _next_result(self, end: type[Exception]) -> T:
        if results := self._results:
            result: T = results.popleft()
            return result
        self._connection.close()
        raise end

    def _handle(self, event: Event) -> None:
        match event:
            case messages.Result(page, queued):
                if page.change and self._pending:
                    self._pending -= 1
                else:
                    self._count(queued, failed=page.is_failure and not page.change)
                    self.progress.duplicates += page.outcome == "duplicate" and not page.change
                if page.llm and page.llm.error and page.change != "removed":
                    self.progress.llm_failed += 1
                self._results.append(page)
            case messages.Skipped(queued, failure, is_pending):
                self._count(queued, failed=failure is not None)
                self.progress.unchanged += failure is None and not is_pending
                self._pending += is_pending
                if failure:
                    self._note(failure)
            case messages.Mapped(entries):
                self.progress.done += len(entries)
                self._results.extend(entries)
            case messages.Branded(brand):
                self._results.append(brand)
            case messages.Sliced(result):
                self._results.append(result)
            case messages.Notice(text):
                self._note(text)
            case messages.AllSent():
                if self.before_delivered:
                    self.before_delivered()
                self._connection.acknowledge()
            case messages.Finished(reason, named_failures, sync):
                self.stop_reason, self.named_failures, self.sync = reason, named_failures, sync
            case messages.Aborted(reason, is_usage_error):
                self.stop_reason = reason
                raise UsageError(reason) if is_usage_error else EngineError(reason)

    def _count(self, queued: int, *, failed: bool) -> None:
        self.progress.done += 1
        self.progress.failed += failed
        self.progress.queued = queued

    def _note(self, text: str) -> None:
        if len(self.notices) < _MAX_KEPT_NOTICES:
            self.notices.append(text)
        if self.on_notice:
            self.on_notice(text)
