"""Fetch a page with its stylesheets and manifest, and have its brand worked out."""

from __future__ import annotations

import asyncio

from noxa.core.messages import Branded, Finished, Result
from noxa.core.source import Source
from noxa.core.urls import request_url, shown_url, split_user_info
from noxa.core.visits import Entry
from noxa.download.hop import FetchError, Hop
from noxa.engine.visitor import LocalVisitor
from noxa.pipelines.items import Fetched
from noxa.spiders.base import BaseSpider
from noxa.workers.pool import WorkerError
from noxa.workers.tasks import AnalyseBrand, FindBrandResources

# Stylesheets import further ones.
_MAX_ROUNDS = 4


class BrandSpider(BaseSpider):
    name = "noxa-brand"

    async def run(self) -> Finished:
        url = shown_url(self.run_context.named_urls[0])
        entry = Entry(0, url, "", is_named=True, may_be_private=True)
        with self.run_context.fetcher.lease() as lease:
            visit, response = await LocalVisitor(self.run_context, links_only=True).visit(
                entry, lease
            )
        page = visit.page
        assert page
        if response is not None and page.ok:
            source = Fetched.of(url, response, self.run_context.options).source
            try:
                resources = await self._resources(source, visit.is_private)
                await self.run_context.sink.send(
                    Branded(
                        await self.run_context.services.pool.run(AnalyseBrand(source, resources))
                    )
                )
                return Finished("done")
            except WorkerError as error:
                page.outcome, page.error = error.outcome, str(error)
        await self.run_context.sink.send(Result(page))
        return Finished("the URL failed", named_failures=1)

    async def _resources(self, source: Source, may_be_private: bool) -> list[Source]:
        resources: list[Source] = []
        for _ in range(_MAX_ROUNDS):
            wanted = await self.run_context.services.pool.run(FindBrandResources(source, resources))
            if not wanted:
                break
            fetched = await asyncio.gather(*(self._resource(url, may_be_private) for url in wanted))
            resources += [resource for resource, _ in fetched]
            # The next round's URLs may come from any of these.
            may_be_private &= all(is_private for resource, is_private in fetched if resource.body)
        return resources

    async def _resource(self, url: str, may_be_private: bool) -> tuple[Source, bool]:
        try:
            if (target := request_url(url)) is None:
                raise FetchError("It is not an http or https URL.")
            with self.run_context.fetcher.lease() as lease:
                reply = await self.run_context.fetcher.fetch(
                    target, Hop(may_be_private, lease=lease)
                )
            fetched = Fetched.of(url, reply.response, self.run_context.options)
            if fetched.refusal:
                raise FetchError(fetched.refusal.error or "")
        except FetchError as error:
            self.run_context.notice(f"Could not read {split_user_info(url)[0]}. {error}")
            return Source(b"", url), False
        return Source(fetched.source.body, url, fetched.source.content_type), reply.hop.is_private
