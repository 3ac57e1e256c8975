"""A run's socket to the crawler process: the request goes out, and events come back."""

from __future__ import annotations

import socket
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from noxa.client.process import CrawlerProcess
from noxa.client.queue import Ticket
from noxa.core.errors import EngineError
from noxa.core.frames import READ_SIZE, Unpacker, pack
from noxa.core.messages import ACKNOWLEDGEMENT, Event, RunRequest

_decoder: msgspec.msgpack.Decoder[Event] = msgspec.msgpack.Decoder(Event)


class Connection:
    """Opens with the first read, once the queue allows it. One reader at a time."""

    def __init__(self, process: CrawlerProcess, request: RunRequest, host: str | None) -> None:
        self._process = process
        self._request = request
        self._host = host
        self._ticket: Ticket | None = None
        self._socket: socket.socket | None = None
        self._is_shut_down = False
        # Once, if the process turns out to have died before it accepted the request.
        self._may_reconnect = True
        self._unpacker = Unpacker()
        self._messages: deque[bytearray] = deque()

    def next_event(self) -> Event | None:
        """Of those that have been read."""
        return _decoder.decode(self._messages.popleft()) if self._messages else None

    def read(self) -> None:
        if not self._ticket:
            self._join_queue().wait()
        data = b""
        with self._reading():
            if not self._socket:
                self._connect(blocking=True).sendall(pack(self._request))
            data = self._in_mode(blocking=True).recv(READ_SIZE)
        self._receive(data)

    async def read_async(self) -> None:
        import asyncio

        loop = asyncio.get_running_loop()
        if not self._ticket:
            await self._join_queue().wait_async()
        data = b""
        with self._reading():
            if not self._socket:
                await loop.sock_sendall(self._connect(blocking=False), pack(self._request))
            data = await loop.sock_recv(self._in_mode(blocking=False), READ_SIZE)
        self._receive(data)

    def acknowledge(self) -> None:
        assert self._socket
        with suppress(ConnectionError):
            self._socket.send(ACKNOWLEDGEMENT)

    def shut_down(self) -> None:
        """Stops the run. Unlike `close`, it is safe beside a reader, which it wakes."""
        self._is_shut_down = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
        if self._ticket:
            self._ticket.leave()

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        if self._ticket:
            self._ticket.leave()

    def __del__(self) -> None:
        self.close()

    def _join_queue(self) -> Ticket:
        self._closings_at_start = self._process.closings
        queue = self._process.queue
        host = self._host
        self._ticket = queue.join_as_stream() if host is None else queue.join_as_call(host)
        if self._is_shut_down:
            self._ticket.leave()
        return self._ticket

    @contextmanager
    def _reading(self) -> Iterator[None]:
        assert self._ticket
        self._ticket.unread_since = None
        with suppress(ConnectionError):
            yield
        self._ticket.unread_since = time.monotonic()

    def _connect(self, *, blocking: bool) -> socket.socket:
        if not self._is_shut_down and not self._is_client_closed():
            self._socket, self._child = self._process.connect()
        if self._is_shut_down or not self._socket:
            raise ConnectionAbortedError
        return self._in_mode(blocking=blocking)

    def _in_mode(self, *, blocking: bool) -> socket.socket:
        assert self._socket
        if self._socket.getblocking() != blocking:
            self._socket.setblocking(blocking)
        return self._socket

    def _is_client_closed(self) -> bool:
        return self._process.closings != self._closings_at_start

    def _receive(self, data: bytes) -> None:
        if data:
            self._may_reconnect = False
            self._messages.extend(self._unpacker.feed(data))
        elif self._is_shut_down:
            return
        elif self._is_client_closed():
            raise EngineError("The client was closed before the run had ended.")
        elif self._socket:
            self._child.has_dropped_a_run = True
            if not self._may_reconnect:
                raise EngineError("The crawler process stopped before the run had ended.")
            self._socket.close()
            self._socket, self._may_reconnect = None, False
