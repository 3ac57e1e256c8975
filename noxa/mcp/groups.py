"""Parameters that several tools share. A tool takes them as one object, and an agent one by one."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter
from typing import Any

from noxa.mcp import parameters as p

Tool = Callable[..., Awaitable[Any]]


@dataclass
class Fetch:
    browser: p.Browser = "chrome"
    max_tokens: p.MaxTokens = p.DEFAULT_TOKENS


@dataclass
class Selection(Fetch):
    include_selectors: p.Include = ()
    exclude_selectors: p.Exclude = ()
    only_main_content: p.OnlyMain = False

    def content(self, format: str = "markdown") -> dict[str, Any]:
        """As the client's options."""
        return {
            "format": format,
            "include": [selector for selector in self.include_selectors if selector.strip()],
            "exclude": [selector for selector in self.exclude_selectors if selector.strip()],
            "only_main_content": self.only_main_content,
        }


@dataclass
class Paths:
    include_paths: p.IncludePaths = ()
    exclude_paths: p.ExcludePaths = ()


def flattened(tool: Tool) -> Tool:
    """The tool with each group's fields in place of the group, for the SDK to describe."""
    signature = inspect.signature(tool)
    flat: list[Parameter] = []
    groups: dict[str, type] = {}
    for name, parameter in signature.parameters.items():
        if parameter.annotation in (Fetch, Selection, Paths):
            groups[name] = parameter.annotation
            flat += _fields(parameter.annotation)
        else:
            flat.append(parameter.replace(kind=Parameter.KEYWORD_ONLY))
    members = {name: [field.name for field in _fields(group)] for name, group in groups.items()}

    @wraps(tool)
    async def call(**arguments: Any) -> Any:
        for name, group in groups.items():
            arguments[name] = group(**{field: arguments.pop(field) for field in members[name]})
        return await tool(**arguments)

    call.__signature__ = signature.replace(parameters=flat)  # type: ignore[attr-defined]
    return call


def _fields(group: type) -> Iterator[Parameter]:
    """A group's own come before those that it inherits."""
    for owner in group.__mro__:
        for name, annotation in inspect.get_annotations(owner).items():
            default = getattr(owner, name)
            yield Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
