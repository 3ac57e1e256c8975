"""Visits URLs on other machines: one slice of a host at a time, so politeness holds across them."""

from __future__ import annotations

import asyncio
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace
from scrapy import Request

from noxa.cluster.broker import MAX_SLICES, require_celery
from noxa.core.messages import RunRequest
from noxa.core.options import LlmOptions
from noxa.core.sites import bare_host
from noxa.core.urls import host_of, origin_of, request_url, split_user_info, with_scheme
from noxa.core.visits import Entry, HostMemory, Slice, SliceResult, Visit
from noxa.download.budget import Lease
from noxa.download.context import RunContext
from noxa.engine.visitor import Visited
from noxa.frontier.scheduler import HostScheduler
from noxa.frontier.scope import Scope

_SLICE_SIZE = 64

_Waiting = deque[tuple[Entry, "asyncio.Future[Visit]"]]


def cluster_scheduler() -> HostScheduler:
    """A host's next slice fills up while its last one is out."""
    return HostScheduler(2 * _SLICE_SIZE, MAX_SLICES * _SLICE_SIZE)


class Coordinator:
    def __init__(self, context: RunContext, scope: Scope) -> None:
        require_celery()
        from noxa.cluster.dispatcher import Dispatcher

        self._context = context
        self._scope = scope
        self._loop = asyncio.get_running_loop()
        self._dispatcher = Dispatcher(context.options.broker or "", self._notice_from_thread)
        self._threads = ThreadPoolExecutor(MAX_SLICES, "slice")
        self._connected: asyncio.Future[None] | None = None
        self._waiting: dict[str, _Waiting] = {}
        self._memories: dict[str, HostMemory] = {}
        self._starts = _starts_by_host(context.named_urls)
        # The cookies that redirects bring to a host, until its next slice.
        self._brought: dict[str, list[dict[str, Any]]] = {}
        self._senders: set[asyncio.Task[None]] = set()
        self._said: set[str] = set()
        # The job and the LLM step stay with the coordinator.
        without_llm = msgspec.structs.asdict(LlmOptions())
        self._options = replace(context.options, job=None, broker=None, **without_llm)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._dispatcher.close()
        self._threads.shutdown(wait=False, cancel_futures=True)
        for sender in self._senders:
            sender.cancel()

    async def visit(self, entry: Entry, lease: Lease, template: Request | None = None) -> Visited:
        """A redirect to another host goes on in a slice of that host, and so at its pace."""
        visit = await self._visit_in_slice(entry)
        while visit.unfinished_chain:
            host = host_of(visit.url)
            cookies = self._memories[entry.host].cookies
            self._brought.setdefault(host, []).extend(_cookies_for(visit.url, cookies))
            entry = replace(entry, host=host, may_be_private=visit.is_private, begun=visit)
            visit = await self._visit_in_slice(entry)
        return visit, None

    async def _visit_in_slice(self, entry: Entry) -> Visit:
        if entry.host not in self._waiting:
            self._waiting[entry.host] = deque()
            sender = asyncio.create_task(self._send_slices(entry.host))
            self._senders.add(sender)
            sender.add_done_callback(self._senders.discard)
        visited: asyncio.Future[Visit] = self._loop.create_future()
        self._waiting[entry.host].append((entry, visited))
        return await visited

    async def _send_slices(self, host: str) -> None:
        waiting = self._waiting[host]
        try:
            # Only now, so that a finished job gives its results without a broker.
            self._connected = self._connected or self._loop.run_in_executor(
                self._threads, self._dispatcher.connect
            )
            await self._connected
            while waiting:
                await self._send_slice(host, waiting)
        except Exception as error:
            for _, visited in waiting:
                if not visited.done():
                    visited.set_exception(error)
        finally:
            del self._waiting[host]

    async def _send_slice(self, host: str, waiting: _Waiting) -> None:
        entries = [entry for (entry, _), _ in zip(waiting, range(_SLICE_SIZE), strict=False)]
        memory = self._memories.get(host) or HostMemory()
        memory.cookies += self._brought.pop(host, [])
        origins = list(filter(self._scope.has_origin, (f"http://{host}/", f"https://{host}/")))
        folders = [folder for folder in self._scope.folders if folder.startswith(bare_host(host))]
        work = Slice(entries, origins, memory, self._context.seed, folders)
        request = RunRequest("slice", self._starts.get(host, []), self._options, work)
        payload = msgspec.json.encode(request).decode()
        reply = await self._loop.run_in_executor(self._threads, self._dispatcher.run, payload)
        result = msgspec.json.decode(reply, type=SliceResult)
        self._memories[host] = result.memory
        for text in result.notices:
            self._notice(text)
        for entry, visited in reversed([waiting.popleft() for _ in entries]):
            if entry.id not in result.visits:
                waiting.appendleft((entry, visited))
            elif not visited.done():
                visited.set_result(result.visits[entry.id])
        # Even with no pause, the links of this slice get the time to join the next.
        await asyncio.sleep(max(result.seconds_to_wait, 0.005))

    def _notice_from_thread(self, text: str) -> None:
        self._loop.call_soon_threadsafe(self._notice, text)

    def _notice(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._context.notice(text)


def _starts_by_host(named_urls: list[str]) -> dict[str, list[str]]:
    """A worker needs start URLs only to know which origins get the user's headers and logins."""
    starts: dict[tuple[str, bool], str] = {}
    for typed in named_urls:
        bare, login = split_user_info(with_scheme(typed))
        if url := request_url(bare):
            starts[origin_of(url), bool(login)] = typed
    by_host: dict[str, list[str]] = {}
    for (origin, _), typed in starts.items():
        by_host.setdefault(host_of(origin), []).append(typed)
    return by_host


def _cookies_for(url: str, cookies: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Those that may go there. The jar has the last word."""
    name = urlsplit(url).hostname or ""
    return [c for c in cookies if f".{name}".endswith(f".{c['domain']}")]
