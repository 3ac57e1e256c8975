"""OpenAI, and any server that speaks its chat completions API."""

from __future__ import annotations

from typing import Any

import openai

from noxa.llm.errors import ConnectionFailed, cut_off, refusal
from noxa.llm.providers.base import Prompt, Provider, check_not_cut, error_message, failure
from noxa.llm.schemas import strict_schema
from noxa.llm.settings import variable

DEFAULT_MODEL = "gpt-5.4-mini"


class OpenAiProvider(Provider):
    name = "openai"

    def __init__(self, model: str | None, base_url: str | None) -> None:
        super().__init__(model or variable("OPENAI_MODEL") or DEFAULT_MODEL, base_url)
        self._client = openai.AsyncOpenAI(
            # The SDK demands a key even for a local server that has none.
            api_key=variable("OPENAI_API_KEY") or "none",
            base_url=base_url or variable("OPENAI_BASE_URL") or "https://api.openai.com/v1",
            max_retries=0,
            timeout=None,
        )
        self._completions = self._client.chat.completions

    async def aclose(self) -> None:
        await self._client.close()

    async def _send(self, prompt: Prompt) -> str:
        try:
            reply = await self._completions.create(
                model=self.model,
                messages=[
                    {"role": "system", "content": prompt.system},
                    {"role": "user", "content": prompt.user},
                ],
                response_format=_response_format(prompt.schema),
            )
        except openai.APIStatusError as error:
            retry_after = error.response.headers.get("retry-after")
            raise failure(error_message(error.body), error.status_code, retry_after) from None
        except openai.APIConnectionError:
            raise ConnectionFailed(self._client.base_url) from None
        choice = reply.choices[0]
        check_not_cut(prompt, reply.usage.prompt_tokens if reply.usage else None)
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise refusal(choice.message.refusal)
        if choice.finish_reason == "length":
            raise cut_off()
        return choice.message.content or ""


def _response_format(schema: dict[str, Any] | None) -> Any:
    if schema == {}:
        return {"type": "json_object"}
    if schema is None or schema.get("type") != "object":
        return openai.omit
    strict = strict_schema(schema)
    described = {"name": "extraction", "schema": strict or schema, "strict": strict is not None}
    return {"type": "json_schema", "json_schema": described}
