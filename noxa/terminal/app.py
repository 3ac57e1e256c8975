"""The typer application, made from the table of flags. It parses, helps and completes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from inspect import Parameter, Signature
from typing import Any

import typer
from typer.main import get_command

from noxa.terminal.flags import COMMANDS, FLAGS, commands_of, help_of

_DESCRIPTION = "\n".join(
    [
        "Turn pages, whole sites and documents into clean markdown and JSON.\n",
        *(
            f"noxa {f'{command} {usage.arguments}':<19} {usage.description}"
            for command, usage in COMMANDS.items()
        ),
        "\n`noxa COMMAND --help` shows only that command's options.",
    ]
)
_EXAMPLES = """Examples:
noxa example.com
noxa --file report.pdf -f json
noxa crawl example.com --include-paths '/docs/*' --output-dir site"""


def split_arguments(arguments: list[str]) -> tuple[list[str], dict[str, Any]]:
    """The words that are no flags, and the flags that are given, with their values as typed.

    Any flag may stand anywhere, and noxa checks the values as it does for Python's callers.
    Having typer convert them too would load pydantic, which takes longer than extracting a page.
    """
    root = get_command(_root(completes=False))
    context = typer.Context(root, allow_interspersed_args=True)
    flags, words, _ = root.make_parser(context).parse_args(list(arguments))
    return words, flags


def answer(arguments: list[str]) -> None:
    """Give the help, or the shell's completions or completion script, and exit."""
    app = _root(completes=True)
    # The main help names the commands in its description, rather than below all the flags.
    for command, usage in COMMANDS.items():
        names = [name for name in FLAGS if command in commands_of(name)]
        app.command(
            command,
            description=usage.description,
            options_metavar=f"{usage.arguments} [OPTIONS]",
            hidden=arguments == ["--help"],
            context_settings={"allow_extra_args": True},
        )(_taking(names, command))
    app(arguments, prog_name="noxa")


def _root(*, completes: bool) -> typer.Typer:
    return typer.Typer(
        callback=_taking(FLAGS, None),
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        subcommand_metavar="[COMMAND] URL...",
        add_completion=completes,
        # Its tracebacks can show local variables, which hold passwords.
        pretty_exceptions_enable=False,
    )


def _taking(names: Iterable[str], command: str | None) -> Callable[..., None]:
    """A function with these flags as its signature, which is how typer learns of them."""

    def function(**flags: Any) -> None: ...

    parameters = [_parameter(name, command) for name in names]
    function.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return function


def _parameter(name: str, command: str | None) -> Parameter:
    flag = FLAGS[name]
    option = typer.Option(
        None,
        *flag.spellings,
        metavar=flag.about.metavar or "",
        description=help_of(name, command),
        rich_help_panel=flag.about.group,
        show_default=False,
        autocompletion=(lambda: flag.choices) if flag.choices else None,
    )
    kind = list[str] if flag.is_repeatable else str if flag.about.metavar else bool
    return Parameter(name, Parameter.KEYWORD_ONLY, default=option, annotation=kind)
