"""The tools' parameters. Each has one plain type: some clients reject `anyOf` and `$ref`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from noxa.core import options
from noxa.core.page import as_json
from noxa.mcp.store import MAX_ENTRIES

DEFAULT_TOKENS = 8000
MIN_TOKENS = 100

_Formats = Literal["markdown", "llm", "text", "html", "json"]
_one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_json_text = BeforeValidator(lambda value: value if isinstance(value, str) else as_json(value))

Url = Annotated[str, Field(description="An http or https URL. A bare domain means https.")]
Urls = Annotated[
    list[str],
    Field(description="The http or https URLs to fetch.", min_length=1, max_length=MAX_ENTRIES),
    _one_or_many,
]
Format = Annotated[
    _Formats,
    Field(
        description="markdown; llm (compact: metadata, text, then links); text (no markup); html "
        "(cleaned); or json (metadata, links, images and structured data too)."
    ),
]
Include = Annotated[
    Sequence[str],
    Field(description="CSS selectors: keep only what matches, not what noxa would choose."),
    _one_or_many,
]
Exclude = Annotated[Sequence[str], Field(description="CSS selectors to leave out."), _one_or_many]
OnlyMain = Annotated[
    bool, Field(description="Keep nothing outside <article>, <main> or role=main, if there is one.")
]
Browser = Annotated[options.Browser, Field(description="The browser to present as.")]
MaxTokens = Annotated[
    int,
    Field(description="The reply's size limit. `read` gives what does not fit.", ge=MIN_TOKENS),
]
Depth = Annotated[int, Field(description="How many links to follow; 0 is the start only.", ge=0)]
MaxPages = Annotated[int, Field(description="Stop after this many pages.", ge=1, le=MAX_ENTRIES)]
MaxUrls = Annotated[int, Field(description="Stop after this many URLs.", ge=1, le=100_000)]
UseSitemap = Annotated[bool, Field(description="Also fetch the pages in the site's sitemap.")]
IncludePaths = Annotated[
    Sequence[str], Field(description="Only paths that match a glob, like /docs/*."), _one_or_many
]
ExcludePaths = Annotated[
    Sequence[str], Field(description="No paths that match one of these globs."), _one_or_many
]
Request = Annotated[str, Field(description="What to extract, in plain words.")]
Schema = Annotated[
    dict[str, Any],
    Field(description="A JSON Schema that the result must match.", default_factory=dict),
]
MaxSentences = Annotated[int, Field(description="The summary's length in sentences.", ge=1)]
Snapshot = Annotated[
    str,
    Field(
        description="The JSON of an earlier `scrape` with format json. Leave it out to compare "
        "with the last fetch of the URL in this session."
    ),
    _json_text,
]
WebQuery = Annotated[str, Field(description="What to search the web for.")]
Hits = Annotated[int, Field(description="How many results to fetch.", ge=1, le=100)]
Country = Annotated[str, Field(description="A two-letter country code for the results.")]
Language = Annotated[str, Field(description="A two-letter language code for the results.")]
Kept = Annotated[
    str,
    Field(description="A URL fetched in this session, or a handle like noxa:12 from a reply."),
]
SectionName = Annotated[
    str,
    Field(
        description='An id from the outline, like s3, or a heading\'s text. "outline" lists all '
        "sections. Sections come as markdown.",
        coerce_numbers_to_str=True,
    ),
]
Offset = Annotated[int, Field(description="Where to continue, as the last reply said.", ge=0)]
KeptFormat = Annotated[
    Literal["fetched", _Formats],
    Field(description="fetched is the format it was fetched in; llm and html exist only so."),
]
Query = Annotated[str, Field(description="Words that the passages should hold.")]
Scope = Annotated[str, Field(description="Search only the pages at or below this URL.")]
MaxResults = Annotated[int, Field(description="How many passages to return.", ge=1, le=100)]
