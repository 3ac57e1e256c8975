"""What every provider shares: the deadline, the retries and the reading of errors."""

from __future__ import annotations

import asyncio
import re
from abc import ABC, abstractmethod
from typing import Any, ClassVar

from msgspec import Struct, structs

from noxa.llm import settings
from noxa.llm.errors import AnswerError, PromptTooLong, ProviderError
from noxa.llm.tokens import count_tokens

_RETRY_WAITS = (0.5, 2.0)
_MAX_RETRY_AFTER_SECONDS = 30.0
_MAX_REASON_LENGTH = 300
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|(prompt|input) is too long|input token count"
    r"|request too large",
    re.IGNORECASE,
)


class Prompt(Struct, frozen=True):
    system: str
    user: str
    # For the provider's structured output. The empty schema asks for any JSON object.
    schema: dict[str, Any] | None = None

    @property
    def tokens(self) -> int:
        return count_tokens(self.system) + count_tokens(self.user)


class Provider(ABC):
    name: ClassVar[str]
    default_timeout: ClassVar[float] = 120.0
    default_context: ClassVar[int] = 128_000
    concurrency: ClassVar[int] = 4

    def __init__(self, model: str | None, base_url: str | None) -> None:
        self.model = model or ""
        self.base_url = base_url
        self.timeout = settings.timeout_seconds() or self.default_timeout
        self.context = settings.context_tokens() or self.default_context
        self._takes_schemas = True

    @property
    def answer_tokens(self) -> int:
        """The share of the context that is kept free for the answer."""
        return min(self.context // 3, 16_000)

    async def start(self) -> None:  # noqa: B027
        """Learn what has to be known before the first prompt is sized."""

    async def aclose(self) -> None:  # noqa: B027
        """Release connections."""

    @abstractmethod
    async def _send(self, prompt: Prompt) -> str:
        """One attempt."""

    async def answer(self, prompt: Prompt) -> str:
        """The model's text, within the deadline, which covers the retries too."""
        try:
            async with asyncio.timeout(self.timeout):
                return await self._send_with_fallback(prompt)
        except TimeoutError:
            reason = f"no answer within {self.timeout:g} s (NOXA_LLM_TIMEOUT sets this)"
            raise ProviderError(reason) from None

    async def _send_with_fallback(self, prompt: Prompt) -> str:
        """A server may reject structured output. The prompt's text holds the schema as well."""
        if prompt.schema is not None and self._takes_schemas:
            try:
                return await self._send_with_retries(prompt)
            except ProviderError as error:
                if error.status not in (400, 422):
                    raise
        text = await self._send_with_retries(structs.replace(prompt, schema=None))
        self._takes_schemas &= prompt.schema is None
        return text

    async def _send_with_retries(self, prompt: Prompt) -> str:
        for usual_wait in _RETRY_WAITS:
            try:
                return await self._send_checked(prompt)
            except ProviderError as error:
                wait = _seconds(error.retry_after, usual_wait)
                if not error.is_transient or wait > min(_MAX_RETRY_AFTER_SECONDS, self.timeout):
                    raise
            await asyncio.sleep(wait)
        return await self._send_checked(prompt)

    async def _send_checked(self, prompt: Prompt) -> str:
        try:
            text = await self._send(prompt)
        except (ProviderError, AnswerError, PromptTooLong):
            raise
        except Exception as error:
            # The SDKs do not check a reply's shape, so a wrong one fails in many ways.
            raise ProviderError(f"the reply is malformed ({type(error).__name__})") from error
        if not isinstance(text, str) or not text.strip():
            raise ProviderError("the reply is empty")
        return text


def failure(
    reason: str, status: int | None = None, retry_after: str | None = None
) -> ProviderError | PromptTooLong:
    """The error for what a provider reported."""
    if status == 413 or _TOO_LONG.search(reason):
        return PromptTooLong()
    reason = " ".join(settings.without_secrets(reason).split())[:_MAX_REASON_LENGTH]
    return ProviderError(reason, status=status, retry_after=retry_after)


def error_message(body: object) -> str:
    """The sentence inside an error's JSON, however the server nests it."""
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return str(body or "no reason given")


def check_not_cut(prompt: Prompt, tokens_read: int | None) -> None:
    """Some servers drop the start of a long prompt, and only their count of tokens shows it.

    They read a power of two, or far less than was sent.
    """
    if tokens_read is None or not 1000 <= tokens_read < prompt.tokens:
        return
    is_round = any(abs(tokens_read - 2**power) <= 4 for power in range(10, 21))
    if is_round or tokens_read * 5 < prompt.tokens:
        raise PromptTooLong


def _seconds(retry_after: str | None, default: float) -> float:
    try:
        return max(0.0, float(retry_after or default))
    except ValueError:
        return default
