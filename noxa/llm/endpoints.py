"""Where each provider is reached, and which credentials may go there."""

from __future__ import annotations

import ipaddress
import shutil
from base64 import b64encode
from urllib.parse import urlsplit

from msgspec import Struct

from noxa.core.errors import UsageError
from noxa.core.urls import has_scheme, host_of, origin_of, request_url, split_user_info
from noxa.llm.settings import variable

_OLLAMA_PORT = 11434
# Anything shorter is a placeholder for a local server, and may be an ordinary word.
_MIN_KEY_LENGTH = 8


class Service(Struct, kw_only=True):
    """What is known of a provider without importing its SDK."""

    class_name: str
    default_address: str
    address_variable: str
    model_variable: str
    key_variables: tuple[str, ...]
    setup: str


# In the order in which they are asked.
SERVICES = {
    "gemini": Service(
        class_name="GeminiProvider",
        default_address="https://generativelanguage.googleapis.com",
        address_variable="GOOGLE_GEMINI_BASE_URL",
        model_variable="GEMINI_MODEL",
        key_variables=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        setup="install Gemini CLI (`npm install -g @google/gemini-cli`) and set GEMINI_API_KEY",
    ),
    "openai": Service(
        class_name="OpenAiProvider",
        default_address="https://api.openai.com/v1",
        address_variable="OPENAI_BASE_URL",
        model_variable="OPENAI_MODEL",
        key_variables=("OPENAI_API_KEY",),
        setup="set OPENAI_API_KEY, or OPENAI_BASE_URL for a compatible server",
    ),
    "ollama": Service(
        class_name="OllamaProvider",
        default_address=f"http://127.0.0.1:{_OLLAMA_PORT}",
        address_variable="OLLAMA_HOST",
        model_variable="OLLAMA_MODEL",
        key_variables=("OLLAMA_API_KEY",),
        setup="start `ollama serve` and pull a model; set OLLAMA_HOST if it runs elsewhere",
    ),
    "anthropic": Service(
        class_name="AnthropicProvider",
        default_address="https://api.anthropic.com",
        address_variable="ANTHROPIC_BASE_URL",
        model_variable="ANTHROPIC_MODEL",
        key_variables=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        setup="set ANTHROPIC_API_KEY",
    ),
}


class Endpoint(Struct, frozen=True, kw_only=True):
    provider: str
    # None for the provider's default.
    model: str | None
    # It has no login, so it may be shown and logged.
    address: str
    # The `user:password` that the address came with.
    login: str | None
    # False for an address that the provider's own key and headers were not set for.
    has_own_credentials: bool
    key: str | None

    @property
    def is_default(self) -> bool:
        """Whether this is the vendor's own API, or a region of it such as eu.api.openai.com."""
        default = SERVICES[self.provider].default_address
        return f".{host_of(self.address)}".endswith(f".{host_of(default)}")

    @property
    def is_loopback(self) -> bool:
        host = urlsplit(self.address).hostname or ""
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return host.rstrip(".").rpartition(".")[2] == "localhost"
        address = getattr(address, "ipv4_mapped", None) or address
        # OLLAMA_HOST is often 0.0.0.0, since the server reads it too.
        return address.is_loopback or address.is_unspecified

    @property
    def is_set_up(self) -> bool:
        """Ollama needs no setting: only asking its server tells."""
        if self.provider == "gemini":
            return shutil.which("gemini") is not None
        return self.provider == "ollama" or self.key is not None or not self.is_default

    @property
    def basic_credentials(self) -> str | None:
        if self.login is None:
            return None
        user, _, password = self.login.partition(":")
        return b64encode(f"{user}:{password}".encode()).decode()

    def without_secrets(self, message: str) -> str:
        """A server may quote the credentials that it refuses."""
        keys = [self.key, *map(variable, SERVICES[self.provider].key_variables)]
        secrets = [key for key in keys if key and len(key) >= _MIN_KEY_LENGTH]
        user, _, password = (self.login or "").partition(":")
        for secret in filter(None, [*secrets, self.basic_credentials, password or user]):
            message = message.replace(secret, "***")
        return message


def endpoint_of(provider: str, model: str | None = None, base_url: str | None = None) -> Endpoint:
    """The provider's variables fill in what is not given. Raises UsageError for a bad address."""
    service = SERVICES[provider]
    own = variable(service.address_variable) or service.default_address
    own_address, own_login = _parse_address(provider, own, service.address_variable)
    address, login = own_address, None
    if base_url:
        address, login = _parse_address(provider, base_url, "`llm_base_url`")
    is_own = _same_origin(address, own_address)
    has_named_key = base_url and variable("NOXA_LLM_BASE_URL") in (None, base_url)
    key_variables = ["NOXA_LLM_API_KEY"] if has_named_key else []
    key_variables += service.key_variables if is_own else ()
    return Endpoint(
        provider=provider,
        model=model or variable(service.model_variable),
        address=address,
        login=login or (own_login if is_own else None),
        has_own_credentials=is_own,
        key=next(filter(None, map(variable, key_variables)), None),
    )


def _parse_address(provider: str, typed: str, source: str) -> tuple[str, str | None]:
    """The URL and its login. An error does not quote the value, which may hold a password."""
    if provider == "ollama" and not has_scheme(typed):
        typed = _ollama_url(typed)
    bare, login = split_user_info(typed)
    url = request_url(bare) if has_scheme(bare) else None
    if url is None or any(mark in url for mark in "?@"):
        raise UsageError(
            f"{source} must be an http or https URL with no query, like http://localhost:8080/v1."
        )
    return url.rstrip("/"), login


def _ollama_url(typed: str) -> str:
    """As Ollama reads an address with no scheme: its host and its port may be left out too."""
    authority, slash, path = typed.partition("/")
    login, at, host = authority.rpartition("@")
    if host.count(":") > 1 and not host.startswith("["):
        host = f"[{host}]"
    if host.startswith(":"):
        host = f"127.0.0.1{host}"
    if ":" not in host.rpartition("]")[2]:
        host = f"{host}:{_OLLAMA_PORT}"
    return f"http://{login}{at}{host}{slash}{path}"


def _same_origin(address: str, other: str) -> bool:
    return origin_of(f"{address}/") == origin_of(f"{other}/")
