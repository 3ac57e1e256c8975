"""Reading the files that options name. It comes before the check, which reads nothing."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from noxa.core.errors import UsageError
from noxa.inputs.files import read_proxies, read_text


class ProxyList(tuple[str, ...]):
    """The value of `proxy_file` once the file is read."""


def names_files(options: Mapping[str, Any]) -> bool:
    return options.get("proxy_file") is not None or isinstance(options.get("extract_json"), str)


def read_option_files(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are not None, with each file's content in place of its name."""
    values = {name: value for name, value in options.items() if value is not None}
    if "proxy_file" in values:
        values["proxy_file"] = _proxies(values["proxy_file"])
    if isinstance(values.get("extract_json"), str):
        values["extract_json"] = _schema(values["extract_json"])
    return values


def _proxies(path: object) -> ProxyList:
    if not isinstance(path, str | os.PathLike):
        raise UsageError("Invalid `proxy_file`: expected a path.")
    return ProxyList(read_proxies(os.fspath(path)))


def _schema(typed: str) -> Any:
    import json

    is_file = typed.startswith("@")
    text = read_text(typed[1:], "schema") if is_file else typed
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        if is_file:
            raise UsageError(f"The schema {typed[1:]} is not valid JSON: {error}.") from None
        hint = f"To name a file, write @{typed}" if os.path.isfile(typed) else error
        raise UsageError(f"`extract_json` is neither JSON nor @FILE. {hint}.") from None
