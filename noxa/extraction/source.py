"""What goes into an extraction and what comes out. Light enough for any process to import."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from noxa.errors import NoxaError
from noxa.page import Outcome, Page

Mode = Literal["auto", "article", "full"]
Format = Literal["markdown", "llm", "text", "html", "json", "jsonl", "chunks"]


class Source(Struct, frozen=True):
    body: bytes | str
    # Where the body came from, after redirects. Relative links resolve against it.
    url: str | None = None
    # The whole header, charset included. Like the file name, it is only a hint.
    content_type: str | None = None
    file_name: str | None = None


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


class Extraction(Struct):
    page: Page
    # The distinct http(s) links of the whole document, menus too, without fragments.
    links: list[str] = []
    # Where a <meta http-equiv="refresh"> sends the reader at once.
    refresh: str | None = None


class Unextractable(NoxaError):
    """Raised inside extraction for a source with no content; it becomes the Page's outcome."""

    def __init__(self, outcome: Outcome, reason: str) -> None:
        super().__init__(reason)
        self.outcome: Outcome = outcome
