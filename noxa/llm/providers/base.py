"""What every provider shares: the deadline, the retries and the reading of errors."""

from __future__ import annotations

import asyncio
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable
from typing import Any, ClassVar

from msgspec import Struct, structs

from noxa.core.text import one_line
from noxa.llm import settings
from noxa.llm.endpoints import Endpoint
from noxa.llm.errors import (
    AnswerError,
    EmptyReply,
    PromptTooLong,
    ProviderError,
    RateLimited,
    TransientError,
    cut_off,
    refusal,
)
from noxa.llm.rate_limit import RateLimit
from noxa.llm.tokens import count_tokens

_RETRY_WAITS = (0.5, 2.0)
_MAX_RETRY_AFTER_SECONDS = 30.0
_MAX_REASON_LENGTH = 300
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|(prompt|input) is too long|input token count", re.IGNORECASE
)
# More than a whole minute's allowance of tokens. Any other 429 that speaks of tokens will pass.
_TOO_LARGE = re.compile("request too large", re.IGNORECASE)
# How the APIs, and the servers that imitate them, say that the model ended by itself.
_NORMAL_ENDS = set(
    "stop end_turn stop_sequence eos eos_token complete finish_reason_unspecified".split()
)

# A script or an agent starts a run for each page, and all of them meet the same limit.
_rate_limits: defaultdict[Endpoint, RateLimit] = defaultdict(RateLimit)


class Prompt(Struct, frozen=True):
    system: str
    user: str
    # For the provider's structured output. The empty schema asks for any JSON object.
    schema: dict[str, Any] | None = None

    @property
    def tokens(self) -> int:
        return count_tokens(self.system) + count_tokens(self.user)


class Provider(ABC):
    default_model: ClassVar[str] = ""
    default_timeout: ClassVar[float] = 120.0
    default_context: ClassVar[int] = 128_000
    concurrency: ClassVar[int] = 4

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.model = endpoint.model or self.default_model
        self.on_rate_limit: Callable[[], None] = lambda: None
        self.timeout = settings.timeout_seconds() or self.default_timeout
        self.context = settings.context_tokens() or self.default_context
        self._takes_schemas = True

    @property
    def destination(self) -> str:
        """Where the pages go, for the user to read."""
        return f"model {self.model} at {self.endpoint.address}"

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
        """The model's text. The wait for a rate limit does not count against the deadline."""
        limit = _rate_limits[self.endpoint]
        return await limit.call(lambda: self._send_by_deadline(prompt), self.on_rate_limit)

    async def _send_by_deadline(self, prompt: Prompt) -> str:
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
                if error.status not in (400, 422) and not isinstance(error, EmptyReply):
                    raise
        text = await self._send_with_retries(structs.replace(prompt, schema=None))
        self._takes_schemas &= prompt.schema is None
        return text

    async def _send_with_retries(self, prompt: Prompt) -> str:
        for usual_wait in _RETRY_WAITS:
            try:
                return await self._send_checked(prompt)
            except TransientError as error:
                wait = usual_wait if error.retry_after is None else error.retry_after
                if wait > min(_MAX_RETRY_AFTER_SECONDS, self.timeout):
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
            raise EmptyReply
        return text


def failure(
    endpoint: Endpoint,
    reason: str,
    status: int | None = None,
    retry_after: float | None = None,
    *,
    is_quota: bool = False,
) -> ProviderError | PromptTooLong:
    """The error for what a provider reported."""
    # The APIs share no code for a prompt that is too long, so only the wording tells.
    if status == 413 or _TOO_LARGE.search(reason) or (status != 429 and _TOO_LONG.search(reason)):
        return PromptTooLong()
    reason = shown_reason(endpoint, reason)
    if status == 429:
        return RateLimited(reason, retry_after=retry_after, is_quota=is_quota)
    if status is not None and (status == 408 or status >= 500):
        return TransientError(reason, status=status, retry_after=retry_after)
    if status in (401, 403) and not (endpoint.has_own_credentials or endpoint.key):
        reason = f"{reason.rstrip('.')}; set NOXA_LLM_API_KEY to the key for this address"
    return ProviderError(reason, status=status)


def shown_reason(endpoint: Endpoint, reason: str) -> str:
    return one_line(endpoint.without_secrets(reason))[:_MAX_REASON_LENGTH]


def error_message(body: object) -> str:
    """The sentence inside an error's JSON, however the server nests it."""
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return str(body or "no reason given")


def check_finished(reason: str | None) -> None:
    """Raise unless the reason that the server gives for the answer's end means it is whole."""
    match (reason or "stop").lower():
        case normal if normal in _NORMAL_ENDS:
            return
        case "length" | "model_length" | "max_tokens" | "pause_turn":
            raise cut_off()
        case "content_filter" | "refusal" | "safety":
            raise refusal()
        case "model_context_window_exceeded":
            raise PromptTooLong
        case "schema_enforcement_failed":
            raise AnswerError("the model could not give an answer that fits the schema")
        case "error":
            raise TransientError("the server broke off its answer")
    raise AnswerError(f"the answer ended early, for the reason {reason!r}")


def check_not_cut(prompt: Prompt, tokens_read: int | None) -> None:
    """Some servers drop the start of a long prompt, and only their count of tokens shows it.

    They read a power of two, or far less than was sent.
    """
    if tokens_read is None or not 1000 <= tokens_read < prompt.tokens:
        return
    is_round = any(abs(tokens_read - 2**power) <= 4 for power in range(10, 21))
    if is_round or tokens_read * 5 < prompt.tokens:
        raise PromptTooLong
