"""Which providers may get the pages: one if the user named anything, and otherwise all in turn."""

from __future__ import annotations

import re

from msgspec import Struct

from noxa.core.errors import UsageError
from noxa.core.options import LlmOptions
from noxa.llm.endpoints import SERVICES, Endpoint, endpoint_of
from noxa.llm.settings import variable

HOW_TO_CHOOSE = "Name the provider with `llm_provider` or NOXA_LLM_PROVIDER."

# Names that a vendor keeps for its hosted models. One with a `:tag` is Ollama's.
_VENDOR_MODELS = {
    "gemini": re.compile(r"gemini-[^:]+|pro|flash|flash-lite"),
    "openai": re.compile(r"(gpt-\d|chatgpt-|o\d)[^:]*|ft:.+"),
    "anthropic": re.compile(r"claude-[^:]+"),
}


class Choice(Struct, frozen=True):
    endpoints: list[Endpoint]
    # What implied the one provider, if the user did not name it.
    implied_by: str | None = None


def choose(options: LlmOptions) -> Choice:
    """Reads only the options and the environment. Raises UsageError if they are ambiguous."""
    provider, model, base_url = _named(options)
    if provider or base_url:
        return Choice([endpoint_of(provider or "openai", model, base_url)])
    implied = _implied_by_model(model) if model else _implied_by_variables()
    if not implied:
        return Choice([endpoint_of(name) for name in SERVICES])
    if len(implied) > 1:
        signs = ", but ".join(f"{sign} points to {name}" for name, sign in implied.items())
        raise UsageError(f"It is not clear who should get the pages: {signs}. {HOW_TO_CHOOSE}")
    name, sign = implied.popitem()
    return Choice([endpoint_of(name, model)], sign)


def _named(options: LlmOptions) -> tuple[str | None, str | None, str | None]:
    """Provider, model and address, each from its option or else from its NOXA_LLM_ variable."""
    provider = _provider_name(options.llm_provider)
    usual_provider = _provider_name(variable("NOXA_LLM_PROVIDER"))
    usual_model, usual_url = variable("NOXA_LLM_MODEL"), variable("NOXA_LLM_BASE_URL")
    variables_are_for = usual_provider or ("openai" if usual_url else None)
    if provider and variables_are_for not in (None, provider):
        usual_model = usual_url = None
    return (
        provider or usual_provider,
        options.llm_model or usual_model,
        options.llm_base_url or usual_url,
    )


def _provider_name(typed: str | None) -> str | None:
    if typed is None:
        return None
    if (name := typed.strip().lower()) not in SERVICES:
        raise UsageError(f"Unknown LLM provider {typed!r}: choose from {', '.join(SERVICES)}.")
    return name


def _implied_by_variables() -> dict[str, str]:
    """Each provider whose address or model is set, with that variable. A key is no choice."""
    return {
        name: sign
        for name, service in SERVICES.items()
        for sign in (service.model_variable, service.address_variable)
        if variable(sign)
    }


def _implied_by_model(model: str) -> dict[str, str]:
    """Each provider that the user could mean by this model, with what points to it."""
    by_variables = _implied_by_variables()
    # A server of the user's own may have a model of any name; a vendor's API has only its own.
    servers = {
        name: sign
        for name, sign in by_variables.items()
        if name == "ollama" or not endpoint_of(name).is_default
    }
    sign = f"the model {model!r}"
    vendor = next((name for name, known in _VENDOR_MODELS.items() if known.fullmatch(model)), None)
    if vendor is None:
        # An Anthropic or Gemini address is often a gateway to the vendor, set for another tool.
        return servers if servers.keys() & {"openai", "ollama"} else {"ollama": sign} | servers
    if vendor in servers or not servers:
        return {vendor: sign}
    if "openai" in servers and not endpoint_of(vendor).is_set_up:
        return servers
    return {vendor: sign} | servers
