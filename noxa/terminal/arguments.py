"""From the words of a command line to a command, its targets and its flags."""

from __future__ import annotations

import re
from typing import Any

from typer import TyperException

from noxa import __version__
from noxa.core.errors import UsageError
from noxa.inputs.options import did_you_mean
from noxa.terminal import app
from noxa.terminal.flags import (
    BY_SPELLING,
    COMMAND_FLAGS,
    COMMANDS,
    FLAGS,
    commands_of,
    long_spelling,
)

# Word processors and blogs turn "--" into these.
_LONG_DASHES = "–—−"
_LONG_FLAG = re.compile(r"--[a-z][\w-]*(=|$)")
# Words that are taken for commands, and what noxa has in their place.
_MEANT = {
    **{word: f"--{word}" for word in ("summarize", "sync", "version")},
    **dict.fromkeys(("batch", "extract", "fetch", "get"), "scrape"),
    "sitemap": "map",
    "mcp": "noxa-mcp",
}


def parse(arguments: list[str]) -> tuple[str, list[str], dict[str, Any]]:
    """Exits by itself after --help, --version and the flags that set up completion."""
    if arguments[0] == "help" or not {"-h", "--help"}.isdisjoint(arguments):
        words = (argument.removeprefix("--") for argument in arguments)
        app.answer([*[word for word in words if word in COMMANDS][:1], "--help"])
    if arguments[0] in ("--install-completion", "--show-completion"):
        app.answer(arguments)
    targets, flags = _split(arguments)
    if flags.pop("version", False):
        print(f"noxa {__version__}")
        raise SystemExit
    command = _take_command(targets, flags)
    for name in sorted(flags):
        if command not in (takers := commands_of(name)):
            raise UsageError(f"`{name}` does not go with {command}, only with {', '.join(takers)}.")
    return command, targets, flags


def _split(arguments: list[str]) -> tuple[list[str], dict[str, Any]]:
    # To typer, the value in -f=json would be "=json".
    arguments = [part for argument in arguments for part in _without_equals_sign(argument)]
    try:
        targets, flags = app.split_arguments(arguments)
    except TyperException as error:
        raise _refusal(getattr(error, "option_name", ""), arguments) from None
    if "--" not in arguments:
        for target in targets:
            if re.match(rf"-|[{_LONG_DASHES}]-?[a-zA-Z]", target):
                raise _no_such_flag(target)
    for name, value in flags.items():
        _check_has_value(name, value)
    return targets, flags


def _without_equals_sign(argument: str) -> list[str]:
    spelling, sign, value = argument.partition("=")
    is_short = len(spelling) == 2 and spelling in BY_SPELLING
    return [spelling, value] if sign and is_short else [argument]


def _refusal(spelling: str, arguments: list[str]) -> UsageError:
    if flag := BY_SPELLING.get(spelling):
        problem = "needs a value" if flag.about.metavar else "takes no value"
        return UsageError(f"{flag.spellings[-1]} {problem}.")
    # Of a word with one dash, such as -json, typer names only the first unknown letter.
    words = (word for word in arguments if re.match(rf"-[qvV]*{re.escape(spelling[1:])}", word))
    return _no_such_flag(spelling if spelling.startswith("--") else next(words, spelling))


def _no_such_flag(argument: str) -> UsageError:
    typed = argument.partition("=")[0]
    name = typed.lstrip(f"-{_LONG_DASHES}") or "stdin"
    if name in FLAGS["format"].choices:
        hint = f" Did you mean -f {name}?"
    else:
        hint = did_you_mean(f"-{name}" if len(name) == 1 else f"--{name}", BY_SPELLING)
    return UsageError(f"There is no option {typed}.{hint or ' --help shows the options.'}")


def _check_has_value(name: str, value: str | list[str] | bool) -> None:
    """An unset shell variable must not send the output, or the job, somewhere else."""
    if value == "" and FLAGS[name].about.metavar in ("FILE", "DIR", "SNAPSHOT"):
        raise UsageError(f"`{name}` needs a value, and this one is empty.")
    for text in value if isinstance(value, list) else [value]:
        # typer takes the next word for the value, even if that is a flag.
        if isinstance(text, str) and (text in BY_SPELLING or _LONG_FLAG.match(text)):
            raise UsageError(f"`{name}` needs a value.")


def _take_command(targets: list[str], flags: dict[str, Any]) -> str:
    """Removes the subcommand, or the flag that stands for it."""
    command = targets.pop(0) if targets and targets[0] in COMMANDS else ""
    if targets and not command:
        _refuse_mistyped_command(targets[0])
    named_as = command
    for flag, meant in COMMAND_FLAGS.items():
        if (value := flags.pop(flag, None)) is None:
            continue
        if command not in ("", meant):
            raise UsageError(f"{long_spelling(flag)} does not go with {named_as}.")
        command, named_as = meant, long_spelling(flag)
        targets += [value] if isinstance(value, str) else []
    return command or "scrape"


def _refuse_mistyped_command(word: str) -> None:
    """It would be fetched as a host, and a crawl would quietly become a scrape."""
    if not word.isalpha():
        return
    hint = f" Did you mean {_MEANT[word]}?" if word in _MEANT else did_you_mean(word, COMMANDS)
    if hint:
        raise UsageError(f"There is no command {word}.{hint} For a host, write https://{word}.")
