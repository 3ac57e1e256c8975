"""Anthropic's Messages API."""

from __future__ import annotations

from typing import Any

import anthropic

from noxa.llm.errors import AnswerError, ConnectionFailed, PromptTooLong, cut_off, refusal
from noxa.llm.providers.base import Prompt, Provider, error_message, failure
from noxa.llm.schemas import names_every_property
from noxa.llm.settings import variable

DEFAULT_MODEL = "claude-haiku-5-5"


class AnthropicProvider(Provider):
    name = "anthropic"

    default_context = 200_000

    def __init__(self, model: str | None, base_url: str | None) -> None:
        super().__init__(model or variable("ANTHROPIC_MODEL") or DEFAULT_MODEL, base_url)
        key = variable("ANTHROPIC_API_KEY")
        self._client = anthropic.AsyncAnthropic(
            api_key=key,
            auth_token=None if key else variable("ANTHROPIC_AUTH_TOKEN"),
            base_url=base_url or variable("ANTHROPIC_BASE_URL") or "https://api.anthropic.com",
            max_retries=0,
            timeout=None,
        )
        self._messages = self._client.messages

    async def aclose(self) -> None:
        await self._client.close()

    async def _send(self, prompt: Prompt) -> str:
        try:
            reply = await self._messages.create(
                model=self.model,
                max_tokens=self.answer_tokens,
                system=prompt.system,
                messages=[{"role": "user", "content": prompt.user}],
                output_config=_output_config(prompt.schema),
            )
        except anthropic.APIStatusError as error:
            retry_after = error.response.headers.get("retry-after")
            raise failure(error_message(error.body), error.status_code, retry_after) from None
        except anthropic.APIConnectionError:
            raise ConnectionFailed(self._client.base_url) from None
        match reply.stop_reason:
            case "refusal":
                raise refusal()
            case "max_tokens" | "pause_turn":
                raise cut_off()
            case "model_context_window_exceeded":
                raise PromptTooLong
            case "schema_enforcement_failed":
                raise AnswerError("the model could not give an answer that fits the schema")
        return "".join(block.text for block in reply.content if block.type == "text")


def _output_config(schema: dict[str, Any] | None) -> Any:
    # The API closes every object, which would leave one of free-form keys empty.
    if not schema or not names_every_property(schema):
        return anthropic.omit
    try:
        return {"format": {"type": "json_schema", "schema": anthropic.transform_schema(schema)}}
    except (ValueError, TypeError):
        return anthropic.omit
