"""The LLM step of a run: checked before anything is fetched, then applied to each page."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from noxa.core.errors import UsageError
from noxa.core.options import LlmOptions
from noxa.core.page import LlmResult, Page
from noxa.llm import settings
from noxa.llm.chain import SETUP, Chain, candidates, is_configured
from noxa.llm.errors import AnswerError, PromptTooLong, ProviderError

if TYPE_CHECKING:
    from noxa.llm.providers.base import Provider


def check_options(options: LlmOptions) -> None:
    """Raise UsageError unless the options make sense. Nothing is asked of any server."""
    _check_task(options)
    _check_provider_options(options)


class LlmStep:
    """Serves one run, on one event loop."""

    def __init__(self, options: LlmOptions, notify: Callable[[str], None]) -> None:
        self._options = options
        self._notify = notify
        self._chain = Chain(options)

    async def run(self, page: Page) -> LlmResult:
        if not page.content.markdown.strip():
            return LlmResult(None, None, error="The page has no content to give to a model.")
        try:
            return await self._chain.first_answer(lambda provider: self._apply(provider, page))
        except ProviderError as error:
            return LlmResult(None, None, error=_sentence(str(error)))

    async def aclose(self) -> None:
        await self._chain.aclose()

    async def _apply(self, provider: Provider, page: Page) -> LlmResult:
        from noxa.llm.tasks import PageTask

        task, options = PageTask(provider, page), self._options
        result = LlmResult(provider.name, provider.model)
        try:
            if options.summarize:
                result.summary = await task.summarize(options.sentences)
            else:
                result.data = await task.extract(options.extract_prompt, options.extract_json)
        except (AnswerError, PromptTooLong) as error:
            result.error = _sentence(str(error))
        except RecursionError:
            result.error = "The answer is nested too deeply, or a $ref in the schema is a loop."
        return result


def _sentence(reason: str) -> str:
    printable = "".join(c if c.isprintable() else " " for c in settings.without_secrets(reason))
    return f"{printable[0].upper()}{printable[1:].rstrip('.')}."


def _check_task(options: LlmOptions) -> None:
    if options.summarize and options.extracts:
        raise UsageError("Choose one: `summarize`, or `extract_prompt` and `extract_json`.")
    if options.extract_prompt is not None and not options.extract_prompt.strip():
        raise UsageError("The extraction prompt is empty: say what to extract.")
    if options.extract_json is not None:
        from noxa.llm.schemas import check_schema

        check_schema(options.extract_json)


def _check_provider_options(options: LlmOptions) -> None:
    if candidates(options)[0] not in SETUP:
        raise UsageError(
            f"Unknown LLM provider {options.llm_provider!r}: choose from {', '.join(SETUP)}."
        )
    if options.llm_base_url and not _is_web_address(options.llm_base_url):
        raise UsageError(
            "`llm_base_url` must be an http or https URL, like http://localhost:8080/v1."
        )
    settings.timeout_seconds()
    settings.context_tokens()


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def check_available(options: LlmOptions) -> None:
    """Raise UsageError unless a provider is set up. May block a few seconds on Ollama's server."""
    advice = {name: SETUP[name] for name in candidates(options)}
    if any(is_configured(name, options) for name in advice if name != "ollama"):
        return
    if "ollama" in advice:
        from noxa.llm.providers.ollama import probe

        try:
            probe(options.llm_model, options.llm_base_url)
            return
        except ProviderError as error:
            advice["ollama"] = str(error)
    if options.llm_provider is not None:
        name, step = advice.popitem()
        raise UsageError(f"The LLM provider {name} is not available: {step}.")
    steps = " ".join(f"For {name}: {step}." for name, step in advice.items())
    raise UsageError(f"No LLM provider is available. Set one up. {steps}")
