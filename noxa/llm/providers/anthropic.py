"""Anthropic's Messages API."""

from __future__ import annotations

from typing import Any

import anthropic

from noxa.llm.endpoints import Endpoint
from noxa.llm.errors import ConnectionFailed
from noxa.llm.providers.base import Prompt, Provider, check_finished
from noxa.llm.providers.http import NO_KEY, http_client, status_failure, withheld_headers
from noxa.llm.schemas import dangling_reference, definitions_as_defs, names_every_property
from noxa.llm.settings import variable


class AnthropicProvider(Provider):
    default_model = "claude-haiku-5-5"
    default_context = 200_000

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        key = endpoint.key or NO_KEY
        is_token = key == variable("ANTHROPIC_AUTH_TOKEN") != variable("ANTHROPIC_API_KEY")
        withheld = withheld_headers(endpoint, "ANTHROPIC_CUSTOM_HEADERS")
        headers: dict[str, Any] = dict.fromkeys(withheld, anthropic.omit)
        if withheld:
            headers["X-Api-Key"] = key
        self._client = anthropic.AsyncAnthropic(
            api_key=None if is_token else key,
            auth_token=key if is_token else None,
            base_url=endpoint.address,
            default_headers=headers,
            http_client=http_client(endpoint),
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
            raise status_failure(self.endpoint, error.response) from None
        except anthropic.APIConnectionError:
            raise ConnectionFailed(self.endpoint.address) from None
        check_finished(reply.stop_reason)
        return "".join(block.text for block in reply.content if block.type == "text")


def _output_config(schema: dict[str, Any] | None) -> Any:
    # The API closes every object, which would leave one of free-form keys empty.
    if not schema or not names_every_property(schema):
        return anthropic.omit
    try:
        transformed = anthropic.transform_schema(definitions_as_defs(schema))
    except (ValueError, TypeError):
        return anthropic.omit
    # The transform drops the keywords that it does not know, and what they held.
    if dangling_reference(transformed):
        return anthropic.omit
    return {"format": {"type": "json_schema", "schema": transformed}}
