"""The one set of options that the CLI, the Python API, the MCP server and the spider share."""

from __future__ import annotations

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from noxa.core import limits

Mode = Literal["auto", "article", "full"]
Format = Literal["markdown", "llm", "text", "html", "json", "jsonl", "chunks"]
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


class ContentOptions(Struct, frozen=True):
    mode: Mode = "auto"
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    only_main_content: bool = False
    # `html`, `llm` and `chunks` each add their rendering to the Page's content.
    format: Format = "markdown"
    # Fill the chunks beside another format.
    chunks: bool = False
    chunk_size: int = 2000


class LlmOptions(Struct, frozen=True):
    summarize: bool = False
    sentences: int = 3
    extract_prompt: str | None = None
    extract_json: dict[str, Any] | None = None
    llm_provider: str | None = None
    llm_model: str | None = None
    llm_base_url: str | None = None

    @property
    def extracts(self) -> bool:
        return self.extract_prompt is not None or self.extract_json is not None

    @property
    def wanted(self) -> bool:
        return self.summarize or self.extracts


class Options(Struct, frozen=True, kw_only=True):
    """Make these with `inputs.options.check_options`."""

    mode: Mode = "auto"
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    only_main_content: bool = False
    format: Format = "markdown"
    chunks: bool = False
    chunk_size: Annotated[int, Meta(ge=100)] = 2000

    depth: Annotated[int, Meta(ge=0, le=2**31)] = 2
    max_pages: Positive | None = None
    sitemap: bool = False
    include_paths: tuple[str, ...] = ()
    exclude_paths: tuple[str, ...] = ()
    ignore_robots: bool = False
    job: str | None = None
    sync: bool = False
    since: Annotated[int, Meta(ge=0, le=2**62)] | None = None
    allow_mass_removal: bool = False
    accept_replaced: bool = False
    broker: str | None = None

    num: Annotated[int, Meta(ge=1, le=100)] = 5
    country: str | None = None
    lang: str | None = None
    no_scrape: bool = False

    browser: Browser = "chrome"
    proxy: tuple[str, ...] = ()
    headers: dict[str, str] = {}
    cookies: dict[str, str] = {}
    timeout: Annotated[float, Meta(gt=0, le=86400)] = 30
    concurrency: Positive = 8
    delay: Annotated[float, Meta(ge=0, le=86_400_000)] = 0
    workers: Positive | None = None
    max_size: Positive = limits.MAX_BODY_BYTES
    insecure: bool = False
    allow_private: bool = True

    summarize: bool = False
    sentences: Positive = 3
    extract_prompt: str | None = None
    extract_json: dict[str, Any] | None = None
    llm_provider: str | None = None
    llm_model: str | None = None
    llm_base_url: str | None = None

    @property
    def content(self) -> ContentOptions:
        return msgspec.convert(self, ContentOptions, from_attributes=True)

    @property
    def llm(self) -> LlmOptions:
        return msgspec.convert(self, LlmOptions, from_attributes=True)

    def __repr__(self) -> str:
        # The default would show headers, cookies and proxy passwords.
        return "Options(…)"


CONTENT_OPTIONS = ContentOptions.__struct_fields__
LLM_OPTIONS = LlmOptions.__struct_fields__
SCOPE_OPTIONS = ("max_pages", "include_paths", "exclude_paths", "ignore_robots")
JOB_OPTIONS = ("job", "sync", "since", "allow_mass_removal", "accept_replaced", "broker")
NETWORK_OPTIONS = tuple(
    """browser proxy proxy_file headers cookies timeout concurrency delay workers max_size insecure
    allow_private""".split()
)
_PAGE_OPTIONS = (*CONTENT_OPTIONS, *NETWORK_OPTIONS, *LLM_OPTIONS)
COMMAND_OPTIONS: dict[Command, tuple[str, ...]] = {
    "extract": (*CONTENT_OPTIONS, "max_size", *LLM_OPTIONS),
    "scrape": _PAGE_OPTIONS,
    "crawl": ("depth", "sitemap", *SCOPE_OPTIONS, *JOB_OPTIONS, *_PAGE_OPTIONS),
    "map": (*SCOPE_OPTIONS, *NETWORK_OPTIONS),
    "diff": (*CONTENT_OPTIONS, *NETWORK_OPTIONS),
    "brand": NETWORK_OPTIONS,
    "search": ("num", "country", "lang", "no_scrape", *_PAGE_OPTIONS),
}
ALL_OPTIONS = (*Options.__struct_fields__, "proxy_file")
