"""Models that Ollama serves."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import Any

import httpx
import ollama

from noxa.llm import settings
from noxa.llm.errors import ConnectionFailed, ProviderError, cut_off
from noxa.llm.providers.base import Prompt, Provider, check_not_cut, failure

_PROBE_SECONDS = 3.0
_UNREACHABLE = "no server answers; start `ollama serve`, or set OLLAMA_HOST"


class OllamaProvider(Provider):
    name = "ollama"

    default_timeout = 300.0
    default_context = 8192
    # The server queues what it cannot run, and the wait would count against the deadline.
    concurrency = 2

    def __init__(self, model: str | None, base_url: str | None) -> None:
        super().__init__(model, base_url)
        self._client = ollama.AsyncClient(base_url)

    async def start(self) -> None:
        self.model, trained_context = await asyncio.to_thread(probe, self.model, self.base_url)
        self.context = self._window = min(self.context, trained_context or self.context)

    async def aclose(self) -> None:
        await self._client.close()  # type: ignore[no-untyped-call]

    async def _send(self, prompt: Prompt) -> str:
        request: dict[str, Any] = {
            "model": self.model,
            "messages": [
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": prompt.user},
            ],
            "stream": False,
            "think": False,
            "truncate": False,
            # A change of num_ctx would load the model again, so it stays as it began.
            "options": {"num_ctx": self._window, "num_predict": self.answer_tokens},
        }
        if prompt.schema is not None:
            request["format"] = prompt.schema or "json"
        try:
            # chat() cannot send `truncate`, without which a long prompt silently loses its start.
            reply = await self._client._request(
                ollama.ChatResponse, "POST", "/api/chat", json=request
            )
        except ollama.ResponseError as error:
            raise failure(str(error.error), error.status_code) from None
        except (ConnectionError, httpx.TransportError):
            raise ConnectionFailed("Ollama's server") from None
        check_not_cut(prompt, reply.prompt_eval_count)
        if reply.done_reason == "length" or reply.done is False:
            raise cut_off()
        return reply.message.content or ""


def probe(model: str | None, base_url: str | None) -> tuple[str, int | None]:
    """The model to use, and the context that it was trained for if the server tells."""
    try:
        with ollama.Client(base_url, timeout=_PROBE_SECONDS) as client:
            model = model or settings.variable("OLLAMA_MODEL") or _newest_model(client)
            return model, _trained_context(client, model)
    except (ConnectionError, httpx.HTTPError, httpx.InvalidURL):
        raise ProviderError(_UNREACHABLE) from None
    except (ollama.ResponseError, ValueError, TypeError):
        raise ProviderError("OLLAMA_HOST does not lead to a working Ollama server") from None


def _newest_model(client: ollama.Client) -> str:
    """The server lists the newest first. A cloud model is used only when it is named."""
    for entry in client.list().models:
        family = (entry.details.family if entry.details else None) or ""
        name = entry.model or ""
        if name and not ("embed" in name or "bert" in family or name.endswith("cloud")):
            return name
    raise ProviderError("no chat model is installed; get one with `ollama pull`")


def _trained_context(client: ollama.Client, model: str) -> int | None:
    with suppress(ollama.ResponseError, ValueError):
        facts = client.show(model).modelinfo or {}
        return int(facts.get(f"{facts.get('general.architecture')}.context_length", 0)) or None
    return None
