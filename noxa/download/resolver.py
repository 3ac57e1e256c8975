"""Resolves host names, and tells public addresses from private ones."""

from __future__ import annotations

import asyncio
import ipaddress
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from noxa.core.urls import host_of
from noxa.download.hop import FetchError

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_ANSWER_SECONDS = 300
_MAX_REMEMBERED_HOSTS = 10_000
_LOOPBACK = ("127.0.0.1", "::1")
# IPv6 prefixes whose last 32 bits are the IPv4 address that is really reached.
_IPV4_CARRIERS = [ipaddress.IPv6Network(prefix) for prefix in ("::ffff:0:0/96", "64:ff9b::/96")]
# More than asyncio's default, so that a few slow look-ups hold up no other host.
_lookups = ThreadPoolExecutor(64, "dns")


@dataclass(slots=True)
class Answer:
    is_private: bool
    # "host:port:addresses", as libcurl takes it. None where no name was resolved.
    pin: str | None
    expires: float


class Resolver:
    def __init__(self) -> None:
        self._answers: dict[tuple[str, bool], Answer] = {}

    async def vet(self, url: str, timeout: float, *, may_look_up: bool) -> Answer:
        """Without a look-up, only literal addresses and `localhost` can be found private."""
        host = host_of(url)
        if ":" not in host.rpartition("]")[2]:
            host += ":443" if url.startswith("https:") else ":80"
        answer = self._answers.get((host, may_look_up))
        if answer is None or answer.expires < time.monotonic():
            answer = await self._answer(host, timeout, may_look_up=may_look_up)
            if len(self._answers) >= _MAX_REMEMBERED_HOSTS:
                self._answers.clear()
            self._answers[host, may_look_up] = answer
        return answer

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

    async def _answer(self, host_and_port: str, timeout: float, *, may_look_up: bool) -> Answer:
        name = host_and_port.rpartition(":")[0]
        expires = time.monotonic() + _ANSWER_SECONDS
        try:
            return Answer(not self.is_public(ipaddress.ip_address(name.strip("[]"))), None, expires)
        except ValueError:
            is_local = name.rstrip(".").rpartition(".")[2] == "localhost"
        if not may_look_up and not is_local:
            return Answer(False, None, expires)
        found = _LOOPBACK if is_local else await self._look_up(name, timeout)
        addresses = list(dict.fromkeys(ipaddress.ip_address(text) for text in found))
        # A name with both kinds of address counts as public, and is reached only by those.
        public = [address for address in addresses if self.is_public(address)]
        pinned = (f"[{one}]" if one.version == 6 else str(one) for one in public or addresses)
        return Answer(not public, f"{host_and_port}:{','.join(pinned)}", expires)

    async def _look_up(self, name: str, timeout: float) -> list[str]:
        try:
            return await asyncio.wait_for(self.resolve(name), timeout)
        except TimeoutError:
            raise FetchError(f"The DNS look-up of {name} timed out.", kind="timeout") from None
        except (OSError, UnicodeError) as error:
            if getattr(error, "errno", None) == socket.EAI_AGAIN:
                reason = f"The host name {name} could not be resolved; the DNS server failed."
                raise FetchError(reason, kind="unreachable") from None
            raise FetchError(f"No such host: the name {name} does not resolve.") from None
