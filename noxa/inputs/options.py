"""Check options as users write them."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import msgspec

from noxa.core.errors import UsageError
from noxa.core.options import ANY_DEPTH, COMMAND_OPTIONS, OPTIONS, Command, Option, Options
from noxa.inputs.files import checked_proxy
from noxa.inputs.logins import hide_logins
from noxa.inputs.option_files import ProxyList, read_option_files

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([kmg]?)i?b?", re.I)
_EXPECTED_NUMBER = re.compile(r"Expected `(?:int|float)(?: \| null)?`( [<>]=? \d+)?")
_FORMS = {
    tuple[str, ...]: "a string or a list of strings",
    dict[str, str]: "a dict of strings, a string or a list of strings",
}
_UNITS = {"SECONDS": "a number of seconds", "MS": "a number of milliseconds"}
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


def check_options(
    command: Command, given: Mapping[str, Any], defaults: Mapping[str, Any] | None = None
) -> Options:
    """Both steps, for a caller with one run: read the files that are named, then check."""
    return make_options(command, read_option_files(given), read_option_files(defaults or {}))


def make_options(
    command: Command, given: Mapping[str, Any], defaults: Mapping[str, Any]
) -> Options:
    """Check what `read_option_files` gave. Only the defaults that the command takes are used."""
    accepted = COMMAND_OPTIONS[command]
    check_names(given, accepted, command)
    typed = {name: value for name, value in defaults.items() if name in accepted} | dict(given)
    listed: ProxyList = typed.pop("proxy_file", ProxyList())
    values = {name: checked_value(name, value) for name, value in typed.items()}
    values["proxy"] = (*values.get("proxy", ()), *listed)
    options = Options(**values)
    _check_together(options, given)
    return options


def check_names(given: Iterable[str], accepted: Collection[str], command: str) -> None:
    for name in given:
        if name not in OPTIONS:
            hint = did_you_mean(name, accepted, "`{}`")
            raise UsageError(f"There is no option named '{name}'.{hint}")
        if name not in accepted:
            raise UsageError(f"`{name}` does not go with {command}.")


def did_you_mean(typed: str, known: Iterable[str], form: str = "{}") -> str:
    """A sentence to append to an error, or nothing if no known word is close."""
    from difflib import get_close_matches

    close = get_close_matches(typed.lower(), list(known), n=1, cutoff=0.75)
    return f" Did you mean {form.format(close[0])}?" if close else ""


def checked_value(name: str, value: Any) -> Any:
    """One option's value, from any of the ways that users write it."""
    option = OPTIONS[name]
    try:
        if option.name in _PARSERS:
            value = _PARSERS[option.name](value)
        elif option.choices:
            value = _choice(value)
        elif option.is_repeatable:
            value = _many(value)
        return msgspec.convert(value, option.annotation, strict=False)
    except (msgspec.ValidationError, TypeError, AttributeError) as error:
        remedy = _remedy(option, value, str(error))
        raise UsageError(f"Invalid `{option.name}`: {remedy}.") from None


def _remedy(option: Option, value: Any, problem: str) -> str:
    """msgspec's message in a user's words. Only numbers are repeated: the rest may be secret."""
    if option.type in _FORMS:
        return f"expected {_FORMS[option.type]}"
    if option.about.metavar == "DIR":
        return "expected a path"
    if option.choices:
        return f"choose from {', '.join(option.choices)}"
    if number := _EXPECTED_NUMBER.match(problem):
        kind = _UNITS.get(option.about.metavar or "", "a whole number")
        word = " or all" if option.name == "depth" else ""
        return f"expected {kind}{number[1] or ''}{word}, not {hide_logins(repr(value))}"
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


def _depth(value: Any) -> int:
    if isinstance(value, str) and _choice(value) == "all":
        return ANY_DEPTH
    return min(msgspec.convert(value, int, strict=False), ANY_DEPTH)


def _folder(value: Any) -> str:
    if not (path := os.fspath(value)):
        raise UsageError("`job` needs a folder, and this name is empty.")
    return str(os.path.abspath(os.path.expanduser(path)))


def _choice(value: str) -> str:
    return value.strip().lower()


# For the options that users write in a syntax of their own.
_PARSERS: dict[str, Callable[[Any], Any]] = {
    "include": _selectors,
    "exclude": _selectors,
    "include_paths": _globs,
    "exclude_paths": _globs,
    "headers": _headers,
    "cookies": _cookies,
    "max_size": _size,
    "browser": lambda value: re.sub(r"[\s_-]", "", _choice(value)),
    "depth": _depth,
    "job": _folder,
    "proxy": lambda value: [checked_proxy(proxy, "The value of `proxy`") for proxy in _many(value)],
}


def _check_together(options: Options, given: Mapping[str, Any]) -> None:
    for name, option in OPTIONS.items():
        needed = option.about.needs
        # An option with a default of its own, such as `sentences`, counts only where it is given.
        is_set = name in given if option.default else getattr(options, name) is not option.default
        if needed and is_set and not getattr(options, needed):
            reason = ", the folder that keeps the crawl's state" if needed == "job" else ""
            raise UsageError(f"`{name}` needs `{needed}`{reason}.")
    if "chunk_size" in given and options.format != "chunks" and not options.chunks:
        raise UsageError("`chunk_size` needs the chunks format.")
    if options.llm.wanted:
        from noxa.llm.steps import check_options as check_llm_options

        check_llm_options(options.llm)
    else:
        for name in ("llm_provider", "llm_model", "llm_base_url"):
            if name in given:
                raise UsageError(f"`{name}` needs `summarize`, `extract_prompt` or `extract_json`.")
