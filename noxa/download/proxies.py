"""Which proxies a URL goes through: those of the options, or else what curl would take."""

from __future__ import annotations

import ipaddress
import os
import re
from contextlib import suppress
from urllib.parse import urlsplit

from noxa.core.errors import UsageError
from noxa.inputs.files import parse_proxy

# As in curl, HTTP_PROXY is not among them: under CGI, a request's header can set it.
_VARIABLES = {
    "http": ("http_proxy", "all_proxy", "ALL_PROXY"),
    "https": ("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"),
}
_DEFAULT_PORTS = {"https": 443}
_CURL_DEFAULT_PORT = 1080


class Proxies:
    def __init__(self, chosen: tuple[str, ...]) -> None:
        self._chosen = tuple(dict.fromkeys(chosen))
        self._variables = {} if chosen else _set_variables()
        exceptions = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
        self._exceptions = re.findall(r"[^\s,]+", exceptions.lower())

    def __bool__(self) -> bool:
        return bool(self._chosen or self._variables)

    @property
    def are_from_environment(self) -> bool:
        return bool(self._variables)

    def for_url(self, url: str) -> tuple[str, ...]:
        """Empty if the request goes directly."""
        if not self._variables:
            return self._chosen
        parts = urlsplit(url)
        variable, name = self._variables.get(parts.scheme), (parts.hostname or "").rstrip(".")
        if variable is None or any(_matches(name, exception) for exception in self._exceptions):
            return ()
        return (_read_variable(variable),)


def _set_variables() -> dict[str, str]:
    """The name of the variable that counts, by scheme."""
    return {
        scheme: name
        for scheme, names in _VARIABLES.items()
        if (name := next((name for name in names if os.environ.get(name, "").strip()), None))
    }


def _read_variable(name: str) -> str:
    scheme, _, rest = os.environ[name].strip().rstrip("/").rpartition("://")
    if not re.search(r":\d+$", rest):
        rest += f":{_DEFAULT_PORTS.get(scheme.lower(), _CURL_DEFAULT_PORT)}"
    if proxy := parse_proxy(f"{scheme or 'http'}://{rest}"):
        return proxy
    # The value is not repeated: it may hold a password.
    raise UsageError(f"The variable {name} is not an http://, https:// or socks5:// proxy.")


def _matches(name: str, exception: str) -> bool:
    """An entry of no_proxy is `*`, a domain with its subdomains, an address or a network."""
    if exception == "*":
        return True
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return f".{name}".endswith(f".{exception.strip('.')}")
    with suppress(ValueError):
        return address in ipaddress.ip_network(exception.strip("[]"), strict=False)
    return False
