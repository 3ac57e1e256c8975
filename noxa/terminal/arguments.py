"""From the words of a command line to a command, its targets and its flags."""

from __future__ import annotations

import re
from argparse import SUPPRESS, ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Iterable
from functools import partial
from typing import Any, NoReturn, get_args

from noxa import __version__
from noxa.core.errors import UsageError
from noxa.core.options import Format
from noxa.inputs.options import did_you_mean
from noxa.terminal.flags import FLAGS, MODE_FLAGS, add_flags, flags_of, long_spelling

# For each command: its arguments, and what it does.
_COMMANDS = {
    "scrape": ("URL...", "Fetch pages, or read local files (the default)."),
    "crawl": ("URL...", "Follow a site's links and give each page."),
    "map": ("URL", "List a site's URLs, from sitemaps or else links."),
    "diff": ("URL SNAPSHOT", "Compare a page with a snapshot saved by -f json."),
    "brand": ("URL", "Give a site's name, colours, fonts and logos."),
    "search": ("QUERY", "Search the web and fetch the hits; needs SERPER_API_KEY."),
    "explain": ("--file FILE", "Show why each block of a page is kept or dropped."),
    "worker": ("--broker URL", "Fetch for the crawls that run on other machines."),
}
_OVERVIEW = "\n".join(
    [
        "Turn pages, whole sites and documents into clean markdown and JSON.\n",
        *(f"  noxa {f'{name} {takes}':<19} {does}" for name, (takes, does) in _COMMANDS.items()),
        "\n`noxa COMMAND --help` shows only that command's options.",
    ]
)
_EXAMPLES = """Examples:
  noxa example.com
  noxa --file report.pdf -f json
  noxa crawl example.com --include-paths '/docs/*' --output-dir site"""
_SPELLINGS = [spelling for flag in FLAGS.values() for spelling in flag.spelling.split()]
# Word processors and blogs turn "--" into these.
_LONG_DASHES = "–—−"
# Words that are taken for commands, and what noxa has in their place.
_MEANT = {
    **{word: f"--{word}" for word in ("summarize", "sync", "version")},
    **dict.fromkeys(("batch", "extract", "fetch", "get"), "scrape"),
    "sitemap": "map",
    "mcp": "noxa-mcp",
}


class _Parser(ArgumentParser):
    """Not typer, which takes longer to import than a page takes to extract."""

    def error(self, message: str) -> NoReturn:
        if option := re.fullmatch(r"argument (\S+): expected one argument", message):
            raise UsageError(f"{option[1].split('/')[-1]} needs a value.")
        raise UsageError(f"{message[0].upper()}{message[1:]}; --help shows the options.")


def parse(arguments: list[str]) -> tuple[str, list[str], dict[str, Any]]:
    """Exits by itself after --help and --version."""
    if arguments[0] == "help" or not {"-h", "--help"}.isdisjoint(arguments):
        _show_help(arguments)
    targets, flags = _parse_flags(arguments)
    if flags.pop("version", False):
        print(f"noxa {__version__}")
        raise SystemExit
    command = _take_command(targets, flags)
    for flag in sorted(flags.keys() - flags_of(command)):
        takers = [name for name in _COMMANDS if flag in flags_of(name)]
        raise UsageError(f"`{flag}` does not go with {command}, only with {', '.join(takers)}.")
    return command, targets, flags


def with_flag_names(message: str) -> str:
    """Messages name options as Python does, in backticks."""
    return re.sub(r"`(\w+)`", lambda m: long_spelling(m[1]) if m[1] in FLAGS else m[0], message)


def _show_help(arguments: list[str]) -> NoReturn:
    words = (argument.removeprefix("--") for argument in arguments)
    command = next((word for word in words if word in _COMMANDS), "")
    takes, does = _COMMANDS.get(command, ("[COMMAND] URL...", _OVERVIEW))
    parser = _Parser(
        usage=" ".join(filter(None, ["noxa", command, takes, "[OPTIONS]"])),
        description=does,
        epilog=None if command else _EXAMPLES,
        formatter_class=partial(RawDescriptionHelpFormatter, max_help_position=32),
        add_help=False,
    )
    add_flags(parser, command)
    parser.print_help()
    raise SystemExit


def _parse_flags(arguments: list[str]) -> tuple[list[str], dict[str, Any]]:
    # Given a width, argparse does not import shutil to measure the terminal.
    formatter = partial(RawDescriptionHelpFormatter, width=80)
    parser = _Parser(
        argument_default=SUPPRESS, allow_abbrev=False, add_help=False, formatter_class=formatter
    )
    add_flags(parser, "")
    parsed, targets = parser.parse_known_args(arguments)
    if "--" in targets:
        targets.remove("--")
    else:
        _refuse_unknown_flags(targets)
    flags = vars(parsed)
    for name, value in flags.items():
        # An unset shell variable must not send the output, or the job, somewhere else.
        if value == "" and FLAGS[name].value in ("FILE", "DIR", "SNAPSHOT"):
            raise UsageError(f"`{name}` needs a value, and this one is empty.")
    return targets, flags


def _refuse_unknown_flags(targets: Iterable[str]) -> None:
    for target in targets:
        if not re.match(rf"-|[{_LONG_DASHES}]-?[a-zA-Z]", target):
            continue
        typed = target.partition("=")[0]
        name = typed.lstrip(f"-{_LONG_DASHES}") or "stdin"
        if name in get_args(Format):
            hint = f" Did you mean -f {name}?"
        else:
            hint = did_you_mean(f"-{name}" if len(name) == 1 else f"--{name}", _SPELLINGS)
        raise UsageError(f"There is no option {typed}.{hint or ' --help shows the options.'}")


def _take_command(targets: list[str], flags: dict[str, Any]) -> str:
    """Removes the subcommand, or the flag that stands for it."""
    command = targets.pop(0) if targets and targets[0] in _COMMANDS else ""
    if targets and not command:
        _refuse_mistyped_command(targets[0])
    named_as = command
    for flag, mode in MODE_FLAGS.items():
        if (value := flags.pop(flag, None)) is None:
            continue
        if command not in ("", mode):
            raise UsageError(f"{long_spelling(flag)} does not go with {named_as}.")
        command, named_as = mode, long_spelling(flag)
        targets += [value] if isinstance(value, str) else []
    return command or "scrape"


def _refuse_mistyped_command(word: str) -> None:
    """It would be fetched as a host, and a crawl would quietly become a scrape."""
    if not word.isalpha():
        return
    hint = f" Did you mean {_MEANT[word]}?" if word in _MEANT else did_you_mean(word, _COMMANDS)
    if hint:
        raise UsageError(f"There is no command {word}.{hint} For a host, write https://{word}.")
