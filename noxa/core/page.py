"""The Page: what every URL or file becomes. Field names are the JSON names."""

from __future__ import annotations

from typing import Any, Literal

import msgspec
from msgspec import Struct

Outcome = Literal[
    "ok",
    "duplicate",
    "empty",
    "needs_js",
    "blocked",
    "http_error",
    "disallowed",
    "too_large",
    "unsupported",
    "failed",
]
DomainType = Literal[
    "article", "documentation", "git_hub", "forum", "e_commerce", "social", "generic"
]
Change = Literal["added", "changed", "removed"]


class Record(Struct):
    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON would hold them."""
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields


def as_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


class Metadata(Struct):
    title: str | None = None
    description: str | None = None
    author: str | None = None
    published_date: str | None = None
    language: str | None = None
    url: str | None = None
    site_name: str | None = None
    image: str | None = None
    favicon: str | None = None
    word_count: int = 0
    canonical_url: str | None = None


class Link(Struct, gc=False):
    text: str
    href: str


class Image(Struct, gc=False):
    alt: str
    src: str


class CodeBlock(Struct, gc=False):
    language: str | None
    code: str


class Chunk(Record):
    """A piece of a page that is ready to embed and to cite."""

    id: str
    url: str | None
    title: str | None
    heading_path: list[str]
    text: str


class Content(Struct, omit_defaults=True):
    """The main content. The fields with defaults exist only when their format was asked for."""

    markdown: str
    plain_text: str
    links: list[Link]
    images: list[Image]
    code_blocks: list[CodeBlock]
    html: str | None = None
    llm_text: str | None = None
    chunks: list[Chunk] | None = None
    # In a sync, `chunks` holds only the new ones, and these are the ids of those that went.
    deleted_chunk_ids: list[str] | None = None


class DomainData(Struct):
    domain_type: DomainType = "generic"


class LlmResult(Struct, omit_defaults=True):
    provider: str | None
    model: str | None
    summary: str | None = None
    data: Any = None
    error: str | None = None


class MapEntry(Record, gc=False):
    """One URL of a site, with what its sitemap says of it."""

    url: str
    last_modified: str | None = None
    priority: float | None = None
    change_freq: str | None = None


class Page(Record, omit_defaults=True, kw_only=True):
    url: str | None
    outcome: Outcome
    error: str | None
    http_status: int | None
    depth: int
    content_type: str | None
    metadata: Metadata
    content: Content
    domain_data: DomainData
    structured_data: list[Any]
    llm: LlmResult | None = None
    change: Change | None = None
    # For a `duplicate`, the `metadata.url` of the page that it is a copy of.
    duplicate_of: str | None = None

    @property
    def ok(self) -> bool:
        return self.outcome == "ok"

    @property
    def is_failure(self) -> bool:
        return self.outcome not in ("ok", "duplicate")

    def emptied(self, outcome: Outcome, error: str) -> Page:
        """The same page with another outcome, and without its content."""
        return msgspec.structs.replace(
            self,
            outcome=outcome,
            error=error,
            metadata=msgspec.structs.replace(self.metadata, word_count=0),
            content=Content("", "", [], [], []),
            structured_data=[],
        )

    def failure_line(self) -> str:
        return f"{self.url}: {self.outcome}: {self.error}"

    @classmethod
    def without_content(
        cls,
        url: str | None,
        outcome: Outcome,
        error: str | None,
        *,
        http_status: int | None = None,
        content_type: str | None = None,
    ) -> Page:
        return cls(
            url=url,
            outcome=outcome,
            error=error,
            http_status=http_status,
            depth=0,
            content_type=content_type,
            metadata=Metadata(url=url),
            content=Content("", "", [], [], []),
            domain_data=DomainData(),
            structured_data=[],
        )
