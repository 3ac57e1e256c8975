"""Which providers are asked, in what order, and when one that failed is asked again."""

from __future__ import annotations

import asyncio
import shutil
import time
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import TypeVar

from noxa.core.options import LlmOptions
from noxa.llm.errors import ProviderError
from noxa.llm.providers.base import Provider
from noxa.llm.settings import variable

T = TypeVar("T")

# In the order in which they are asked.
PROVIDER_CLASSES = {
    "gemini": "GeminiProvider",
    "openai": "OpenAiProvider",
    "ollama": "OllamaProvider",
    "anthropic": "AnthropicProvider",
}
SETUP = {
    "gemini": "install Gemini CLI (`npm install -g @google/gemini-cli`) and set GEMINI_API_KEY",
    "openai": "set OPENAI_API_KEY, or OPENAI_BASE_URL for a compatible server",
    "ollama": "start `ollama serve` and pull a model; set OLLAMA_HOST if it is not on this machine",
    "anthropic": "set ANTHROPIC_API_KEY",
}
_MAX_FAILURES = 3
_REST_SECONDS = 60.0
_SLOW_FAILURE_SECONDS = 10.0
_MEMORY_SECONDS = 300.0

# A warm process starts a run for each call of an agent, and each would wait for the same failure.
_slow_until: dict[tuple[str, str | None, str | None], float] = {}


def candidates(options: LlmOptions) -> list[str]:
    if options.llm_provider is not None:
        return [options.llm_provider.strip().lower()]
    # Whoever names a server does not want the page sent anywhere else.
    return ["openai"] if options.llm_base_url else list(PROVIDER_CLASSES)


def is_configured(name: str, options: LlmOptions) -> bool:
    """Ollama needs no setting: only asking its server tells."""
    match name:
        case "gemini":
            return shutil.which("gemini") is not None
        case "openai":
            settings = [options.llm_base_url, *map(variable, ["OPENAI_API_KEY", "OPENAI_BASE_URL"])]
            return any(settings)
        case "anthropic":
            return any(map(variable, ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"]))
    return True


class Link:
    """One provider in the chain, with its record in this run."""

    def __init__(self, name: str, options: LlmOptions) -> None:
        self.name = name
        self.provider: Provider | None = None
        self.last_error = ""
        self._key = (name, options.llm_model, options.llm_base_url)
        self._failures = int(time.monotonic() < _slow_until.get(self._key, 0))
        self._options = options
        self._has_answered = False
        self._rest_until = 0.0
        # Until it has answered it gets one page at a time, so that only one waits in vain.
        self._slots = asyncio.Semaphore(1)

    async def use(
        self, work: Callable[[Provider], Awaitable[T]], *, is_last_hope: bool
    ) -> T | None:
        """None if the provider was not asked, because it has failed before."""
        if self._is_avoided(is_last_hope):
            return None
        async with self._slots:
            if self._is_avoided(is_last_hope):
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

    def _is_avoided(self, is_last_hope: bool) -> bool:
        is_resting = self._failures >= _MAX_FAILURES and time.monotonic() < self._rest_until
        return self._failures > 0 and (is_resting or not is_last_hope)

    async def _started(self) -> Provider:
        # An SDK takes most of a second to import, which would stall every download.
        self.provider = self.provider or await asyncio.to_thread(self._create)
        if not self._has_answered:
            await self.provider.start()
        return self.provider

    def _create(self) -> Provider:
        module = import_module(f"noxa.llm.providers.{self.name}")
        provider_class: type[Provider] = getattr(module, PROVIDER_CLASSES[self.name])
        try:
            return provider_class(self._options.llm_model, self._options.llm_base_url)
        except Exception as error:
            raise ProviderError(f"its settings are invalid: {error}") from error

    def _note_failure(self, error: ProviderError, began: float) -> None:
        is_lasting = not (self._has_answered or error.is_transient or error.status == 400)
        self._failures += _MAX_FAILURES if is_lasting else 1
        self.last_error = str(error)
        now = time.monotonic()
        self._rest_until = now + _REST_SECONDS
        if self.provider and now - began >= min(self.provider.timeout, _SLOW_FAILURE_SECONDS):
            _slow_until[self._key] = now + _MEMORY_SECONDS

    def _note_answer(self, provider: Provider) -> None:
        if not self._has_answered:
            for _ in range(provider.concurrency - 1):
                self._slots.release()
        _slow_until.pop(self._key, None)
        self._has_answered = True
        self._failures = 0


class Chain:
    def __init__(self, options: LlmOptions) -> None:
        names = (name for name in candidates(options) if is_configured(name, options))
        self._links = [Link(name, options) for name in names]

    async def first_answer(self, work: Callable[[Provider], Awaitable[T]]) -> T:
        """A provider that failed on an earlier page is asked only once the others have too."""
        unasked = list(self._links)
        for is_last_hope in (False, True):
            for link in list(unasked):
                try:
                    if (result := await link.use(work, is_last_hope=is_last_hope)) is not None:
                        return result
                except ProviderError:
                    unasked.remove(link)
        reasons = "; ".join(f"{link.name}: {link.last_error}" for link in self._links)
        raise ProviderError(f"no LLM provider answered ({reasons or 'none is set up'})")

    async def aclose(self) -> None:
        for link in self._links:
            if link.provider is not None:
                await link.provider.aclose()
