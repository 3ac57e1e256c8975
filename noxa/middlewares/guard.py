"""Keeps public sites from leading a crawl into a private network."""

from __future__ import annotations

import asyncio
import ipaddress
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.http import Response

from noxa.core.urls import WEB_SCHEMES, host_of
from noxa.download.hop import FetchError, hop_of
from noxa.middlewares.base import Middleware

if TYPE_CHECKING:
    from noxa.spiders.base import BaseSpider

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_ANSWER_SECONDS = 300
_MAX_REMEMBERED_HOSTS = 10_000
_LOOPBACK = ("127.0.0.1", "::1")
# IPv6 prefixes whose last 32 bits are the IPv4 address that is really reached.
_IPV4_CARRIERS = [ipaddress.IPv6Network(prefix) for prefix in ("::ffff:0:0/96", "64:ff9b::/96")]
# More than asyncio's default, so that a few slow look-ups hold up no other host.
_lookups = ThreadPoolExecutor(64, "dns")


@dataclass(slots=True)
class _Answer:
    is_private: bool
    pin: str | None
    expires: float


class GuardMiddleware(Middleware):
    """Resolves each request's host, vets the addresses, and pins the download to them."""

    def __init__(self, spider: BaseSpider) -> None:
        super().__init__(spider)
        self._answers: dict[tuple[str, bool], _Answer] = {}

    async def process_request(self, request: Request) -> None:
        if not request.url.startswith(WEB_SCHEMES):
            raise FetchError("Only http and https URLs are fetched.", "unsupported")
        hop, answer = hop_of(request), await self._answer_for(request)
        if answer.is_private and not hop.is_service:
            self._check_private(host_of(request.url), hop.may_be_private)
        hop.is_private, hop.pin = answer.is_private, answer.pin

    async def process_response(self, request: Request, response: Response) -> Response:
        """A page from Scrapy's HTTP cache never passed us, but its links need its standing."""
        hop = hop_of(request)
        if "cached" in response.flags and hop.may_be_private:
            with suppress(FetchError):
                hop.is_private = (await self._answer_for(request)).is_private
        return response

    async def resolve(self, name: str) -> list[str]:
        found = await asyncio.get_running_loop().run_in_executor(
            _lookups, socket.getaddrinfo, name, None, 0, socket.SOCK_STREAM
        )
        return [str(address[0]) for *_, address in found]

    def is_public(self, address: Address) -> bool:
        if isinstance(address, ipaddress.IPv6Address):
            if any(address in prefix for prefix in _IPV4_CARRIERS):
                return self.is_public(ipaddress.IPv4Address(address.packed[-4:]))
            if address.sixtofour:
                return self.is_public(address.sixtofour)
            if address.is_site_local:
                return False
        return address.is_global and not address.is_multicast and not address.is_reserved

    async def _answer_for(self, request: Request) -> _Answer:
        port = 443 if request.url.startswith("https:") else 80
        # Behind a proxy the name is the proxy's to resolve: a query from here would leak it.
        is_proxied = bool(request.meta.get("proxy") or self.spider.options.proxy)
        key = (_with_port(host_of(request.url), port), is_proxied)
        answer = self._answers.get(key)
        if answer is None or answer.expires < time.monotonic():
            answer = await self._vet(*key)
            if len(self._answers) >= _MAX_REMEMBERED_HOSTS:
                self._answers.clear()
            self._answers[key] = answer
        return answer

    def _check_private(self, host: str, may_be_private: bool) -> None:
        if not self.spider.options.allow_private:
            remedy = "this server fetches public ones only, unless NOXA_ALLOW_PRIVATE=1 is set"
        elif not may_be_private:
            remedy = "a public site may not lead there, so name it yourself if you want it"
        else:
            return
        self.count("private_address_refused")
        raise FetchError(f"{host} is a private address; {remedy}.", "disallowed")

    async def _vet(self, host_and_port: str, is_proxied: bool) -> _Answer:
        name = host_and_port.rpartition(":")[0]
        expires = time.monotonic() + _ANSWER_SECONDS
        try:
            return _Answer(
                not self.is_public(ipaddress.ip_address(name.strip("[]"))), None, expires
            )
        except ValueError:
            is_local = name.rstrip(".").rpartition(".")[2] == "localhost"
        if is_proxied and not is_local:
            return _Answer(False, None, expires)
        found = _LOOPBACK if is_local else await self._look_up(name)
        addresses = list(dict.fromkeys(ipaddress.ip_address(text) for text in found))
        # A name with both kinds of address counts as public, and is reached only by those.
        public = [address for address in addresses if self.is_public(address)]
        pinned = (f"[{one}]" if one.version == 6 else str(one) for one in public or addresses)
        return _Answer(not public, f"{host_and_port}:{','.join(pinned)}", expires)

    async def _look_up(self, name: str) -> list[str]:
        timeout = self.spider.settings.getfloat("DOWNLOAD_TIMEOUT")
        try:
            return await asyncio.wait_for(self.resolve(name), timeout)
        except TimeoutError:
            raise FetchError(f"The DNS look-up of {name} timed out.", kind="timeout") from None
        except (OSError, UnicodeError) as error:
            if getattr(error, "errno", None) == socket.EAI_AGAIN:
                reason = f"The host name {name} could not be resolved; the DNS server failed."
                raise FetchError(reason, kind="unreachable") from None
            raise FetchError(f"No such host: the name {name} does not resolve.") from None


def _with_port(host: str, default: int) -> str:
    return host if ":" in host.rpartition("]")[2] else f"{host}:{default}"
