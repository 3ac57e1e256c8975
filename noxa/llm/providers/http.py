"""What the providers with an HTTP API share."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import httpx2

from noxa.llm.endpoints import Endpoint
from noxa.llm.errors import PromptTooLong, ProviderError
from noxa.llm.providers.base import error_message, failure
from noxa.llm.settings import variable

# The SDKs demand a key even for a server that has none.
NO_KEY = "none"


def http_client(endpoint: Endpoint) -> httpx2.AsyncClient:
    """It follows no redirect, which would take the page and the key to another address."""
    user, _, password = (endpoint.login or "").partition(":")
    return httpx2.AsyncClient(
        auth=(user, password) if endpoint.login else None,
        # A client that is given a transport ignores the proxy variables.
        transport=httpx2.AsyncHTTPTransport() if endpoint.is_loopback else None,
        timeout=None,
    )


def withheld_headers(endpoint: Endpoint, headers_variable: str) -> list[str]:
    """The headers that an SDK adds from that variable, if they were set for another address."""
    lines = "" if endpoint.has_own_credentials else variable(headers_variable) or ""
    return [line.partition(":")[0].strip() for line in lines.split("\n") if ":" in line]


def status_failure(endpoint: Endpoint, response: httpx2.Response) -> ProviderError | PromptTooLong:
    body: Any = response.text
    with suppress(ValueError):
        body = response.json()
    retry_after = None
    with suppress(ValueError):
        retry_after = max(0.0, float(response.headers.get("retry-after", "")))
    match body:
        case {"error": {"code": "insufficient_quota"} | {"type": "insufficient_quota"}}:
            is_quota = True
        case _:
            is_quota = response.headers.get("x-should-retry") == "false"
    reason = error_message(body)
    return failure(endpoint, reason, response.status_code, retry_after, is_quota=is_quota)
