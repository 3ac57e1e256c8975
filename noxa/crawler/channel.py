"""The crawler's end of one run's socket."""

from __future__ import annotations

import asyncio
from contextlib import suppress

import msgspec

from noxa.core.frames import READ_SIZE, Unpacker, pack
from noxa.core.messages import AllSent, Event, Result, RunRequest, Skipped

# Results that follow each other within this time go in one write, which wakes the client once.
_GATHER_SECONDS = 0.02


class Channel:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._acknowledged = asyncio.Event()
        self._gathered: list[bytearray] = []
        self._is_gathering = False
        self._large_write = asyncio.Lock()

    async def read_request(self) -> RunRequest:
        unpacker = Unpacker()
        while data := await self._reader.read(READ_SIZE):
            for message in unpacker.feed(data):
                return msgspec.msgpack.decode(message, type=RunRequest)
        raise ConnectionError

    async def wait_until_gone(self) -> None:
        with suppress(ConnectionError):
            while await self._reader.read(1):
                self._acknowledged.set()

    def post(self, event: Event) -> None:
        self._gathered.append(pack(event))
        self._flush()

    async def send(self, event: Event) -> None:
        frame = pack(event)
        if len(frame) > READ_SIZE or self._large_write.locked():
            # Half a frame would garble all that follows it.
            await asyncio.shield(self._write_in_pieces(frame))
        else:
            self._gathered.append(frame)
            if not isinstance(event, Result | Skipped):
                self._flush()
            elif not self._is_gathering:
                self._flush_and_gather()
            await self._drain()
        if isinstance(event, AllSent):
            await self._acknowledged.wait()

    async def close(self) -> None:
        async with self._large_write:
            pass
        self._flush()
        self._writer.close()
        with suppress(ConnectionError):
            await self._writer.wait_closed()

    async def _write_in_pieces(self, frame: bytearray) -> None:
        """Given it whole, the transport would copy what is left of it again and again."""
        async with self._large_write:
            self._write_gathered()
            for start in range(0, len(frame), READ_SIZE):
                self._write(frame[start : start + READ_SIZE])
                await self._drain()
            self._write_gathered()

    async def _drain(self) -> None:
        # If the client has gone, whoever waits for that ends the run.
        with suppress(ConnectionError):
            await self._writer.drain()

    def _flush(self) -> None:
        if not self._large_write.locked():
            self._write_gathered()

    def _write_gathered(self) -> None:
        self._write(b"".join(self._gathered))
        self._gathered.clear()

    def _write(self, data: bytes | bytearray) -> None:
        if not self._writer.is_closing():
            self._writer.write(data)

    def _flush_and_gather(self) -> None:
        self._is_gathering = bool(self._gathered)
        if self._is_gathering:
            self._flush()
            asyncio.get_running_loop().call_later(_GATHER_SECONDS, self._flush_and_gather)
