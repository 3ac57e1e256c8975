"""The tools' parameters. Each has one plain type: some clients reject `anyOf` and `$ref`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import msgspec.inspect
from pydantic import BeforeValidator, Field

from noxa.core.options import ANY_DEPTH, OPTIONS
from noxa.core.page import as_json
from noxa.mcp.store import MAX_ENTRIES

DEFAULT_TOKENS = 8000
MIN_TOKENS = 100

_Formats = Literal["markdown", "llm", "text", "html", "json"]
_one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_json_text = BeforeValidator(lambda value: value if isinstance(value, str) else as_json(value))


def of_option(name: str) -> Any:
    """An option's parameter type, with the help and the bounds of its declaration."""
    option = OPTIONS[name]
    if option.is_repeatable:
        return Annotated[Sequence[str], _field(name), _one_or_many]
    return Annotated[option.type, _field(name)]


def _field(name: str) -> Any:
    option = OPTIONS[name]
    declared = msgspec.inspect.type_info(option.annotation)
    low, high = getattr(declared, "ge", None), getattr(declared, "le", None)
    # A bound that only guards against overflow would waste the agent's tokens.
    return Field(description=option.about.help, ge=low, le=high if high and high < 2**31 else None)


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
MaxTokens = Annotated[
    int,
    Field(description="The reply's size limit. `read` gives what does not fit.", ge=MIN_TOKENS),
]
# Not every model's API takes a union, so the schema has a number, and "all" is accepted too.
Depth = Annotated[
    int,
    Field(description="Follow links this far; the start is 0. For all, give 1000.", ge=0),
    BeforeValidator(lambda value: ANY_DEPTH if str(value).strip().lower() == "all" else value),
]
MaxPages = Annotated[int, Field(description="Stop after this many pages.", ge=1, le=MAX_ENTRIES)]
MaxUrls = Annotated[int, Field(description="Stop after this many URLs.", ge=1, le=100_000)]
UseSitemap = Annotated[bool, _field("sitemap")]
Request = Annotated[str, _field("extract_prompt")]
Schema = Annotated[
    dict[str, Any],
    Field(description="A JSON Schema that the result must match.", default_factory=dict),
]
MaxSentences = Annotated[int, _field("sentences")]
Snapshot = Annotated[
    str,
    Field(
        description="The JSON of an earlier `scrape` with format json. Leave it out to compare "
        "with the last fetch of the URL in this session."
    ),
    _json_text,
]
WebQuery = Annotated[str, Field(description="What to search the web for.")]
Hits = Annotated[int, _field("num")]
Country = Annotated[str, _field("country")]
Language = Annotated[str, _field("lang")]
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
