"""OpenAI, and any server that speaks its chat completions API."""

from __future__ import annotations

from typing import Any

import openai

from noxa.llm.endpoints import Endpoint
from noxa.llm.errors import ConnectionFailed, refusal
from noxa.llm.providers.base import Prompt, Provider, check_finished, check_not_cut
from noxa.llm.providers.http import NO_KEY, http_client, status_failure, withheld_headers
from noxa.llm.schemas import strict_schema


class OpenAiProvider(Provider):
    default_model = "gpt-5.4-mini"

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        key = endpoint.key or NO_KEY
        withheld = withheld_headers(endpoint, "OPENAI_CUSTOM_HEADERS")
        headers: dict[str, Any] = dict.fromkeys(withheld, openai.omit)
        if withheld:
            headers["Authorization"] = f"Bearer {key}"
        self._client = openai.AsyncOpenAI(
            api_key=key,
            base_url=endpoint.address,
            default_headers=headers,
            http_client=http_client(endpoint),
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
            raise status_failure(self.endpoint, error.response) from None
        except openai.APIConnectionError:
            raise ConnectionFailed(self.endpoint.address) from None
        choice = reply.choices[0]
        check_not_cut(prompt, reply.usage.prompt_tokens if reply.usage else None)
        if choice.message.refusal:
            raise refusal(choice.message.refusal)
        check_finished(choice.finish_reason)
        return choice.message.content or ""


def _response_format(schema: dict[str, Any] | None) -> Any:
    if schema == {}:
        return {"type": "json_object"}
    if schema is None or schema.get("type") != "object":
        return openai.omit
    strict = strict_schema(schema)
    described = {"name": "extraction", "schema": strict or schema, "strict": strict is not None}
    return {"type": "json_schema", "json_schema": described}
