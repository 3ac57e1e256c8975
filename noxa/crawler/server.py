"""The crawler process: it runs one Scrapy crawler for each order that a client sends."""

from __future__ import annotations

import asyncio
import gc
import itertools
import logging
import os
import signal
import socket
from contextlib import suppress
from typing import Any, NoReturn

import msgspec
from scrapy.crawler import Crawler
from scrapy.utils.misc import load_object
from scrapy.utils.reactor import install_reactor

from noxa.core.frames import READ_SIZE, Unpacker, pack
from noxa.core.messages import Aborted, Accepted, AllSent, Event, Result, RunRequest, Skipped
from noxa.core.spawn import debugging
from noxa.spiders.crawl import NoxaSpider
from noxa.spiders.settings import standalone_settings
from noxa.workers.fork_server import ForkServer
from noxa.workers.pool import Pool

logger = logging.getLogger(__name__)

SPIDERS: dict[str, type[NoxaSpider] | str] = {
    "scrape": NoxaSpider,
    "crawl": NoxaSpider,
    "diff": NoxaSpider,
    "map": "noxa.spiders.map.MapSpider",
    "brand": "noxa.spiders.brand.BrandSpider",
    "search": "noxa.spiders.search.SearchSpider",
    "slice": "noxa.spiders.slice.SliceSpider",
}
_WIND_DOWN_SECONDS = 0.5
# Results that follow each other within this time go in one write, which wakes the client once.
_GATHER_SECONDS = 0.02
# A finished Crawler is a web of cycles, and left alone the collector lets hundreds pile up.
_RUNS_PER_COLLECTION = 25


def serve(control: socket.socket, fork_server: ForkServer) -> None:
    if debugging():
        logging.basicConfig(level=logging.DEBUG, format="%(levelname)s %(name)s: %(message)s")
    else:
        logging.disable()
    install_reactor("twisted.internet.asyncioreactor.AsyncioSelectorReactor")
    from twisted.internet import reactor

    asyncio.get_event_loop().call_soon(_Server, control, fork_server)
    running: Any = reactor
    running.run(installSignalHandlers=False)


class _Server:
    def __init__(self, control: socket.socket, fork_server: ForkServer) -> None:
        self._control = control
        self._pool = Pool(fork_server)
        self._runs: set[asyncio.Task[None]] = set()
        self._accepting = True
        self._ended_runs = itertools.count(1)
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(control, self._accept)
        self._loop.add_signal_handler(signal.SIGTERM, self._wind_down)

    def _accept(self) -> None:
        data, descriptors, _, _ = socket.recv_fds(self._control, 1, 1)
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
            run = asyncio.create_task(self._run(socket.socket(fileno=descriptor)))
            self._runs.add(run)
            run.add_done_callback(self._forget)
        if not data:
            self._stop_accepting()

    def _forget(self, run: asyncio.Task[None]) -> None:
        self._runs.discard(run)
        if not self._accepting and not self._runs:
            self._exit()
        if next(self._ended_runs) % _RUNS_PER_COLLECTION == 0:
            gc.collect()

    def _stop_accepting(self) -> None:
        self._accepting = False
        self._loop.remove_reader(self._control)
        if not self._runs:
            self._exit()

    def _wind_down(self) -> None:
        """Give cancelled runs a moment to end what they started, such as an LLM's process."""
        self._stop_accepting()
        self._loop.call_later(_WIND_DOWN_SECONDS, self._exit)

    def _exit(self) -> NoReturn:
        self._pool.close()
        # A normal exit would wait for name look-ups, which cannot be cancelled.
        os._exit(0)

    async def _run(self, connection: socket.socket) -> None:
        reader, writer = await asyncio.open_unix_connection(sock=connection)
        client = _ClientSink(reader, writer)
        try:
            await self._crawl(await client.order(), client)
        except ConnectionError:
            logger.debug("The client left before it ordered")
        except Exception as error:
            logger.exception("The run failed")
            client.post(Aborted(f"Internal error ({type(error).__name__}: {error})."))
        client.flush()
        writer.close()
        with suppress(ConnectionError):
            await writer.wait_closed()

    async def _crawl(self, order: RunRequest, client: _ClientSink) -> None:
        client.post(Accepted())
        crawler = Crawler(load_object(SPIDERS[order.kind]), standalone_settings())
        watcher = asyncio.create_task(client.stop_when_gone(crawler))
        try:
            await crawler.crawl_async(order=order, sink=client, pool=self._pool)
        finally:
            watcher.cancel()


class _ClientSink:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._acknowledged = asyncio.Event()
        self._gathered: list[bytearray] = []
        self._is_gathering = False

    async def order(self) -> RunRequest:
        unpacker = Unpacker()
        while data := await self._reader.read(READ_SIZE):
            for message in unpacker.feed(data):
                return msgspec.msgpack.decode(message, type=RunRequest)
        raise ConnectionError

    async def stop_when_gone(self, crawler: Crawler) -> None:
        with suppress(ConnectionError):
            while await self._reader.read(1):
                self._acknowledged.set()
        await asyncio.shield(crawler.stop_async(mode="fast"))

    def post(self, event: Event) -> None:
        self._gathered.append(pack(event))
        self.flush()

    async def send(self, event: Event) -> None:
        frame = pack(event)
        self._gathered.append(frame)
        if not isinstance(event, Result | Skipped) or len(frame) > READ_SIZE:
            self.flush()
        elif not self._is_gathering:
            self._flush_and_gather()
        # If the client has gone, `stop_when_gone` ends the run.
        with suppress(ConnectionError):
            await self._writer.drain()
        if isinstance(event, AllSent):
            await self._acknowledged.wait()

    def flush(self) -> None:
        if self._gathered and not self._writer.is_closing():
            self._writer.write(b"".join(self._gathered))
        self._gathered.clear()

    def _flush_and_gather(self) -> None:
        self._is_gathering = bool(self._gathered)
        if self._is_gathering:
            self.flush()
            asyncio.get_running_loop().call_later(_GATHER_SECONDS, self._flush_and_gather)
