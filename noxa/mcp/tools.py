"""The tools. Their docstrings are what an agent reads about them."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from mcp.server.mcpserver import Context

from noxa.client.client import Client
from noxa.client.run import Run
from noxa.core.errors import EngineError, PageError, UsageError
from noxa.core.options import Options
from noxa.core.page import Page, as_json
from noxa.llm.tokens import count_tokens
from noxa.mcp import parameters as p
from noxa.mcp import reading
from noxa.mcp.digest import Digest, remark, summary
from noxa.mcp.groups import Fetch, Reach, Selection, with_parameter_names
from noxa.mcp.store import Store

T = TypeVar("T")

_DEFAULTS = Options()
_CHUNKS = {"chunks": True, "chunk_size": 1500}


class Tools:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._store = Store()
        # All use of the store is on this thread, so that a large page stalls no other fetch.
        self._thread = ThreadPoolExecutor(1)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._store.close()

    async def scrape(
        self, url: p.Url, *, format: p.Format = "markdown", call: Selection
    ) -> list[str]:
        """Fetch a web page or document (PDF, Word, Excel, CSV) and return its main content.
        A long one returns its start and an outline; `read` and `find` give the rest."""
        options = call.content(format)
        page = await self._fetch(url, call, options)
        reply = partial(reading.fetched, self._store, page, options)
        return await self._reply(reply, remark(page, call.max_tokens), call)

    async def crawl(
        self,
        context: Context,
        url: p.Url,
        *,
        depth: p.Depth = _DEFAULTS.depth,
        max_pages: p.MaxPages = 50,
        use_sitemap: p.UseSitemap = False,
        reach: Reach,
        format: p.Format = "markdown",
        call: Selection,
    ) -> list[str]:
        """Follow a site's links from a URL, obeying robots.txt. Returns the pages, or an index
        if they do not fit; then use `find` to search them and `read` to get one."""
        options = call.content(format)
        limits = {"depth": depth, "max_pages": max_pages, "sitemap": use_sitemap, **reach.options}
        run = self._client.crawl(url, browser=call.browser, **limits, **options, **_CHUNKS)
        digest = Digest(self._store, options, call.max_tokens)
        ending = await self._collect(run, digest, context, max_pages)
        return await self._call(digest.reply, [_why_stopped(run), *ending])

    async def batch(
        self, context: Context, urls: p.Urls, *, format: p.Format = "markdown", call: Selection
    ) -> list[str]:
        """Fetch several URLs at once. Returns the pages, or an index if they do not fit; then
        use `find` to search them and `read` to get one."""
        options = call.content(format)
        run = self._client.batch(urls, browser=call.browser, **options, **_CHUNKS)
        digest = Digest(self._store, options, call.max_tokens)
        ending = await self._collect(run, digest, context, len(urls))
        digest.sort_as(urls)
        return await self._call(digest.reply, ending)

    async def search(
        self,
        context: Context,
        query: p.WebQuery,
        num_results: p.Hits = _DEFAULTS.num,
        country: p.Country = "",
        lang: p.Language = "",
        format: p.Format = "markdown",
        max_tokens: p.MaxTokens = p.DEFAULT_TOKENS,
    ) -> list[str]:
        """Search the web and fetch the results, best first. Returns the pages, or an index if
        they do not fit; then use `find` to search them and `read` to get one."""
        options = Selection().content(format)
        run = self._client.search(
            query, num=num_results, country=country or None, lang=lang or None, **options, **_CHUNKS
        )
        digest = Digest(self._store, options, max_tokens, with_snippets=True)
        ending = await self._collect(run, digest, context, num_results)
        return await self._call(digest.reply, ending)

    async def map(
        self, url: p.Url, *, max_pages: p.MaxUrls = 5000, reach: Reach, call: Fetch
    ) -> list[str]:
        """List a site's URLs, one on each line, without their content."""
        run = self._client.map(url, max_pages=max_pages, browser=call.browser, **reach.options)
        with run:
            urls = [entry.url async for entry in run]
        if run.named_failures and not urls:
            raise EngineError(" ".join(_notices(run)) or f"{url} could not be mapped.")
        closing = summary(
            [f"URLs: {len(urls)}.", _why_stopped(run), *_notices(run)], call.max_tokens
        )
        return await self._result("\n".join(urls), closing, call)

    async def extract(
        self, url: p.Url, *, prompt: p.Request = "", schema: p.Schema, call: Selection
    ) -> list[str]:
        """Fetch a page and have a language model extract JSON from all of it. Give `prompt`,
        `schema` or both. Needs an LLM provider on the server."""
        if not prompt.strip() and not schema:
            raise UsageError("Give `prompt`, `schema` or both.")
        task = {"extract_prompt": prompt.strip() or None, "extract_json": schema or None}
        return await self._ask_model(url, call, task)

    async def summarize(
        self, url: p.Url, *, max_sentences: p.MaxSentences = _DEFAULTS.sentences, call: Selection
    ) -> list[str]:
        """Fetch a page and have a language model summarize all of it. Needs an LLM provider on
        the server."""
        return await self._ask_model(url, call, {"summarize": True, "sentences": max_sentences})

    async def diff(
        self, url: p.Url, *, previous_snapshot: p.Snapshot = "", call: Selection
    ) -> list[str]:
        """Fetch a page again and report, as JSON, what changed since a snapshot, or else since
        its last fetch in this session, whose selectors then apply."""
        options = call.content()
        old: Page | bytes | None
        if previous_snapshot.strip():
            # As bytes, it cannot be taken for the path of a file.
            old = previous_snapshot.encode(errors="replace")
        else:
            old, options = await self._last_fetch(url, options)
        if old is None:
            await self._call(self._store.keep_page, await self._fetch(url, call, options), options)
            raise UsageError(
                "There is nothing to compare with: no `previous_snapshot`, and no earlier fetch "
                "with these selectors. The page is now kept, so the next `diff` will work."
            )
        try:
            changes, new = await self._client.compare(
                url, old, browser=call.browser, **options, **_CHUNKS
            )
        except PageError as error:
            raise _failure(error.page) from None
        await self._call(self._store.keep_page, new, options)
        return await self._result(as_json(changes), remark(new, call.max_tokens), call)

    async def brand(self, url: p.Url, call: Fetch) -> list[str]:
        """Get a site's name, colours, fonts, logos and favicon as JSON."""
        brand = await self._client.brand(url, browser=call.browser)
        return await self._result(as_json(brand), "", call)

    async def read(
        self,
        url: p.Kept,
        section: p.SectionName = "",
        offset: p.Offset = 0,
        format: p.KeptFormat = "fetched",
        max_tokens: p.MaxTokens = p.DEFAULT_TOKENS,
    ) -> str:
        """Get a page that another tool has fetched, one section of it, or the continuation of
        any reply that was too long. Fetches nothing."""
        wanted = None if format == "fetched" else format
        return await self._call(reading.read, self._store, url, section, offset, wanted, max_tokens)

    async def find(
        self,
        query: p.Query,
        url: p.Scope = "",
        max_results: p.MaxResults = 8,
        max_tokens: p.MaxTokens = p.DEFAULT_TOKENS,
    ) -> str:
        """Get the passages that best match a query, each with a URL to cite, from all pages
        that the other tools have fetched. Matches words, not meanings. Fetches nothing."""
        scope = url.strip()
        return await self._call(reading.find, self._store, query, scope, max_results, max_tokens)

    async def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.wrap_future(self._thread.submit(function, *arguments))

    async def _fetch(self, url: str, call: Fetch, options: dict[str, Any]) -> Page:
        page = await self._client.scrape(url, browser=call.browser, **options, **_CHUNKS)
        if not page.ok:
            raise _failure(page)
        return page

    async def _reply(self, within: Callable[[int], str], closing: str, call: Fetch) -> list[str]:
        """`closing` is a block of its own, so that JSON stays JSON."""
        room = call.max_tokens - (count_tokens(closing) + 1 if closing else 0)
        return list(filter(None, [await self._call(within, room), closing]))

    async def _result(self, text: str, closing: str, call: Fetch) -> list[str]:
        return await self._reply(partial(reading.result, self._store, text), closing, call)

    async def _collect(
        self, run: Run[Page], digest: Digest, context: Context, limit: int
    ) -> list[str]:
        """Add each page to the digest, and return the run's notices."""
        # Leaving the block stops the fetching without an await, which a cancelled call cannot do.
        with run:
            try:
                async for page in run:
                    await self._call(digest.add, page)
                    done = run.progress.done
                    total = max(done, min(limit, done + run.progress.queued))
                    await context.report_progress(done, total, page.url)
            except EngineError as error:
                if run.progress.done == run.progress.failed + run.progress.duplicates:
                    raise
                raise EngineError(
                    f"{error} The pages fetched until then are kept for `find` and `read`."
                ) from None
        return _notices(run)

    async def _ask_model(self, url: str, call: Selection, task: dict[str, Any]) -> list[str]:
        options = call.content()
        page = await self._fetch(url, call, options | task)
        await self._call(self._store.keep_page, page, options)
        assert page.llm is not None
        if page.llm.error:
            raise EngineError(f"{page.llm.error} The page itself was fetched: `read` gives it.")
        answer = page.llm.summary or as_json(page.llm.data)
        return await self._result(answer, remark(page, call.max_tokens), call)

    async def _last_fetch(
        self, url: str, options: dict[str, Any]
    ) -> tuple[Page | None, dict[str, Any]]:
        entry = await self._call(self._store.get, url)
        if entry is None or not isinstance(entry.content, Page):
            return None, options
        is_alike = entry.options == options | {"format": entry.options["format"]}
        if is_alike or options == Selection().content():
            return entry.content, entry.options
        return None, options


def _failure(page: Page) -> EngineError:
    return EngineError(f"{page.outcome}: {page.error}")


def _why_stopped(run: Run[Any]) -> str:
    return with_parameter_names(f"Stopped: {run.stop_reason}.")


def _notices(run: Run[Any]) -> list[str]:
    """The last first: a summary is cut at its end, and a run closes with what it left out."""
    return [with_parameter_names(notice) for notice in reversed(run.notices)]
