"""The commands and flags of the command line: the shared options, and those that only it has."""

from __future__ import annotations

import re
from functools import partial
from typing import NamedTuple

from noxa.core.limits import MEGABYTE
from noxa.core.options import OPTIONS, About, Option
from noxa.terminal.formats import LLMS_TXT


class Usage(NamedTuple):
    arguments: str
    description: str


COMMANDS = {
    "scrape": Usage("URL...", "Fetch pages, or read local files (the default)."),
    "crawl": Usage("URL...", "Follow a site's links and give each page."),
    "map": Usage("URL", "List a site's URLs, from sitemaps or else links."),
    "diff": Usage("URL SNAPSHOT", "Compare a page with a snapshot saved by -f json."),
    "brand": Usage("URL", "Give a site's name, colours, fonts and logos."),
    "search": Usage("QUERY", "Fetch the hits of a web search; needs SERPER_API_KEY."),
    "explain": Usage("--file FILE", "Show why each block of a page is kept or dropped."),
    "worker": Usage("--broker URL", "Fetch for the crawls that run on other machines."),
}
# The flags that stand for a command.
COMMAND_FLAGS = {"crawl": "crawl", "map": "map", "brand": "brand", "diff_with": "diff"}


class Flag(NamedTuple):
    spellings: list[str]
    about: About
    is_repeatable: bool = False
    choices: tuple[str, ...] = ()
    default: object = None


_local = partial(About, "Input", commands=("scrape", "diff", "brand", "explain"))
_instead = partial(About, "Instead of a command")
_pages = partial(About, "Output", commands=("scrape", "crawl", "search"))
_always = partial(About, "Output", commands=tuple(COMMANDS))
_WRITING = tuple(command for command in COMMANDS if command != "worker")
_OWN = {
    "urls_file": About(
        "Input", "Read URLs from a list, or a table's URL column.", "FILE", ("scrape", "crawl")
    ),
    "file": _local("Read a local page or document.", "FILE"),
    "stdin": _local("Read a page or document from standard input."),
    "base_url": _local("Resolve the links of a local page against this.", "URL"),
    "crawl": _instead("The same as: noxa crawl"),
    "map": _instead("The same as: noxa map"),
    "brand": _instead("The same as: noxa brand"),
    "diff_with": _instead("The same as: noxa diff", "SNAPSHOT"),
    "output": About("Output", "Write to this file.", "FILE", _WRITING, flags="-o --output"),
    "output_dir": _pages("Write a file for each page in this folder.", "DIR"),
    "metadata": _pages("Put YAML front matter above markdown or text."),
    "verbose": _always("Log each request, and show tracebacks.", flags="-v --verbose"),
    "quiet": _always("Show failures only: no progress, no summary.", flags="-q --quiet"),
    "version": About("Output", "Show the version.", flags="-V --version"),
}
# Where the command line takes an option with other commands than Python does.
_OTHER_COMMANDS = {
    "format": _WRITING,
    "chunk_size": ("scrape", "crawl", "search"),
    "broker": ("crawl", "worker"),
    "workers": (*OPTIONS["workers"].about.commands, "worker"),
}
# Words that a flag takes beside the values of its option's type.
_MORE_CHOICES = {"depth": ("all",), "format": (LLMS_TXT,)}
_AS_TEXT = "text, json or jsonl. Default: text."
_WITH_INDEX = (
    f"{OPTIONS['format'].about.help} {LLMS_TXT} gives one index of all pages. Default: markdown."
)
# Where a flag means something else than its option does.
_OTHER_HELP: dict[tuple[str | None, str], str] = {
    (None, "format"): _WITH_INDEX,
    ("scrape", "format"): _WITH_INDEX,
    ("crawl", "format"): _WITH_INDEX,
    ("map", "format"): _AS_TEXT,
    ("map", "max_pages"): "Stop after this many URLs.",
    ("diff", "format"): _AS_TEXT,
    ("diff", "file"): "Compare this local page or document, in place of a URL.",
    ("brand", "format"): "json, or jsonl for one line. Default: json.",
    ("brand", "file"): "Read this local page; its stylesheets are not fetched.",
    ("brand", "stdin"): "Read a page from standard input.",
    ("explain", "format"): _AS_TEXT,
    ("explain", "file"): "Read this local page.",
    ("explain", "stdin"): "Read a page from standard input.",
    ("worker", "broker"): "The Redis to take work from, as in redis://host:6379.",
    ("worker", "quiet"): "Show failures only.",
}
_GROUPS = (
    "Input",
    "Instead of a command",
    "Crawl",
    "Search",
    "Content",
    "Output",
    "Network",
    "LLM",
)


def _spellings(name: str, about: About) -> list[str]:
    return about.flags.split() if about.flags else [f"--{name.replace('_', '-')}"]


def _of_option(option: Option) -> Flag:
    about, default = option.about, option.default
    shown = f"{default // MEGABYTE}MB" if about.metavar == "SIZE" else default
    choices = (*option.choices, *_MORE_CHOICES.get(option.name, ()))
    return Flag(_spellings(option.name, about), about, option.is_repeatable, choices, shown)


def _all_flags() -> dict[str, Flag]:
    flags = {
        name: _of_option(option) for name, option in OPTIONS.items() if option.about.flags != ""
    }
    for name, about in _OWN.items():
        flags[name] = Flag(_spellings(name, about), about, is_repeatable=name == "file")
    return dict(sorted(flags.items(), key=lambda item: _GROUPS.index(item[1].about.group)))


FLAGS = _all_flags()
BY_SPELLING = {spelling: flag for flag in FLAGS.values() for spelling in flag.spellings}


def commands_of(name: str) -> list[str]:
    taking = _OTHER_COMMANDS.get(name, FLAGS[name].about.commands)
    return [command for command in COMMANDS if command in taking]


def long_spelling(name: str) -> str:
    return FLAGS[name].spellings[-1]


def help_of(name: str, command: str | None) -> str:
    flag = FLAGS[name]
    if (command, name) in _OTHER_HELP:
        return _OTHER_HELP[command, name]
    if flag.is_repeatable:
        return f"{flag.about.help} Repeatable."
    return f"{flag.about.help} Default: {flag.default}." if flag.default else flag.about.help


def with_flag_names(message: str) -> str:
    """Messages name options as Python does, in backticks."""
    return re.sub(r"`(\w+)`", lambda m: long_spelling(m[1]) if m[1] in FLAGS else m[0], message)
