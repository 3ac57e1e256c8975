"""Models that Ollama serves.

Its SDK is not used: that can neither send `truncate` nor tell a cloud model from a local one.
"""

from __future__ import annotations

import asyncio
from typing import Any, TypeVar

import httpx2
import msgspec
from msgspec import Struct, field

from noxa.llm.endpoints import Endpoint
from noxa.llm.errors import ConnectionFailed, PromptTooLong, ProviderError, cut_off
from noxa.llm.providers.base import Prompt, Provider, check_finished, check_not_cut
from noxa.llm.providers.http import http_client, status_failure

T = TypeVar("T")

_PROBE_SECONDS = 5.0


class _Details(Struct):
    family: str = ""


class _Model(Struct):
    model: str = ""
    details: _Details = field(default_factory=_Details)
    # Set for a cloud model, whose prompts the server passes on to this host.
    remote_host: str | None = None
    model_info: dict[str, Any] | None = None


class _Models(Struct):
    models: list[_Model] | None = None


class _Message(Struct):
    content: str = ""


class _Reply(Struct):
    message: _Message
    done: bool = True
    done_reason: str | None = None
    prompt_eval_count: int | None = None


class OllamaProvider(Provider):
    default_timeout = 300.0
    default_context = 8192
    # The server queues what it cannot run, and the wait would count against the deadline.
    concurrency = 2

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._client = http_client(endpoint)
        if endpoint.key:
            self._client.headers["Authorization"] = f"Bearer {endpoint.key}"
        self._remote_host: str | None = None
        self._think: bool | str = False

    @property
    def destination(self) -> str:
        onward = f", which passes them on to {self._remote_host}" if self._remote_host else ""
        return super().destination + onward

    async def start(self) -> None:
        try:
            async with asyncio.timeout(_PROBE_SECONDS):
                self.model = self.model or await self._newest_local_model()
                shown = await self._show()
        except (TimeoutError, ConnectionFailed):
            raise ProviderError(
                f"no server answers at {self.endpoint.address}; start `ollama serve`, or set "
                "OLLAMA_HOST"
            ) from None
        except (msgspec.DecodeError, PromptTooLong):
            raise ProviderError(f"{self.endpoint.address} is not an Ollama server") from None
        facts = shown.model_info or {}
        trained = facts.get(f"{facts.get('general.architecture')}.context_length")
        if isinstance(trained, int) and trained > 0:
            self.context = min(self.context, trained)
        self._remote_host = shown.remote_host
        # gpt-oss cannot stop thinking, and told to, it gives no structured answer.
        self._think = "low" if shown.details.family == "gptoss" else False

    async def aclose(self) -> None:
        await self._client.aclose()

    async def _newest_local_model(self) -> str:
        """The server lists the newest first."""
        for entry in (await self._call("tags", None, _Models)).models or []:
            is_embedding = "embed" in entry.model or "bert" in entry.details.family
            if entry.model and not (is_embedding or entry.remote_host):
                return entry.model
        raise ProviderError("no local chat model is installed; get one with `ollama pull`")

    async def _show(self) -> _Model:
        try:
            return await self._call("show", {"model": self.model}, _Model)
        except ProviderError as error:
            if error.status == 404:
                raise ProviderError(
                    f"{self.endpoint.address} has no model {self.model!r}; get it with "
                    "`ollama pull`"
                ) from None
            if error.status is None:
                raise
        # A gateway may pass on nothing but chats.
        return _Model()

    async def _send(self, prompt: Prompt) -> str:
        request: dict[str, Any] = {
            "model": self.model,
            "messages": [
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": prompt.user},
            ],
            "stream": False,
            "think": self._think,
            # Otherwise a long prompt silently loses its start.
            "truncate": False,
            "options": {"num_ctx": self.context, "num_predict": self.answer_tokens},
        }
        if prompt.schema is not None:
            request["format"] = prompt.schema or "json"
        reply = await self._call("chat", request, _Reply)
        check_not_cut(prompt, reply.prompt_eval_count)
        if not reply.done:
            raise cut_off()
        check_finished(reply.done_reason)
        return reply.message.content

    async def _call(self, name: str, request: dict[str, Any] | None, reply_type: type[T]) -> T:
        method, url = "POST" if request else "GET", f"{self.endpoint.address}/api/{name}"
        try:
            response = await self._client.request(method, url, json=request)
        except httpx2.RequestError:
            raise ConnectionFailed(self.endpoint.address) from None
        if not response.is_success:
            raise status_failure(self.endpoint, response)
        return msgspec.json.decode(response.content, type=reply_type)
