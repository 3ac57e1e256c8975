"""The one set of options that the CLI, the Python API, the MCP server and the spider share.

A field is an option's whole declaration. Its flag, its check and its MCP parameter follow from it.
"""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

import msgspec
from msgspec import Meta, Struct

from noxa.core import limits

Mode = Literal["auto", "article", "full"]
Format = Literal["markdown", "llm", "text", "html", "json", "jsonl", "chunks"]
ScopeKind = Literal["origin", "path", "domain"]
Command = Literal["extract", "scrape", "crawl", "map", "diff", "brand", "search"]
Browser = Literal[
    "chrome",
    "firefox",
    "random",
    "chrome142",
    "chrome136",
    "chrome133",
    "chrome131",
    "firefox144",
    "firefox135",
    "firefox133",
]
Positive = Annotated[int, Meta(ge=1, le=2**62)]
# What a depth of "all" becomes.
ANY_DEPTH = 2**31


class About(Struct, frozen=True):
    """What users are told of an option, and where they may give it."""

    group: str
    help: str
    # What the help calls the value. A switch has none.
    metavar: str | None = None
    commands: tuple[str, ...] = ()
    # Its flags, unless that is just the name with dashes. "" keeps it off the command line.
    flags: str | None = None
    # The option without which this one means nothing.
    needs: str | None = None


_PAGE_COMMANDS = ("extract", "scrape", "crawl", "search")
_content = partial(About, "Content", commands=(*_PAGE_COMMANDS, "diff"))
_output = partial(About, "Output", commands=(*_PAGE_COMMANDS, "diff"))
_llm = partial(About, "LLM", commands=_PAGE_COMMANDS)
_crawl = partial(About, "Crawl", commands=("crawl",))
_scope = partial(About, "Crawl", commands=("crawl", "map"))
_search = partial(About, "Search", commands=("search",))
_network = partial(About, "Network", commands=("scrape", "crawl", "map", "diff", "brand", "search"))


class ContentOptions(Struct, frozen=True):
    mode: Annotated[
        Mode, _content("auto, article (Readability) or full (all that is visible).", "MODE")
    ] = "auto"
    include: Annotated[
        tuple[str, ...], _content("Keep only what a CSS selector matches.", "CSS")
    ] = ()
    exclude: Annotated[
        tuple[str, ...], _content("Leave out what a CSS selector matches.", "CSS")
    ] = ()
    only_main_content: Annotated[
        bool, _content("Keep nothing outside <article>, <main> or role=main, if there is one.")
    ] = False
    # `html`, `llm` and `chunks` each add their rendering to the Page's content.
    format: Annotated[
        Format,
        _output("markdown, llm, text, html, json, jsonl or chunks.", "FORMAT", flags="-f --format"),
    ] = "markdown"
    chunks: Annotated[bool, _output("Fill the chunks beside another format.", flags="")] = False
    chunk_size: Annotated[int, Meta(ge=100), _output("The most characters in a chunk.", "N")] = 2000


class LlmOptions(Struct, frozen=True):
    summarize: Annotated[bool, _llm("Summarise each page.")] = False
    sentences: Annotated[
        Positive, _llm("The length of a summary, in sentences.", "N", needs="summarize")
    ] = 3
    extract_prompt: Annotated[str | None, _llm("What to extract, in plain words.", "TEXT")] = None
    extract_json: Annotated[
        dict[str, Any] | None,
        _llm("Extract JSON that fits this JSON Schema, or that in @FILE.", "SCHEMA"),
    ] = None
    llm_provider: Annotated[str | None, _llm("gemini, openai, ollama or anthropic.", "NAME")] = None
    llm_model: Annotated[
        str | None, _llm("The model, instead of the provider's default.", "NAME")
    ] = None
    llm_base_url: Annotated[str | None, _llm("The address of the provider's API.", "URL")] = None

    @property
    def extracts(self) -> bool:
        return self.extract_prompt is not None or self.extract_json is not None

    @property
    def wanted(self) -> bool:
        return self.summarize or self.extracts


if TYPE_CHECKING:

    class _PageOptions(ContentOptions, LlmOptions, frozen=True): ...

else:
    # A Struct can inherit fields from only one other.
    _PageOptions = msgspec.defstruct(
        "_PageOptions",
        [
            (field.name, field.type, field.default)
            for field in msgspec.structs.fields(ContentOptions)
        ],
        bases=(LlmOptions,),
    )


class Options(_PageOptions, frozen=True, kw_only=True):
    """Make these with `inputs.options.check_options`."""

    depth: Annotated[
        int,
        Meta(ge=0, le=ANY_DEPTH),
        _crawl("Follow links this far: a number (the start is 0), or all.", "N|all"),
    ] = 2
    scope: Annotated[
        ScopeKind,
        _scope("origin, path (the start URL's folder) or domain (subdomains too).", "SCOPE"),
    ] = "origin"
    max_pages: Annotated[Positive | None, _scope("Stop after exactly this many pages.", "N")] = None
    sitemap: Annotated[bool, _crawl("Also start from every URL in the site's sitemaps.")] = False
    include_paths: Annotated[
        tuple[str, ...], _scope("Only paths that match a glob, as in '/docs/*'.", "GLOB")
    ] = ()
    exclude_paths: Annotated[tuple[str, ...], _scope("No paths that match a glob.", "GLOB")] = ()
    ignore_robots: Annotated[bool, _scope("Do not obey robots.txt, noindex or nofollow.")] = False
    keep_duplicates: Annotated[bool, _scope("Give every copy of a page, not just one.")] = False
    follow_traps: Annotated[
        bool, _scope("Go on with URL patterns that give nothing new, such as calendars.")
    ] = False
    job: Annotated[
        str | None, _crawl("Keep the crawl here, so that the same command continues it.", "DIR")
    ] = None
    sync: Annotated[
        bool, _crawl("Crawl the job's site again; give only what has changed.", needs="job")
    ] = False
    since: Annotated[
        Annotated[int, Meta(ge=0, le=2**62)] | None,
        _crawl("Give the job's net changes since sync number N.", "N", needs="job"),
    ] = None
    allow_mass_removal: Annotated[
        bool, _crawl("Let this sync remove over half of a site.", needs="sync")
    ] = False
    accept_replaced: Annotated[
        bool, _crawl("Let this sync take pages that look like an outage.", needs="sync")
    ] = False
    broker: Annotated[
        str | None, _crawl("Fetch on the `noxa worker`s that use this Redis.", "URL", needs="job")
    ] = None

    num: Annotated[int, Meta(ge=1, le=100), _search("How many hits.", "N")] = 5
    country: Annotated[str | None, _search("Search as from this country, such as de.", "CODE")] = (
        None
    )
    lang: Annotated[str | None, _search("Search in this language, such as fr.", "CODE")] = None
    no_scrape: Annotated[bool, _search("Give titles and snippets; fetch no hit.")] = False

    browser: Annotated[
        Browser,
        _network(
            "Present as chrome, firefox, random, or a version: chrome136.",
            "NAME",
            flags="-b --browser",
        ),
    ] = "chrome"
    proxy: Annotated[
        tuple[str, ...],
        _network("host:port, host:port:user:pass, or a proxy URL.", "PROXY", flags="-p --proxy"),
    ] = ()
    # Checked options have its proxies in `proxy`, and None here.
    proxy_file: Annotated[str | None, _network("Proxies to rotate over, one per line.", "FILE")] = (
        None
    )
    headers: Annotated[
        dict[str, str],
        _network("'Name: value', sent to the named sites only.", "HEADER", flags="-H --header"),
    ] = msgspec.field(default_factory=dict)
    cookies: Annotated[
        dict[str, str],
        _network("'name=value', sent to the named sites only.", "COOKIE", flags="--cookie"),
    ] = msgspec.field(default_factory=dict)
    timeout: Annotated[
        float,
        Meta(gt=0, le=86400),
        _network("Give up a download after this long.", "SECONDS", flags="-t --timeout"),
    ] = 30
    concurrency: Annotated[Positive, _network("Requests at once to one host.", "N")] = 8
    delay: Annotated[
        float,
        Meta(ge=0, le=86_400_000),
        _network("Milliseconds between requests to one host.", "MS"),
    ] = 0
    workers: Annotated[
        Positive | None, _network("Extraction processes. Default: one for each core.", "N")
    ] = None
    max_size: Annotated[
        Positive, _network("The largest body, such as 10MB.", "SIZE", commands=get_args(Command))
    ] = limits.MAX_BODY_BYTES
    insecure: Annotated[bool, _network("Accept any site's TLS certificate.")] = False
    allow_private: Annotated[bool, _network("Fetch named private addresses.", flags="")] = True

    @property
    def content(self) -> ContentOptions:
        return msgspec.convert(self, ContentOptions, from_attributes=True)

    @property
    def llm(self) -> LlmOptions:
        return msgspec.convert(self, LlmOptions, from_attributes=True)

    def __repr__(self) -> str:
        # The default would show headers, cookies and proxy passwords.
        return "Options(…)"


class Option(Struct, frozen=True):
    """One declaration, taken apart."""

    name: str
    # With its bounds, for msgspec to check.
    annotation: Any
    default: Any
    about: About

    @property
    def type(self) -> Any:
        return get_args(self.annotation)[0]

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.type) if get_origin(self.type) is Literal else ()

    @property
    def is_repeatable(self) -> bool:
        return self.type in (tuple[str, ...], dict[str, str])


def _declared() -> dict[str, Option]:
    defaults = Options()
    return {
        name: Option(name, annotation, getattr(defaults, name), get_args(annotation)[-1])
        for owner in (ContentOptions, LlmOptions, Options)
        for name, annotation in owner.__annotations__.items()
    }


OPTIONS = _declared()
COMMAND_OPTIONS: dict[Command, tuple[str, ...]] = {
    command: tuple(name for name, option in OPTIONS.items() if command in option.about.commands)
    for command in get_args(Command)
}
