"""Check options as users write them, and read the files that they name."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_args, get_origin

import msgspec

from noxa.core.errors import UsageError
from noxa.core.options import ALL_OPTIONS, COMMAND_OPTIONS, Command, Options
from noxa.inputs.files import checked_proxy, read_proxies, read_text

_TYPES = {field.name: field.type for field in msgspec.structs.fields(Options)}
_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([kmg]?)i?b?", re.I)
_EXPECTED_NUMBER = re.compile(r"Expected `(?:int|float)(?: \| null)?`( [<>]=? \d+)?")
_FORMS = {
    **{name: "a string or a list of strings" for name in _TYPES if _TYPES[name] == tuple[str, ...]},
    **dict.fromkeys(("headers", "cookies"), "a dict of strings, a string or a list of strings"),
    **dict.fromkeys(("job", "proxy_file"), "a path"),
}
_UNITS = {"timeout": "a number of seconds", "delay": "a number of milliseconds"}
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


def check_options(
    command: Command, given: Mapping[str, Any], defaults: Mapping[str, Any] | None = None
) -> Options:
    """Check `given`. Of `defaults`, only those that the command takes are used."""
    given = {name: value for name, value in given.items() if value is not None}
    accepted = COMMAND_OPTIONS[command]
    check_names(given, accepted, command)
    shared = {name: value for name, value in (defaults or {}).items() if name in accepted}
    values = {name: _read(name, value) for name, value in (shared | given).items()}
    values["proxy"] = values.get("proxy", ()) + values.pop("proxy_file", ())
    options = Options(**values)
    _check_together(options, given)
    return options


def check_names(given: Mapping[str, Any], accepted: tuple[str, ...], command: str) -> None:
    for name in given:
        if name not in ALL_OPTIONS:
            hint = did_you_mean(name, accepted, "`{}`")
            raise UsageError(f"There is no option named '{name}'.{hint}")
        if name not in accepted:
            raise UsageError(f"`{name}` does not go with {command}.")


def did_you_mean(typed: str, known: Iterable[str], form: str = "{}") -> str:
    """A sentence to append to an error, or nothing if no known word is close."""
    from difflib import get_close_matches

    close = get_close_matches(typed.lower(), list(known), n=1, cutoff=0.75)
    return f" Did you mean {form.format(close[0])}?" if close else ""


def _read(name: str, value: Any) -> Any:
    """One option's value, from any of the ways that users write it."""
    try:
        if name in _READERS:
            value = _READERS[name](value)
        if name == "proxy_file":
            return value
        return msgspec.convert(value, _TYPES[name], strict=False)
    except (msgspec.ValidationError, TypeError, AttributeError) as error:
        raise UsageError(f"Invalid `{name}`: {_remedy(name, value, str(error))}.") from None


def _remedy(name: str, value: Any, problem: str) -> str:
    """msgspec's message in a user's words. Only numbers are repeated: the rest may be secret."""
    if name in _FORMS:
        return f"expected {_FORMS[name]}"
    if get_origin(_TYPES[name]) is Literal:
        return f"choose from {', '.join(get_args(_TYPES[name]))}"
    if number := _EXPECTED_NUMBER.match(problem):
        kind = _UNITS.get(name, "a whole number")
        return f"expected {kind}{number[1] or ''}, not {value!r}"
    return problem.replace("`", "").replace(" | null", "").replace("Expected", "expected", 1)


def _many(value: Any) -> list[Any]:
    return [value] if isinstance(value, str) else list(value)


def _selectors(value: Any) -> list[str]:
    from noxa.extraction.html.css import check_selector

    selectors = _many(value)
    for selector in selectors:
        check_selector(selector)
    return selectors


def _globs(value: Any) -> list[str]:
    return [glob.strip() for globs in _many(value) for glob in globs.split(",") if glob.strip()]


def _pairs(value: Any, separator: str, option: str) -> dict[str, str]:
    items = value.items() if isinstance(value, Mapping) else (v.split(separator, 1) for v in value)
    pairs = {}
    for name, *rest in items:
        if not rest or not _TOKEN.fullmatch(name.strip()) or _CONTROL.search(rest[0]):
            raise UsageError(f"Write `{option}` as 'Name{separator}value', on one line.")
        pairs[name.strip()] = rest[0].strip()
    return pairs


def _headers(value: Any) -> dict[str, str]:
    return _pairs(value if isinstance(value, Mapping) else _many(value), ":", "headers")


def _cookies(value: Any) -> dict[str, str]:
    if not isinstance(value, Mapping):
        value = [pair for line in _many(value) for pair in line.split(";") if pair.strip()]
    return _pairs(value, "=", "cookies")


def _size(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not (match := _SIZE.fullmatch(value.strip())):
        raise UsageError("Write `max_size` in bytes, or with a unit as in 500KB or 10MB.")
    return int(float(match[1]) * 1024 ** ("", "k", "m", "g").index(match[2].lower()))


def _schema(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    import json

    is_file = value.startswith("@")
    try:
        return json.loads(read_text(value[1:], "schema") if is_file else value)
    except (ValueError, RecursionError) as error:
        if is_file:
            raise UsageError(f"The schema {value[1:]} is not valid JSON: {error}.") from None
        hint = f"To name a file, write @{value}" if os.path.isfile(value) else error
        raise UsageError(f"`extract_json` is neither JSON nor @FILE. {hint}.") from None


def _folder(value: Any) -> str:
    if not (path := os.fspath(value)):
        raise UsageError("`job` needs a folder, and this name is empty.")
    return str(os.path.abspath(os.path.expanduser(path)))


def _choice(value: str) -> str:
    return value.strip().lower()


_READERS: dict[str, Any] = {
    "include": _selectors,
    "exclude": _selectors,
    "include_paths": _globs,
    "exclude_paths": _globs,
    "headers": _headers,
    "cookies": _cookies,
    "max_size": _size,
    "extract_json": _schema,
    "mode": _choice,
    "format": _choice,
    "browser": lambda value: re.sub(r"[\s_-]", "", _choice(value)),
    "job": _folder,
    "proxy": lambda value: [checked_proxy(proxy, "The value of `proxy`") for proxy in _many(value)],
    "proxy_file": lambda value: tuple(read_proxies(os.fspath(value))),
}


def _check_together(options: Options, given: Mapping[str, Any]) -> None:
    for name in ("sync", "broker"):
        if getattr(options, name) and not options.job:
            raise UsageError(f"`{name}` needs `job`, the folder that keeps the crawl's state.")
    if options.since is not None and not options.job:
        raise UsageError("`since` needs `job`, the folder that keeps the syncs.")
    for name in ("allow_mass_removal", "accept_replaced"):
        if getattr(options, name) and not options.sync:
            raise UsageError(f"`{name}` needs `sync`.")
    if "chunk_size" in given and options.format != "chunks" and not options.chunks:
        raise UsageError("`chunk_size` needs the chunks format.")
    if "sentences" in given and not options.summarize:
        raise UsageError("`sentences` needs `summarize`.")
    if options.llm.wanted:
        from noxa.llm.steps import check_options as check_llm_options

        check_llm_options(options.llm)
    else:
        for name in ("llm_provider", "llm_model", "llm_base_url"):
            if name in given:
                raise UsageError(f"`{name}` needs `summarize`, `extract_prompt` or `extract_json`.")
