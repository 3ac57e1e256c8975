"""What goes into an extraction and what comes out. Light enough for any process to import."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct, field

from noxa.core.errors import NoxaError
from noxa.core.page import Outcome, Page

if TYPE_CHECKING:
    Body = bytes | str
else:
    # msgspec cannot decode a union of the two.
    Body = bytes


class Source(Struct, frozen=True):
    # Bytes, or text where the caller has decoded it. Only bytes travel between processes.
    body: Body
    # Where the body came from, after redirects. Relative links resolve against it.
    url: str | None = None
    # The whole header, charset included. Like the file name, it is only a hint.
    content_type: str | None = None
    file_name: str | None = None


class CrawlHints(Struct):
    """What a page tells a crawler about itself and its links."""

    noindex: bool = False
    nofollow: bool = False
    # Those of its links whose text or markup says that they end a login.
    logout_links: list[str] = []
    # Those with a query whose `rel` says nofollow.
    nofollow_queries: list[str] = []
    # The same page in other languages, by `hreflang`.
    translations: list[str] = []


class Extraction(Struct):
    page: Page
    # The distinct http(s) links of the whole document, menus too, without fragments.
    links: list[str] = []
    # Where a <meta http-equiv="refresh"> sends the reader at once.
    refresh: str | None = None
    hints: CrawlHints = field(default_factory=CrawlHints)
    # A page that shares one of these with another is a copy of it.
    digests: list[int] = []


class SitemapFile(Struct):
    # Why the file, or its end, could not be read.
    error: str | None = None
    # The further sitemaps that an index lists.
    children: list[str] = []
    # Lists of MapEntry as MessagePack compressed with zlib, which is far smaller than objects.
    batches: list[bytes] = []
    # Sites often answer for a missing sitemap with a page.
    is_something_else: bool = False


class Unextractable(NoxaError):
    """Raised inside extraction for a source with no content; it becomes the Page's outcome."""

    def __init__(self, outcome: Outcome, reason: str) -> None:
        super().__init__(reason)
        self.outcome: Outcome = outcome


def challenge_message(service: str) -> str:
    return f"A bot challenge from {service} came instead of the page; try another proxy or browser."
