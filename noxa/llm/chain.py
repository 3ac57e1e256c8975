"""Asks the chosen providers in turn, and decides when one that failed is asked again."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import TypeVar

from noxa.core.text import one_line
from noxa.llm.endpoints import SERVICES, Endpoint
from noxa.llm.errors import ProviderError, TransientError
from noxa.llm.providers.base import Provider, shown_reason

T = TypeVar("T")

_MAX_FAILURES = 3
_REST_SECONDS = 60.0
_SLOW_FAILURE_SECONDS = 10.0
_MEMORY_SECONDS = 300.0

# A warm process starts a run for each call of an agent, and each would wait for the same failure.
_slow_until: dict[Endpoint, float] = {}


def create_provider(endpoint: Endpoint) -> Provider:
    """Imports the provider's SDK, which takes most of a second."""
    module = import_module(f"noxa.llm.providers.{endpoint.provider}")
    provider_class: type[Provider] = getattr(module, SERVICES[endpoint.provider].class_name)
    try:
        return provider_class(endpoint)
    except Exception as error:
        reason = shown_reason(endpoint, str(error))
        raise ProviderError(f"its settings are invalid: {reason}") from None


class ProviderState:
    """One provider in the chain, with its record in this run."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.name = endpoint.provider
        self.provider: Provider | None = None
        self.last_error = ""
        self._endpoint = endpoint
        self._failures = int(time.monotonic() < _slow_until.get(endpoint, 0))
        self._has_answered = False
        self._rest_until = 0.0
        # Until it has answered it gets one page at a time, so that only one waits in vain.
        self._slots = asyncio.Semaphore(1)

    async def use(
        self, work: Callable[[Provider], Awaitable[T]], *, retry_failed: bool
    ) -> T | None:
        """None if the provider was not asked, because it has failed before."""
        if self._is_avoided(retry_failed=retry_failed):
            return None
        async with self._slots:
            if self._is_avoided(retry_failed=retry_failed):
                return None
            began = time.monotonic()
            self._rest_until = began + _REST_SECONDS
            try:
                provider = await self._started()
                result = await work(provider)
            except ProviderError as error:
                self._note_failure(error, began)
                raise
            self._note_answer(provider)
            return result

    def _is_avoided(self, *, retry_failed: bool) -> bool:
        is_resting = self._failures >= _MAX_FAILURES and time.monotonic() < self._rest_until
        return self._failures > 0 and (is_resting or not retry_failed)

    async def _started(self) -> Provider:
        # In a thread, since the import would stall every download.
        self.provider = self.provider or await asyncio.to_thread(create_provider, self._endpoint)
        if not self._has_answered:
            await self.provider.start()
        return self.provider

    def _note_failure(self, error: ProviderError, began: float) -> None:
        may_recover = self._has_answered or isinstance(error, TransientError) or error.status == 400
        self._failures += 1 if may_recover else _MAX_FAILURES
        self.last_error = str(error)
        now = time.monotonic()
        self._rest_until = now + _REST_SECONDS
        if self.provider and now - began >= min(self.provider.timeout, _SLOW_FAILURE_SECONDS):
            _slow_until[self._endpoint] = now + _MEMORY_SECONDS

    def _note_answer(self, provider: Provider) -> None:
        if not self._has_answered:
            for _ in range(provider.concurrency - 1):
                self._slots.release()
        _slow_until.pop(self._endpoint, None)
        self._has_answered = True
        self._failures = 0


class Chain:
    def __init__(self, endpoints: list[Endpoint], notify: Callable[[str], None]) -> None:
        self._states = [ProviderState(endpoint) for endpoint in endpoints if endpoint.is_set_up]
        self._notify = notify
        # Those that have been given a page, in that order.
        self._announced: list[ProviderState] = []
        self._rate_limited: set[str] = set()

    async def first_answer(self, work: Callable[[Provider], Awaitable[T]]) -> T:
        """A provider that failed on an earlier page is asked only once the others have too."""

        def announced_work(provider: Provider) -> Awaitable[T]:
            self._announce(state, provider)
            return work(provider)

        unasked = list(self._states)
        for retry_failed in (False, True):
            for state in list(unasked):
                try:
                    result = await state.use(announced_work, retry_failed=retry_failed)
                except ProviderError:
                    unasked.remove(state)
                    continue
                if result is not None:
                    return result
        reasons = "; ".join(f"{state.name}: {state.last_error}" for state in self._states)
        raise ProviderError(f"no LLM provider answered ({reasons or 'none is set up'})")

    async def aclose(self) -> None:
        for state in self._states:
            if state.provider is not None:
                await state.provider.aclose()

    def _announce(self, state: ProviderState, provider: Provider) -> None:
        if state in self._announced:
            return
        notice = f"Sending pages to {state.name}: {provider.destination}."
        if self._announced:
            failed = self._announced[-1]
            notice = f"The LLM provider {failed.name} failed ({failed.last_error}). {notice}"
        self._announced.append(state)
        self._notify(one_line(notice))
        provider.on_rate_limit = lambda: self._announce_rate_limit(state.name)

    def _announce_rate_limit(self, name: str) -> None:
        if name not in self._rate_limited:
            self._rate_limited.add(name)
            self._notify(f"The LLM provider {name} limits the rate of calls; waiting for it.")
