"""Which providers are asked, in what order, and when one that failed is asked again."""

from __future__ import annotations

import asyncio
import shutil
import time
from collections.abc import Awaitable, Callable, Iterator
from importlib import import_module
from typing import TypeVar

from noxa.llm.errors import ProviderError
from noxa.llm.options import LlmOptions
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
        self.failures = 0
        self._options = options
        self._has_answered = False
        self._rest_until = 0.0
        # Until it has answered it gets one page at a time, so that only one waits in vain.
        self._slots = asyncio.Semaphore(1)

    @property
    def is_resting(self) -> bool:
        return self.failures >= _MAX_FAILURES and time.monotonic() < self._rest_until

    async def use(
        self, work: Callable[[Provider], Awaitable[T]], is_wanted: Callable[[Link], bool]
    ) -> T:
        async with self._slots:
            if not is_wanted(self):
                raise ProviderError(self.last_error)
            self._rest_until = time.monotonic() + _REST_SECONDS
            provider = await self._started()
            try:
                result = await work(provider)
            except ProviderError as error:
                self._note_failure(error)
                raise
            self._note_answer(provider)
            return result

    async def _started(self) -> Provider:
        try:
            # An SDK takes most of a second to import, which would stall every download.
            self.provider = self.provider or await asyncio.to_thread(self._create)
            if not self._has_answered:
                await self.provider.start()
        except ProviderError as error:
            self._note_failure(error)
            raise
        return self.provider

    def _create(self) -> Provider:
        module = import_module(f"noxa.llm.providers.{self.name}")
        provider_class: type[Provider] = getattr(module, PROVIDER_CLASSES[self.name])
        try:
            return provider_class(self._options.llm_model, self._options.llm_base_url)
        except Exception as error:
            raise ProviderError(f"its settings are invalid: {error}") from error

    def _note_failure(self, error: ProviderError) -> None:
        is_lasting = not (self._has_answered or error.is_transient or error.status == 400)
        self.failures += _MAX_FAILURES if is_lasting else 1
        self.last_error = str(error)
        self._rest_until = time.monotonic() + _REST_SECONDS

    def _note_answer(self, provider: Provider) -> None:
        if not self._has_answered:
            for _ in range(provider.concurrency - 1):
                self._slots.release()
        self._has_answered = True
        self.failures = 0


class Chain:
    def __init__(self, options: LlmOptions) -> None:
        names = (name for name in candidates(options) if is_configured(name, options))
        self.links = [Link(name, options) for name in names]

    def __iter__(self) -> Iterator[Link]:
        """Those that have not failed come first."""
        return iter(sorted(self.links, key=lambda link: link.failures > 0))

    def is_wanted(self, link: Link) -> bool:
        """One that failed is asked again only as the last hope, and then not for every page."""
        if link.failures == 0:
            return True
        return not link.is_resting and all(other.failures for other in self.links)

    async def aclose(self) -> None:
        for link in self.links:
            if link.provider is not None:
                await link.provider.aclose()
