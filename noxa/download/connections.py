"""libcurl's open connections and reusable handles, and the buffer that a handle receives into."""

from __future__ import annotations

import asyncio
from collections.abc import Hashable
from dataclasses import dataclass, field
from io import BytesIO

from curl_cffi import AsyncCurl, Curl
from curl_cffi.const import CurlMOpt
from curl_cffi.curl import CURL_WRITEFUNC_ERROR
from scrapy.http import Headers

from noxa.download.budget import FREE_BYTES, OverBudget
from noxa.download.headers import header, media_type, parse_headers
from noxa.download.hop import FetchError, Hop
from noxa.frontier.assets import is_asset_type

_MAX_IDLE_CONNECTIONS = 256
# Servers hang up by then, and an open pool wakes the process ten times a second.
_IDLE_SECONDS = 120
_ENCODINGS = (b"Content-Encoding", b"Transfer-Encoding")


class ResponseBuffer:
    def __init__(self) -> None:
        self.head = BytesIO()
        self.reset(None)

    def reset(self, hop: Hop | None) -> None:
        self.head.seek(0)
        self.head.truncate()
        self.body = BytesIO()
        # Why the transfer was broken off from our side.
        self.refusal: Exception | None = None
        self._hop = hop
        self._headers: Headers | None = None

    def write(self, chunk: bytes) -> int:
        hop, received = self._hop, self.body.tell()
        assert hop
        if not received and hop.refuses_assets and self._is_asset(chunk):
            reason = "It is an image, an archive or another asset, so it was not downloaded."
            self.refusal = FetchError(reason, "unsupported")
        received += len(chunk)
        if received > FREE_BYTES and hop.lease:
            declared = self._declared_size()
            if not hop.lease.try_grow(max(received, declared or 0)):
                self.refusal = OverBudget(received, declared)
        return CURL_WRITEFUNC_ERROR if self.refusal else self.body.write(chunk)

    def headers(self) -> Headers:
        if self._headers is None:
            self._headers = parse_headers(self._final_head().splitlines()[1:])
        return self._headers

    def _declared_size(self) -> int | None:
        length = header(self.headers(), b"Content-Length") or ""
        is_plain = not any(header(self.headers(), name) for name in _ENCODINGS)
        return int(length) if is_plain and length.isdecimal() else None

    def _is_asset(self, start: bytes) -> bool:
        is_success = self._final_head().partition(b" ")[2].startswith(b"2")
        return is_success and is_asset_type(media_type(self.headers()), start)

    def _final_head(self) -> bytes:
        """Interim replies, such as 103 Early Hints, come before the one that counts."""
        return self.head.getvalue().rpartition(b"\nHTTP/")[2]


@dataclass(slots=True)
class Handle:
    curl: Curl = field(default_factory=Curl)
    buffer: ResponseBuffer = field(default_factory=ResponseBuffer)
    # What it was last set up for, if it can serve such a request again.
    setup: object = None


class ConnectionPool:
    """Within a pool, libcurl keeps connections apart by host, proxy and verification."""

    def __init__(self) -> None:
        self.multi = AsyncCurl()
        self.multi.setopt(CurlMOpt.MAXCONNECTS, _MAX_IDLE_CONNECTIONS)  # type: ignore[no-untyped-call]
        self.transfers = 0
        self.was_used = False
        self._spare: list[Handle] = []

    def take(self) -> Handle:
        self.transfers += 1
        self.was_used = True
        return self._spare.pop() if self._spare else Handle()

    def give_back(self, handle: Handle) -> None:
        self.transfers -= 1
        handle.buffer.reset(None)
        self._spare.append(handle)


class ConnectionPools:
    def __init__(self) -> None:
        self._pools: dict[Hashable, ConnectionPool] = {}
        self._closer: asyncio.Task[None] | None = None

    def __getitem__(self, key: Hashable) -> ConnectionPool:
        if key not in self._pools:
            self._pools[key] = ConnectionPool()
            self._closer = self._closer or asyncio.create_task(self._close_idle_pools())
        return self._pools[key]

    async def close(self) -> None:
        if self._closer:
            self._closer.cancel()
        for key in list(self._pools):
            await self._close(key)

    async def _close_idle_pools(self) -> None:
        while True:
            await asyncio.sleep(_IDLE_SECONDS)
            for key, pool in list(self._pools.items()):
                if not pool.was_used and not pool.transfers:
                    await self._close(key)
                pool.was_used = False

    async def _close(self, key: Hashable) -> None:
        await self._pools.pop(key).multi.close()  # type: ignore[no-untyped-call]
