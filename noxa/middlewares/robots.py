"""Refuses what robots.txt disallows."""

from __future__ import annotations

from scrapy import Request

from noxa.core.urls import origin_of
from noxa.download.hop import FetchError, hop_of
from noxa.middlewares.base import Middleware


class RobotsMiddleware(Middleware):
    async def process_request(self, request: Request) -> None:
        hop = hop_of(request)
        if not hop.obeys_robots or request.meta.get("dont_obey_robotstxt"):
            return
        rules = await self.context.robots(origin_of(request.url), hop.may_be_private)
        if rules.file.error:
            raise FetchError(rules.file.error, rules.file.outcome, kind="robots")
        if not rules.allows(request.url):
            self.count("disallowed_by_robots")
            raise FetchError("robots.txt disallows it; --ignore-robots overrides.", "disallowed")
