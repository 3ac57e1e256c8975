"""robots.txt as RFC 9309 has it, and Crawl-delay."""

from __future__ import annotations

import asyncio
import re
import time
from typing import TYPE_CHECKING

from protego import Protego
from scrapy import Request
from w3lib.encoding import html_to_unicode

from noxa.core import limits
from noxa.core.urls import host_of, origin_of
from noxa.core.visits import ROBOTS_UNREACHABLE, RobotsFile
from noxa.download.fetcher import RedirectError
from noxa.download.hop import FetchError, Hop, hop_of
from noxa.middlewares.base import Middleware
from noxa.middlewares.pacing import PacingMiddleware

if TYPE_CHECKING:
    from noxa.spiders.base import BaseSpider

AGENT = "noxa"

_KEEP_SECONDS = 24 * 3600
_RETRY_SECONDS = 60
_ANY_DISALLOW = re.compile(r"^\s*dis+al+\w*\s*:?[ \t]*[^\s#]", re.I | re.M)


class Rules:
    """What one origin's robots.txt says, or why it could not be read."""

    def __init__(self, file: RobotsFile, agent: str) -> None:
        self.file = file
        # Protego would also obey a group for any part of the name, such as "no".
        is_addressed = re.search(rf":\s*{re.escape(agent)}\b", file.text, re.I)
        self._agent = agent if is_addressed or agent != AGENT else "*"
        self._parsed = Protego.parse(file.text)
        self._forbids_something = bool(_ANY_DISALLOW.search(file.text))

    @property
    def sitemaps(self) -> list[str]:
        return list(self._parsed.sitemaps)

    @property
    def crawl_delay(self) -> float:
        return self._parsed.crawl_delay(self._agent) or 0

    def allows(self, url: str) -> bool:
        return not self._forbids_something or self._parsed.can_fetch(url, self._agent)


class RobotsMiddleware(Middleware):
    def __init__(self, spider: BaseSpider) -> None:
        super().__init__(spider)
        self._agent: str = spider.settings["ROBOTSTXT_USER_AGENT"] or AGENT
        self._rules: dict[str, Rules] = {}
        self._locks: dict[str, asyncio.Lock] = {}

    async def process_request(self, request: Request) -> None:
        hop = hop_of(request)
        if not hop.obeys_robots:
            return
        rules = await self.rules(origin_of(request.url), hop.may_be_private)
        if rules.file.error:
            raise FetchError(rules.file.error, rules.file.outcome, kind="robots")
        if not rules.allows(request.url):
            self.count("disallowed_by_robots")
            raise FetchError("robots.txt disallows it; --ignore-robots overrides.", "disallowed")

    async def rules(self, origin: str, may_be_private: bool) -> Rules:
        if not self._is_fresh(origin):
            async with self._locks.setdefault(origin, asyncio.Lock()):
                if not self._is_fresh(origin):
                    self._adopt(origin, await self._fetch(origin, may_be_private), announce=True)
        return self._rules[origin]

    def export(self) -> dict[str, RobotsFile]:
        return {origin: rules.file for origin, rules in self._rules.items()}

    def restore(self, files: dict[str, RobotsFile]) -> None:
        for origin, file in files.items():
            self._adopt(origin, file, announce=False)

    def _is_fresh(self, origin: str) -> bool:
        return origin in self._rules and self._rules[origin].file.expires > time.time()

    def _adopt(self, origin: str, file: RobotsFile, *, announce: bool) -> None:
        rules = self._rules[origin] = Rules(file, self._agent)
        gate = self.spider.middleware(PacingMiddleware).gate(host_of(origin))
        delay = min(rules.crawl_delay, limits.MAX_WAIT_SECONDS)
        if delay > gate.delay and not self.spider.options.ignore_robots:
            gate.delay = delay
            if announce:
                capped = f"; noxa waits {delay:g}" if delay < rules.crawl_delay else ""
                asked = f"{rules.crawl_delay:g} s between requests"
                self.spider.notice(f"{origin}robots.txt asks for {asked}{capped}.")

    async def _fetch(self, origin: str, may_be_private: bool) -> RobotsFile:
        hop = Hop(may_be_private, max_size=limits.MAX_BODY_BYTES)
        try:
            reply = await self.spider.fetcher.fetch(f"{origin}robots.txt", hop)
        except RedirectError:
            return RobotsFile(time.time() + _KEEP_SECONDS)
        except FetchError as error:
            return _after_failure(origin, error)
        status = reply.response.status
        if status >= 500:
            return _unreachable(origin, f"The server answered {status}.")
        text = _text_of(reply.response.body) if status < 300 else ""
        return RobotsFile(time.time() + _KEEP_SECONDS, text, reply.hop.is_private)


def _text_of(body: bytes) -> str:
    _, text = html_to_unicode("text/plain; charset=utf-8", body[: limits.MAX_ROBOTS_BYTES])
    lines = text.splitlines()
    # Half of a rule would forbid more than the whole.
    return "\n".join(lines[:-1] if len(body) > limits.MAX_ROBOTS_BYTES else lines)


def _after_failure(origin: str, error: FetchError) -> RobotsFile:
    if error.outcome == "blocked" and (error.http_status or 0) < 500:
        return RobotsFile(time.time() + _KEEP_SECONDS)
    if error.kind in ("transient", "timeout") or error.http_status:
        return _unreachable(origin, str(error))
    # The host itself cannot be had, which is the cause that the user needs to hear.
    return RobotsFile(time.time() + _RETRY_SECONDS, error=str(error), outcome=error.outcome)


def _unreachable(origin: str, cause: str) -> RobotsFile:
    reason = (
        f"{origin}{ROBOTS_UNREACHABLE}, which disallows the whole site; "
        f"--ignore-robots overrides. {cause}"
    )
    return RobotsFile(time.time() + _RETRY_SECONDS, error=reason)
