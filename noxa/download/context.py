"""What belongs to one run. Handlers, middlewares and pipelines depend on it, not on a spider."""

from __future__ import annotations

import asyncio
import random
import time
from typing import Protocol
from weakref import WeakSet

from scrapy import signals
from scrapy.crawler import Crawler

from noxa.core import limits
from noxa.core.messages import Event, Notice, RunRequest
from noxa.core.urls import WEB_SCHEMES, host_of
from noxa.core.visits import HostMemory, RobotsFile
from noxa.download.cookies import CookieJars
from noxa.download.credentials import Credentials
from noxa.download.fetcher import Fetcher
from noxa.download.hop import Hop, RunStopped
from noxa.download.hosts import HostLimiter
from noxa.download.proxies import Proxies
from noxa.download.robots import AGENT, Rules, fetch_robots
from noxa.download.services import Services


class Sink(Protocol):
    """Where a run's events go."""

    def post(self, event: Event) -> None: ...

    async def send(self, event: Event) -> None:
        """Like `post`, but waits while the reader is behind."""


class RunContext:
    """Raises UsageError if the start URLs' logins cannot be used."""

    def __init__(
        self, crawler: Crawler, request: RunRequest, sink: Sink, *, is_in_project: bool
    ) -> None:
        self.crawler = crawler
        self.is_in_project = is_in_project
        self.request = request
        self.options = request.options
        self.sink = sink
        self.named_urls = [] if request.kind == "search" else request.targets
        is_batch = request.kind in ("scrape", "diff")
        self.credentials = Credentials(self.named_urls, self.options, is_batch=is_batch)
        self.proxies = Proxies(self.options.proxy)
        self.cookies = CookieJars()
        # Of a slice, whose notices go back with its result.
        self.notices: list[str] = []
        # Hosts that have answered, and so are flaky rather than down when they fail.
        self.live_hosts: set[str] = set()
        # Decides each host's identity under `--browser random`.
        self.seed = request.slice.seed if request.slice else random.getrandbits(32)
        self.services = Services.acquire()
        self.fetcher = Fetcher(crawler, self.services.budget)
        self._robots: dict[str, Rules] = {}
        self._crawl_delays: dict[str, float] = {}
        self._limiters: WeakSet[HostLimiter] = WeakSet()
        self._waits: set[asyncio.Future[None]] = set()
        crawler.signals.connect(self._close, signals.engine_stopped)

    @classmethod
    def of(cls, crawler: Crawler) -> RunContext | None:
        """None for a project's own spiders."""
        context = getattr(crawler.spider, "run_context", None)
        return context if isinstance(context, cls) else None

    @property
    def is_stopping(self) -> bool:
        return not self.crawler.engine.running

    @property
    def may_have_login(self) -> bool:
        """A project may log in by means of its own."""
        return self.is_in_project or bool(self.credentials)

    def notice(self, text: str) -> None:
        if self.request.slice:
            self.notices.append(text)
        else:
            self.sink.post(Notice(text))

    async def wait(self, future: asyncio.Future[None]) -> None:
        """Wait before a request is sent. Raises RunStopped if the run closes first."""
        self._waits.add(future)
        try:
            if self.is_stopping:
                self.end_waits()
            await future
        finally:
            self._waits.remove(future)

    async def sleep(self, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        elapsed: asyncio.Future[None] = loop.create_future()
        loop.call_later(seconds, lambda: None if elapsed.done() else elapsed.set_result(None))
        await self.wait(elapsed)

    def end_waits(self) -> None:
        for future in self._waits:
            if not future.done():
                future.set_exception(RunStopped())

    def limiter(self, url: str, slot: str | None = None) -> HostLimiter:
        """The host's limiter, with this run's limits among its own."""
        host = host_of(url)
        limiter = self.services.limiters[host, self.proxies.for_url(url)]
        delay = max(self.options.delay / 1000, self._crawl_delays.get(host, 0))
        configured = self.crawler.engine.downloader.per_slot_settings.get(slot or host, {})
        own = configured.get("concurrency", self.options.concurrency), delay
        if limiter.run_limits.get(self) != own:
            limiter.add_run(self, *own)
            self._limiters.add(limiter)
        return limiter

    def leave_hosts(self) -> None:
        """Withdraw this run's limits."""
        while self._limiters:
            self._limiters.pop().remove_run(self)

    async def robots(self, origin: str, may_be_private: bool) -> Rules:
        if not self._has_robots(origin):
            shared, key = self.services.robots, self._robots_key(origin, may_be_private)
            async with shared.lock(key):
                if not self._has_robots(origin):
                    if (file := shared.get(key)) is None:
                        file = await fetch_robots(self.fetcher, origin, may_be_private)
                        shared.put(key, file)
                    self._adopt_robots(origin, file)
        return self._robots[origin]

    def seconds_to_wait(self, host: str) -> float:
        """Until the host may be asked again. Each scheme may have its own proxy."""
        return max(self.limiter(f"{scheme}{host}/").seconds_to_wait for scheme in WEB_SCHEMES)

    def export(self, host: str) -> HostMemory:
        files = {origin: rules.file for origin, rules in self._robots.items()}
        return HostMemory(files, self.cookies.export(), host in self.live_hosts)

    def restore(self, host: str, memory: HostMemory) -> None:
        for origin, file in memory.robots.items():
            self._adopt_robots(origin, file)
        self.cookies.restore(memory.cookies)
        if memory.has_answered:
            self.live_hosts.add(host)

    def _has_robots(self, origin: str) -> bool:
        return origin in self._robots and self._robots[origin].file.expires > time.time()

    def _robots_key(self, origin: str, may_be_private: bool) -> tuple[object, ...]:
        """All that decides what the site answers, and whether this run may ask it."""
        options = self.options
        headers = tuple(self.credentials.headers_for(origin, Hop()).items())
        identity = options.browser, self.crawler.settings["USER_AGENT"], headers
        trust = may_be_private, options.allow_private, options.insecure
        return origin, self.proxies.for_url(origin), identity, trust

    def _adopt_robots(self, origin: str, file: RobotsFile) -> None:
        agent = self.crawler.settings["ROBOTSTXT_USER_AGENT"] or AGENT
        rules = self._robots[origin] = Rules(file, agent)
        host, delay = host_of(origin), min(rules.crawl_delay, limits.MAX_WAIT_SECONDS)
        current = max(self.options.delay / 1000, self._crawl_delays.get(host, 0))
        if delay > current and not self.options.ignore_robots:
            self._crawl_delays[host] = delay
            capped = f"; noxa waits {delay:g}" if delay < rules.crawl_delay else ""
            asked = f"{rules.crawl_delay:g} s between requests"
            self.notice(f"{origin}robots.txt asks for {asked}{capped}.")

    async def _close(self) -> None:
        self.leave_hosts()
        await self.services.release()
