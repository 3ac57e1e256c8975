"""The plain data that passes between the frontier and whoever does the fetching."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct, field

from noxa.core.page import Outcome, Page
from noxa.core.source import CrawlHints

GONE_STATUSES = (404, 410)
TRANSIENT_STATUSES = frozenset({408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524})

# Why a URL failed, by what could cure it. transient: time. denied: credentials, a proxy or another
# browser. too_large: a higher limit. gone, out_of_scope (a redirect) and permanent: nothing.
Cause = Literal["transient", "denied", "too_large", "gone", "out_of_scope", "permanent"]
# What is known of a URL before its visit. listed: a sitemap or a job has it. suspect: only pages
# with nothing new link to it. The others say why it is skipped.
Mark = Literal["listed", "suspect", "trap", "source", "action", "edition", "logout"]


def cause_of(failure: Page) -> Cause:
    """As far as the outcome and the status tell."""
    status = failure.http_status or 0
    if failure.outcome == "too_large":
        return "too_large"
    if failure.outcome != "http_error":
        return "transient" if failure.outcome in ("failed", "blocked") else "permanent"
    if status in TRANSIENT_STATUSES or status >= 500:
        return "transient"
    return "gone" if status in GONE_STATUSES else "denied" if status in (401, 403) else "permanent"


class CacheValidators(Struct):
    """Those of the stored page that a URL led to last time."""

    url: str
    etag: str | None
    last_modified: str | None


class Entry(Struct):
    """A URL to visit."""

    id: int
    url: str
    host: str
    depth: int = 0
    is_named: bool = False
    may_be_private: bool = False
    mark: Mark | None = None
    # Of a suspect URL, the series that it belongs to.
    pattern: str | None = None
    validators: CacheValidators | None = None
    # In a batch, the URL as the user wrote it, with its login.
    typed_url: str | None = None
    # In a cluster, the visit so far, if it was redirected here from another host.
    begun: Visit | None = None


class Visit(Struct, kw_only=True):
    """What came of an Entry."""

    # Where its redirects ended.
    url: str
    # None if the page has not been modified, or if it is one that the crawl already has.
    page: Page | None = None
    links: list[str] = []
    hints: CrawlHints = field(default_factory=CrawlHints)
    digests: list[int] = []
    is_private: bool = False
    had_temporary_redirect: bool = False
    # Set if the page failed.
    cause: Cause | None = None
    etag: str | None = None
    last_modified: str | None = None
    # It was not followed to `url`, whose origin or folder was not in the scope.
    has_left_sites: bool = False
    # In a cluster, the URLs so far of a visit that must go on in another host's slice.
    unfinished_chain: list[str] = []

    @property
    def has_landed(self) -> bool:
        """Whether a page is at `url`, even an empty one. Otherwise the linked URL has failed."""
        return self.page is None or self.page.outcome in ("ok", "duplicate", "empty", "needs_js")


class RobotsFile(Struct):
    expires: float
    text: str = ""
    is_private: bool = False
    # Set when it could not be read, and nothing may be crawled.
    error: str | None = None
    outcome: Outcome = "disallowed"


class HostMemory(Struct):
    """What one machine has learnt about a host, for the next one that visits it."""

    robots: dict[str, RobotsFile] = {}
    cookies: list[dict[str, Any]] = []
    has_answered: bool = False


class Slice(Struct):
    """A few URLs of one host, for a worker on another machine."""

    entries: list[Entry]
    # Those of this host that are in the scope.
    origins: list[str]
    memory: HostMemory
    seed: int
    folders: list[str] = []


class SliceResult(Struct):
    # By entry id. A slice that takes long comes back with only some.
    visits: dict[int, Visit]
    memory: HostMemory
    # How long the host must be left alone before its next slice.
    seconds_to_wait: float
    notices: list[str] = []
