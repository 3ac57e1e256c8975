"""Parameters that several tools share. A tool takes them as one object, and an agent one by one."""

import inspect
import re
from collections.abc import Awaitable, Callable
from functools import partial, wraps
from inspect import Parameter
from typing import Any, ClassVar

from noxa.core.options import OPTIONS
from noxa.mcp import parameters as p

Tool = Callable[..., Awaitable[Any]]

_keyword = partial(Parameter, kind=Parameter.KEYWORD_ONLY)
# The options that an agent knows by another name.
_RENAMED = {
    "include": "include_selectors",
    "exclude": "exclude_selectors",
    "sitemap": "use_sitemap",
}
_SELECTION = tuple(
    name for name, option in OPTIONS.items() if option.about.group == "Content" and name != "mode"
)


class Group:
    option_names: ClassVar[tuple[str, ...]]

    def __init__(self, **arguments: Any) -> None:
        #: By the client's names.
        self.options = {
            name: _without_blanks(arguments.get(_RENAMED.get(name, name), OPTIONS[name].default))
            for name in self.option_names
        }

    @classmethod
    def parameters(cls) -> list[Parameter]:
        return [
            _keyword(
                _RENAMED.get(name, name),
                default=OPTIONS[name].default,
                annotation=p.of_option(name),
            )
            for name in cls.option_names
        ]


class Reach(Group):
    option_names = ("scope", "include_paths", "exclude_paths", "keep_duplicates", "follow_traps")


class Fetch(Group):
    option_names: ClassVar[tuple[str, ...]] = ("browser",)

    def __init__(self, max_tokens: int = p.DEFAULT_TOKENS, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.browser: str = self.options["browser"]
        self.max_tokens = max_tokens

    @classmethod
    def parameters(cls) -> list[Parameter]:
        budget = _keyword("max_tokens", default=p.DEFAULT_TOKENS, annotation=p.MaxTokens)
        return [*super().parameters(), budget]


class Selection(Fetch):
    option_names = (*_SELECTION, *Fetch.option_names)

    def content(self, format: str = "markdown") -> dict[str, Any]:
        """The options that decide what a page holds."""
        return {"format": format} | {name: self.options[name] for name in _SELECTION}


def flattened(tool: Tool) -> Tool:
    """The tool with each group's parameters in place of the group, for the SDK to describe."""
    signature = inspect.signature(tool)
    flat: list[Parameter] = []
    groups: dict[str, type[Group]] = {}
    for name, parameter in signature.parameters.items():
        if parameter.annotation in (Fetch, Selection, Reach):
            groups[name] = parameter.annotation
            flat += groups[name].parameters()
        else:
            flat.append(parameter.replace(kind=Parameter.KEYWORD_ONLY))
    members = {name: [each.name for each in group.parameters()] for name, group in groups.items()}

    @wraps(tool)
    async def call(**arguments: Any) -> Any:
        for name, group in groups.items():
            arguments[name] = group(**{member: arguments.pop(member) for member in members[name]})
        return await tool(**arguments)

    call.__signature__ = signature.replace(parameters=flat)  # type: ignore[attr-defined]
    return call


def with_parameter_names(message: str) -> str:
    """Messages name options as Python does, in backticks."""
    return re.sub(r"`(\w+)`", lambda name: f"`{_RENAMED.get(name[1], name[1])}`", message)


def _without_blanks(value: Any) -> Any:
    """Models often send [""] for a list that they mean to leave empty."""
    return [item for item in value if item.strip()] if isinstance(value, list | tuple) else value
