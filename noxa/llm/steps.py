"""The LLM step of a run: checked before anything is fetched, then applied to each page."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from typing import TYPE_CHECKING

from noxa.core.errors import UsageError
from noxa.core.options import LlmOptions
from noxa.core.page import LlmResult, Page
from noxa.core.text import one_line
from noxa.llm import settings
from noxa.llm.chain import Chain, create_provider
from noxa.llm.choice import HOW_TO_CHOOSE, choose
from noxa.llm.endpoints import SERVICES, Endpoint
from noxa.llm.errors import AnswerError, PromptTooLong, ProviderError

if TYPE_CHECKING:
    from noxa.llm.providers.base import Provider


def check_options(options: LlmOptions) -> None:
    """Raise UsageError unless the options make sense. No file is read and no server is asked."""
    _check_task(options)
    choose(options)
    settings.timeout_seconds()
    settings.context_tokens()


def check_available(options: LlmOptions) -> None:
    """Raise UsageError unless a provider is set up. May block a few seconds on Ollama's server."""
    choice = choose(options)
    advice = {}
    # Ollama comes last, since it is the only one that has to be asked.
    for endpoint in sorted(choice.endpoints, key=lambda each: each.provider == "ollama"):
        if (missing := _missing_setup(endpoint)) is None:
            return
        advice[endpoint.provider] = missing
    if len(advice) > 1:
        steps = " ".join(f"For {name}: {advice[name]}." for name in SERVICES)
        raise UsageError(f"No LLM provider is available. Set one up. {steps}")
    name, step = advice.popitem()
    message = f"The LLM provider {name} is not available: {step}."
    if choice.implied_by:
        message += f" It was chosen because of {choice.implied_by}. {HOW_TO_CHOOSE}"
    raise UsageError(message)


class LlmStep:
    """Serves one run, on one event loop. `notify` is told who gets the pages, before they do."""

    def __init__(self, options: LlmOptions, notify: Callable[[str], None]) -> None:
        self._options = options
        self._chain = Chain(choose(options).endpoints, notify)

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
        result = LlmResult(provider.endpoint.provider, provider.model)
        try:
            if options.summarize:
                result.summary = await task.summarize(options.sentences)
            else:
                result.data = await task.extract(options.extract_prompt, options.extract_json)
        except (AnswerError, PromptTooLong) as error:
            result.error = _sentence(provider.endpoint.without_secrets(str(error)))
        except RecursionError:
            result.error = "The answer is nested too deeply, or a $ref in the schema is a loop."
        return result


def _sentence(reason: str) -> str:
    reason = one_line(reason)
    return f"{reason[0].upper()}{reason[1:].rstrip('.')}."


def _check_task(options: LlmOptions) -> None:
    if options.summarize and options.extracts:
        raise UsageError("Choose one: `summarize`, or `extract_prompt` and `extract_json`.")
    if options.extract_prompt is not None and not options.extract_prompt.strip():
        raise UsageError("The extraction prompt is empty: say what to extract.")
    if options.extract_json is not None:
        from noxa.llm.schemas import check_schema

        check_schema(options.extract_json)


def _missing_setup(endpoint: Endpoint) -> str | None:
    """What the user has to do before the provider can be asked."""
    if endpoint.provider != "ollama":
        return None if endpoint.is_set_up else SERVICES[endpoint.provider].setup

    async def probe() -> None:
        async with aclosing(create_provider(endpoint)) as provider:
            await provider.start()

    try:
        # The caller's thread may have a running loop, as a notebook's does.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, probe()).result()
    except ProviderError as error:
        return str(error)
    return None
