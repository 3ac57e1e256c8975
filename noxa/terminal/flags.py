"""Every flag of the command line, once. Each command picks those that it takes."""

from __future__ import annotations

from argparse import ArgumentParser
from typing import NamedTuple

from noxa.core.options import COMMAND_OPTIONS, Command, Options


class Flag(NamedTuple):
    spelling: str
    # What the value is called in the help. "…" marks a flag that can be repeated.
    value: str | None
    help: str


_GROUPS = {
    "Input": {
        "urls_file": Flag("--urls-file", "FILE", "Read URLs from a list, or a table's URL column."),
        "file": Flag("--file", "FILE…", "Read a local page or document."),
        "stdin": Flag("--stdin", None, "Read a page or document from standard input."),
        "base_url": Flag("--base-url", "URL", "Resolve the links of a local page against this."),
    },
    "Instead of a subcommand": {
        "crawl": Flag("--crawl", None, "The same as: noxa crawl"),
        "map": Flag("--map", None, "The same as: noxa map"),
        "brand": Flag("--brand", None, "The same as: noxa brand"),
        "diff_with": Flag("--diff-with", "SNAPSHOT", "The same as: noxa diff"),
    },
    "Crawl": {
        "depth": Flag("--depth", "N", "Follow links this far; the start is 0."),
        "max_pages": Flag("--max-pages", "N", "Stop after exactly this many pages."),
        "sitemap": Flag("--sitemap", None, "Also start from every URL in the site's sitemaps."),
        "include_paths": Flag("--include-paths", "GLOB…", "Only paths like this, as in '/docs/*'."),
        "exclude_paths": Flag("--exclude-paths", "GLOB…", "No paths like this."),
        "ignore_robots": Flag("--ignore-robots", None, "Do not obey robots.txt."),
        "job": Flag("--job", "DIR", "Keep the crawl here, so that the same command continues it."),
        "sync": Flag("--sync", None, "Crawl the job's site again; give only what has changed."),
        "since": Flag("--since", "N", "Give the job's net changes since sync number N."),
        "allow_mass_removal": Flag(
            "--allow-mass-removal", None, "Let this sync remove over half of a site."
        ),
        "accept_replaced": Flag(
            "--accept-replaced", None, "Let this sync take pages that look like an outage."
        ),
        "broker": Flag("--broker", "URL", "Fetch on the `noxa worker`s that use this Redis."),
    },
    "Search": {
        "num": Flag("--num", "N", "How many hits."),
        "country": Flag("--country", "CODE", "Search as from this country, such as de."),
        "lang": Flag("--lang", "CODE", "Search in this language, such as fr."),
        "no_scrape": Flag("--no-scrape", None, "Give titles and snippets; fetch no hit."),
    },
    "Content": {
        "mode": Flag(
            "--mode", "MODE", "auto, article (Readability) or full (all that is visible)."
        ),
        "include": Flag("--include", "CSS…", "Keep only what this selector matches."),
        "exclude": Flag("--exclude", "CSS…", "Leave out what this selector matches."),
        "only_main_content": Flag(
            "--only-main-content", None, "Nothing outside <article>, <main> or role=main."
        ),
    },
    "Output": {
        "format": Flag(
            "-f --format", "FORMAT", "markdown, llm, text, html, json, jsonl or chunks."
        ),
        "metadata": Flag("--metadata", None, "Put YAML front matter above markdown or text."),
        "chunk_size": Flag("--chunk-size", "N", "The most characters in a chunk."),
        "output": Flag("-o --output", "FILE", "Write to this file."),
        "output_dir": Flag("--output-dir", "DIR", "Write a file for each page in this folder."),
        "verbose": Flag("-v --verbose", None, "Log each request, and show tracebacks."),
        "quiet": Flag("-q --quiet", None, "Show failures only: no progress, no summary."),
        "version": Flag("-V --version", None, "Show the version."),
    },
    "Network": {
        "browser": Flag(
            "-b --browser", "NAME", "chrome, firefox, random, or a version: chrome136."
        ),
        "proxy": Flag("-p --proxy", "PROXY…", "host:port, host:port:user:pass, or a proxy URL."),
        "proxy_file": Flag("--proxy-file", "FILE", "Proxies to rotate over, one per line."),
        "headers": Flag("-H --header", "HEADER…", "'Name: value', sent to the named sites only."),
        "cookies": Flag("--cookie", "COOKIE…", "'name=value', sent to the named sites only."),
        "timeout": Flag("-t --timeout", "SECONDS", "Give up a download after this long."),
        "concurrency": Flag("--concurrency", "N", "Requests at once to one host."),
        "delay": Flag("--delay", "MS", "Milliseconds between requests to one host."),
        "workers": Flag("--workers", "N", "Extraction processes. Default: one for each core."),
        "max_size": Flag("--max-size", "SIZE", "The largest body, such as 10MB. Default: 64MB."),
        "insecure": Flag("--insecure", None, "Accept any TLS certificate."),
    },
    "LLM": {
        "summarize": Flag("--summarize", None, "Summarise each page."),
        "sentences": Flag("--sentences", "N", "The length of a summary."),
        "extract_prompt": Flag("--extract-prompt", "TEXT", "Extract what this asks for, as JSON."),
        "extract_json": Flag(
            "--extract-json", "SCHEMA", "Extract JSON that fits this JSON Schema, or that in @FILE."
        ),
        "llm_provider": Flag("--llm-provider", "NAME", "gemini, openai, ollama or anthropic."),
        "llm_model": Flag("--llm-model", "NAME", "The model, instead of the provider's default."),
        "llm_base_url": Flag("--llm-base-url", "URL", "The address of the provider's API."),
    },
}
FLAGS = {name: flag for flags in _GROUPS.values() for name, flag in flags.items()}

_LOCAL = ("file", "stdin", "base_url")
_REPORTING = ("format", "output", "verbose", "quiet")
_PAGES = ("metadata", "output_dir", *_REPORTING)
_OWN_FLAGS: dict[Command, tuple[str, ...]] = {
    "scrape": ("urls_file", *_LOCAL, *_PAGES),
    "crawl": ("urls_file", *_PAGES),
    "map": _REPORTING,
    "diff": (*_LOCAL, *_REPORTING),
    "brand": (*_LOCAL, *_REPORTING),
    "search": _PAGES,
}
MODE_FLAGS = {"crawl": "crawl", "map": "map", "brand": "brand", "diff_with": "diff"}
_AS_TEXT = "text, json or jsonl. Default: text."
# Where a flag means something else than it does for pages.
_OWN_HELP = {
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


def flags_of(command: str) -> set[str]:
    for name, own in _OWN_FLAGS.items():
        if name == command:
            taken = {*own, *COMMAND_OPTIONS[name]} & FLAGS.keys()
            return taken - {"chunk_size"} if name == "diff" else taken
    if command == "explain":
        return {*_LOCAL, *_REPORTING}
    return {"broker", "workers", "verbose", "quiet"} if command == "worker" else set(FLAGS)


def long_spelling(name: str) -> str:
    return FLAGS[name].spelling.split()[-1]


def add_flags(parser: ArgumentParser, command: str) -> None:
    """Those of one command or, for "", all."""
    shown = flags_of(command)
    for title, flags in _GROUPS.items():
        group = parser.add_argument_group(title)
        for name in filter(shown.__contains__, flags):
            spellings, value = flags[name].spelling.split(), flags[name].value
            text = _OWN_HELP.get((command, name)) or _described(name)
            if value:
                action, value = "append" if "…" in value else "store", value.rstrip("…")
                group.add_argument(*spellings, dest=name, help=text, action=action, metavar=value)
            else:
                group.add_argument(*spellings, dest=name, help=text, action="store_true")


def _described(name: str) -> str:
    flag = FLAGS[name]
    if flag.value and "…" in flag.value:
        return f"{flag.help} Repeatable."
    default = name != "max_size" and getattr(Options(), name, None)
    return f"{flag.help} Default: {default}." if default else flag.help
