"""What a job was asked to do, which may not change from one run to the next."""

from __future__ import annotations

from typing import Any

import msgspec
from msgspec.structs import replace

from noxa.core.errors import UsageError
from noxa.core.options import ANY_DEPTH, OPTIONS, Options
from noxa.core.urls import request_url, shown_url

# What decides which pages a job has and what they hold. Credentials are not among them.
_DEFINING_OPTIONS = [
    *(name for name, option in OPTIONS.items() if option.about.group == "Content"),
    *("depth", "scope", "sitemap", "include_paths", "exclude_paths", "ignore_robots"),
    *("summarize", "sentences", "extract_prompt", "extract_json"),
]


class Access(msgspec.Struct):
    """What decides whether a site lets a run in, as far as it may be stored."""

    max_size: int
    browser: str = "chrome"
    has_credentials: bool = False
    has_proxy: bool = False

    def cures(self, earlier: Access) -> list[str]:
        """The causes of an earlier run's failures that this one may not meet."""
        causes = ["transient"]
        # Credentials and proxies are not stored, so they may always be new.
        if (
            self.has_credentials
            or self.has_proxy
            or replace(earlier, max_size=self.max_size) != self
        ):
            causes.append("denied")
        return [*causes, "too_large"] if self.max_size > earlier.max_size else causes


def definition_of(urls: list[str], options: Options) -> dict[str, Any]:
    has_chunks = options.chunks or options.format == "chunks"
    definition = {name: getattr(options, name) for name in _DEFINING_OPTIONS} | {
        "urls": sorted({request_url(url) or url for url in map(shown_url, urls)}),
        "format": options.format if options.format in ("html", "llm") else None,
        "chunk_size": options.chunk_size if has_chunks else None,
    }
    plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(definition))
    return plain


def check_same(stored: dict[str, Any], given: dict[str, Any], options: Options) -> None:
    for name, value in stored.items():
        if given[name] == value or (name == "depth" and given[name] > value):
            continue
        what = "other start URLs" if name == "urls" else f"another `{name}`"
        if name in ("format", "chunk_size"):
            chunk_size = stored["chunk_size"]
            what = "another `format`"
            value = f"chunks of {chunk_size}" if chunk_size else stored["format"] or "markdown"
        again = "or a higher one" if name == "depth" and value < ANY_DEPTH else "again"
        value = "all" if name == "depth" and value == ANY_DEPTH else value
        shown = msgspec.json.encode(value).decode()
        raise UsageError(
            f"The job in {options.job} was made with {what}: {shown}. "
            f"Give the same {again}, or use a new folder."
        )
