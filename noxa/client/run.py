"""A Run: the results of one batch, crawl, map or search, as they arrive."""

from __future__ import annotations

import socket
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

import msgspec

from noxa.client.process import CrawlerProcess
from noxa.core import messages
from noxa.core.errors import EngineError, UsageError
from noxa.core.frames import READ_SIZE, Unpacker, pack
from noxa.core.messages import Event, RunRequest

T = TypeVar("T")

_decoder: msgspec.msgpack.Decoder[Event] = msgspec.msgpack.Decoder(Event)
# Enough to show what went wrong, without growing with a run of millions of pages.
_MAX_KEPT_NOTICES = 1000


@dataclass(slots=True)
class Progress:
    # Pages that have an outcome, failed and unchanged ones included.
    done: int = 0
    failed: int = 0
    queued: int = 0
    unchanged: int = 0


class Run(Generic[T]):
    """Iterate with `for` or `async for`. Closing it, or dropping it, stops the fetching.

    Fetching starts with the first result asked for, and keeps only a little ahead of the reader.
    """

    def __init__(self, process: CrawlerProcess, order: RunRequest) -> None:
        self.progress = Progress()
        #: What the run has to say beside its results, such as a sitemap it could not read.
        self.notices: list[str] = []
        self.on_notice: Callable[[str], None] | None = None
        #: Why the run ended; None while it goes on.
        self.stop_reason: str | None = None
        #: How many of the URLs that the caller named have failed. Set when the run ends.
        self.named_failures = 0
        self._process = process
        self._order = order
        self._socket: socket.socket | None = None
        # Once, if the process turns out to have died before it accepted the order.
        self._may_reconnect = True
        self._unpacker = Unpacker()
        self._messages: deque[bytearray] = deque()
        self._results: deque[Any] = deque()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        try:
            while self._needs_data():
                self._receive(self._read())
        except BaseException:
            self.close()
            raise
        return self._next_result(StopIteration)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        try:
            while self._needs_data():
                self._receive(await self._read_async())
        except BaseException:
            self.close()
            raise
        return self._next_result(StopAsyncIteration)

    def arrived(self) -> list[T]:
        """Take the further results that came together with the last one."""
        results = list(self._results)
        self._results.clear()
        return results

    def close(self, reason: str = "stopped by the caller") -> None:
        self.stop_reason = self.stop_reason or reason
        self._results.clear()
        if self._socket:
            # Unlike closing, this also wakes a reader in another task or thread.
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        if self._socket:
            self._socket.close()

    def _connect(self, *, blocking: bool) -> socket.socket:
        self._socket, self._child = self._process.connect()
        self._socket.setblocking(blocking)
        self._closings_at_start = self._process.closings
        return self._socket

    def _read(self) -> bytes:
        with suppress(ConnectionError):
            connection = self._socket
            if not connection:
                connection = self._connect(blocking=True)
                connection.sendall(pack(self._order))
            return connection.recv(READ_SIZE)
        return b""

    async def _read_async(self) -> bytes:
        import asyncio

        loop = asyncio.get_running_loop()
        with suppress(ConnectionError):
            connection = self._socket
            if not connection:
                connection = self._connect(blocking=False)
                await loop.sock_sendall(connection, pack(self._order))
            return await loop.sock_recv(connection, READ_SIZE)
        return b""

    def _receive(self, data: bytes) -> None:
        if data:
            self._may_reconnect = False
            self._messages.extend(self._unpacker.feed(data))
        elif self._process.closings != self._closings_at_start and not self.stop_reason:
            raise EngineError("The client was closed before the run had ended.")
        elif self._socket and not self.stop_reason:
            self._child.has_dropped_a_run = True
            if not self._may_reconnect:
                self.stop_reason = "the crawler process stopped"
                raise EngineError("The crawler process stopped before the run had ended.")
            self._socket.close()
            self._socket, self._may_reconnect = None, False

    def _needs_data(self) -> bool:
        while self._messages and not self._results and not self.stop_reason:
            self._handle(_decoder.decode(self._messages.popleft()))
        return not self._results and not self.stop_reason

    def _next_result(self, end: type[Exception]) -> T:
        if not self._results:
            raise end
        result: T = self._results.popleft()
        return result

    def _handle(self, event: Event) -> None:
        match event:
            case messages.Result(page, queued):
                self._count(queued, failed=not page.ok and page.change is None)
                self._results.append(page)
            case messages.Skipped(queued, failure):
                self._count(queued, failed=failure is not None)
                self.progress.unchanged += failure is None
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
                assert self._socket
                with suppress(ConnectionError):
                    self._socket.send(messages.ACKNOWLEDGEMENT)
            case messages.Finished(reason, named_failures):
                self.stop_reason, self.named_failures = reason, named_failures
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
