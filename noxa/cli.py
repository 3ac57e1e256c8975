"""The `noxa` command."""

from __future__ import annotations

import os
import re
import sys
from functools import partial
from typing import Any, NoReturn

from noxa import __version__
from noxa.errors import NoxaError, UsageError
from noxa.runtime.launcher import CrawlerProcess
from noxa.runtime.spawn import DEBUG_VARIABLE, use_one_math_thread

# For each command: its arguments, and what it does.
_COMMANDS = {
    "scrape": ("URL...", "Fetch pages, or read local files (the default)."),
    "crawl": ("URL...", "Follow a site's links and give each page."),
    "map": ("URL", "List a site's URLs, from sitemaps or else links."),
    "diff": ("URL SNAPSHOT", "Compare a page with a snapshot saved by -f json."),
    "brand": ("URL", "Give a site's name, colours, fonts and logos."),
    "search": ("QUERY", "Search the web through Serper and fetch the hits."),
    "explain": ("", "Show why a --file's blocks are kept or dropped."),
    "worker": ("", "Fetch for the crawls that share a --broker."),
}
_OVERVIEW = "\n".join(
    [
        "Turn pages, whole sites and documents into clean markdown and JSON.\n",
        *(f"  noxa {f'{name} {takes}':<18} {does}" for name, (takes, does) in _COMMANDS.items()),
        "\n`noxa COMMAND --help` shows only that command's options.",
    ]
)
_NEEDS_NO_CRAWLER = {"--help", "-h", "--version", "--stdin", "--file", "explain", "worker"}
_EXIT_FAILED, _EXIT_USAGE = 1, 2


def main() -> NoReturn:
    arguments = sys.argv[1:] or ["--help"]
    if {"-v", "--verbose"} & set(arguments):
        os.environ[DEBUG_VARIABLE] = "1"
    use_one_math_thread()
    process = CrawlerProcess()
    try:
        # Scrapy loads in its own process while this one reads the arguments.
        if _NEEDS_NO_CRAWLER.isdisjoint(argument.partition("=")[0] for argument in arguments):
            process.start()
        status = _run(arguments, process)
    except KeyboardInterrupt:
        status = 130
    finally:
        process.close()
    sys.exit(status)


def _run(arguments: list[str], process: CrawlerProcess) -> int:
    from noxa.terminal.commands import execute
    from noxa.terminal.console import say

    try:
        command, targets, flags = _parse(arguments)
        if flags.pop("version", False):
            print(f"noxa {__version__}")
            return 0
        return execute(command, targets, flags, process)
    except UsageError as error:
        say(f"noxa: {_with_flag_names(str(error))}")
        return _EXIT_USAGE
    except Exception as error:
        if os.environ.get(DEBUG_VARIABLE) and not isinstance(error, NoxaError):
            raise
        unexpected = f"Internal error ({type(error).__name__}: {error}); -v shows where."
        say(f"noxa: {error if isinstance(error, NoxaError) else unexpected}")
        return _EXIT_FAILED


def _parse(arguments: list[str]) -> tuple[str, list[str], dict[str, Any]]:
    """The command, its arguments, and the flags that were given."""
    from noxa.terminal.flags import MODE_FLAGS, flags_of, long_spelling

    targets, flags = _parse_flags(arguments[0] if arguments[0] in _COMMANDS else "", arguments)
    command = targets.pop(0) if targets and targets[0] in _COMMANDS else ""
    named_as = command
    for flag, mode in MODE_FLAGS.items():
        if (value := flags.pop(flag, None)) is None:
            continue
        if command not in ("", mode):
            raise UsageError(f"{long_spelling(flag)} does not go with {named_as}.")
        command, named_as = mode, long_spelling(flag)
        targets += [value] if isinstance(value, str) else []
    command = command or "scrape"
    for flag in sorted(flags.keys() - flags_of(command) - {"version"}):
        takers = [name for name in _COMMANDS if flag in flags_of(name)]
        raise UsageError(f"`{flag}` does not go with {command}, only with {', '.join(takers)}.")
    return command, targets, flags


def _parse_flags(command: str, arguments: list[str]) -> tuple[list[str], dict[str, Any]]:
    """Exits by itself after --help. Not typer: it takes 120 ms to start."""
    import argparse

    from noxa.terminal.flags import add_flags

    class Parser(argparse.ArgumentParser):
        def error(self, message: str) -> NoReturn:
            raise UsageError(f"{message[0].upper()}{message[1:]}; --help shows the options.")

    takes, does = _COMMANDS.get(command, ("[COMMAND] URL...", _OVERVIEW))
    parser = Parser(
        usage=" ".join(filter(None, ["noxa", command, takes, "[OPTIONS]"])),
        description=does,
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, max_help_position=32),
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    add_flags(parser, command)
    flags, targets = parser.parse_known_args(arguments)
    if "--" in targets:
        targets.remove("--")
    elif unknown := [target for target in targets if target.startswith("-")]:
        parser.error(f"there is no option {unknown[0].partition('=')[0]}")
    return targets, vars(flags)


def _with_flag_names(message: str) -> str:
    """Messages name options as Python does, in backticks."""
    from noxa.terminal.flags import FLAGS, long_spelling

    return re.sub(r"`(\w+)`", lambda m: long_spelling(m[1]) if m[1] in FLAGS else m[0], message)
