"""The crawler process: it runs one Scrapy crawler for each run that a client asks for."""

from __future__ import annotations

import asyncio
import gc
import itertools
import logging
import os
import signal
import socket
from typing import Any, NoReturn

from scrapy.crawler import Crawler
from scrapy.utils.misc import load_object
from scrapy.utils.reactor import install_reactor

from noxa.core.errors import UsageError
from noxa.core.messages import Aborted, Accepted, RunRequest
from noxa.core.spawn import debugging
from noxa.crawler.channel import Channel
from noxa.download.services import Services
from noxa.spiders.base import BaseSpider
from noxa.spiders.crawl import NoxaSpider
from noxa.spiders.settings import standalone_settings
from noxa.workers.fork_server import ForkServer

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
        self._services = Services.acquire(fork_server)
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
        self._services.pool.close()
        # A normal exit would wait for name look-ups, which cannot be cancelled.
        os._exit(0)

    async def _run(self, connection: socket.socket) -> None:
        channel = Channel(*await asyncio.open_unix_connection(sock=connection))
        try:
            await _crawl(await channel.read_request(), channel)
        except ConnectionError:
            logger.debug("The client left before it asked for anything")
        except UsageError as error:
            channel.post(Aborted(str(error), is_usage_error=True))
        except Exception as error:
            logger.exception("The run failed")
            channel.post(Aborted(f"Internal error ({type(error).__name__}: {error})."))
        await channel.close()


async def _crawl(request: RunRequest, channel: Channel) -> None:
    channel.post(Accepted())
    crawler = Crawler(load_object(SPIDERS[request.kind]), standalone_settings())
    watcher = asyncio.create_task(_stop_when_gone(channel, crawler))
    try:
        await crawler.crawl_async(request=request, sink=channel)
    finally:
        watcher.cancel()


async def _stop_when_gone(channel: Channel, crawler: Crawler) -> None:
    await channel.wait_until_gone()
    if isinstance(crawler.spider, BaseSpider):
        crawler.spider.cancel()
    await asyncio.shield(crawler.stop_async(mode="fast"))
