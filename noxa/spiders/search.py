"""Search the web through Serper, and scrape the hits side by side."""

from __future__ import annotations

import asyncio
import os
from itertools import count

import msgspec
from msgspec import Struct

from noxa.core.errors import EngineError, UsageError
from noxa.core.messages import Finished, Result
from noxa.core.page import Page
from noxa.core.text import one_line
from noxa.core.urls import request_url, split_user_info
from noxa.core.visits import Entry
from noxa.download.hop import FetchError, Hop
from noxa.engine.publisher import Publisher
from noxa.engine.visitor import LocalVisitor
from noxa.extraction.nodes import Block, Heading, Paragraph
from noxa.extraction.render.content import write_content
from noxa.spiders.base import BaseSpider

_DEFAULT_BASE_URL = "https://google.serper.dev"
_HITS_PER_PAGE = 10
_REMEDIES = {
    400: "It answers so for a bad query, and when the account has no credits left.",
    401: "Check SERPER_API_KEY.",
    403: "Check SERPER_API_KEY.",
    402: "The account's quota is used up.",
    429: "The account's quota or rate limit is used up.",
}


class _Hit(Struct):
    link: str | None = None
    title: str | None = None
    snippet: str | None = None


class _Answer(Struct):
    organic: list[_Hit] | None = None
    message: str | None = None


class SearchSpider(BaseSpider):
    name = "noxa-search"

    async def run(self) -> Finished:
        hits, may_be_private = await self._search()
        async with asyncio.TaskGroup() as tasks:
            pages = [tasks.create_task(self._page(hit, may_be_private)) for hit in hits]
            for rank, page in enumerate(pages, 1):
                await self.run_context.sink.send(Result(await page, len(pages) - rank))
        return Finished("every hit is done" if hits else "the search found nothing")

    async def _search(self) -> tuple[list[_Hit], bool]:
        options = self.run_context.options
        key = os.environ.get("SERPER_API_KEY", "").strip()
        if not key or not key.isprintable():
            raise UsageError("Search needs a key from serper.dev in SERPER_API_KEY.")
        base = os.environ.get("SERPER_BASE_URL") or _DEFAULT_BASE_URL
        endpoint = request_url(base.rstrip("/").removesuffix("/search") + "/search")
        if endpoint is None:
            raise UsageError("SERPER_BASE_URL is not a valid http or https URL.")
        hits: dict[str, _Hit] = {}
        hop = Hop(is_service=True)
        for number in count(1):
            found, known = await self._result_page(endpoint, key, number, hop), len(hits)
            hits |= {hit.link: hit for hit in found if hit.link and hit.link not in hits}
            # A page may be short although more follow, so only one with nothing new is the end.
            if len(hits) == known or len(hits) >= options.num or options.num <= _HITS_PER_PAGE:
                break
        return list(hits.values())[: options.num], hop.is_private

    async def _result_page(self, endpoint: str, key: str, number: int, hop: Hop) -> list[_Hit]:
        context, options = self.run_context, self.run_context.options
        query = {"q": context.request.targets[0], "num": min(options.num, _HITS_PER_PAGE)}
        query |= {"gl": options.country, "hl": options.lang, "page": number > 1 and number}
        try:
            response = await context.fetcher.download(
                endpoint,
                hop,
                method="POST",
                headers={"X-API-KEY": key, "Content-Type": "application/json"},
                body=msgspec.json.encode({name: value for name, value in query.items() if value}),
            )
        except FetchError as error:
            raise EngineError(f"The search failed. {error}") from None
        return _hits(response.status, response.body, key)

    async def _page(self, hit: _Hit, may_be_private: bool) -> Page:
        shown = one_line(split_user_info(hit.link or "")[0])
        page = Page.without_content(shown, "ok", None)
        if (url := request_url(shown)) is None:
            page = FetchError("The hit is not an http or https URL.", "unsupported").as_page(shown)
        elif not self.run_context.options.no_scrape:
            entry = Entry(0, url, "", may_be_private=may_be_private)
            with self.run_context.fetcher.lease() as lease:
                visit, _ = await LocalVisitor(self.run_context).visit(entry, lease)
            page = visit.page or page
            page.url = shown
        if self.run_context.options.no_scrape or not page.ok:
            self._fill_from_snippet(page, hit)
        await Publisher(self.crawler).publish(page)
        return page

    def _fill_from_snippet(self, page: Page, hit: _Hit) -> None:
        title, snippet = one_line(hit.title or ""), one_line(hit.snippet or "")
        page.metadata.title, page.metadata.description = title or None, snippet or None
        blocks: list[Block] = [Heading(1, [title])] if title else []
        blocks += [Paragraph([snippet])] if snippet else []
        page.content = write_content(blocks, page.metadata, self.run_context.options.content)


def _hits(status: int, body: bytes, key: str) -> list[_Hit]:
    try:
        answer = msgspec.json.decode(body, type=_Answer)
    except (msgspec.DecodeError, UnicodeError):
        if status == 200:
            raise EngineError("The search failed: the reply is not Serper's JSON.") from None
        answer = _Answer()
    if status != 200:
        said = f" ({one_line(answer.message).replace(key, '…')})" if answer.message else ""
        remedy = _REMEDIES.get(status, "")
        raise EngineError(f"The search failed: Serper answered {status}{said}. {remedy}".strip())
    return answer.organic or []
