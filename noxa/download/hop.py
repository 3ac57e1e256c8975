"""What noxa's Scrapy components know about one request, and how they say that it failed."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from scrapy import Request

from noxa.core.errors import NoxaError
from noxa.core.page import Outcome, Page
from noxa.download.budget import Lease

META_KEY = "noxa"

# permanent: trying again cannot help. unreachable: no connection was made. transient and
# timeout: the transfer broke. proxy: the proxy failed, not the site. robots: robots.txt could not
# be read, after its own retries.
FailureKind = Literal["permanent", "unreachable", "transient", "timeout", "proxy", "robots"]


@dataclass(slots=True)
class Hop:
    """One URL of a chain of redirects, with all its attempts."""

    # True for what the user named, and for what a private page leads to.
    may_be_private: bool = False
    obeys_robots: bool = False
    # A service that the user configured, such as the search API, rather than a site.
    is_service: bool = False
    # Stop at the headers of an image, a video or an archive.
    refuses_assets: bool = False
    after_challenge: bool = False
    # In place of the run's limit.
    max_size: int | None = None
    # In a batch, the URL as the user wrote it, whose login is its own.
    typed_url: str | None = None
    # The memory that a large body may take.
    lease: Lease | None = None
    # A project's own code made the request, to log in, say.
    is_from_project: bool = False

    # The URL that the guard has let through, and what it found.
    vetted_url: str | None = None
    is_private: bool = False
    # "host:port:addresses"
    pin: str | None = None
    # The proxy must be told the address, and not be left to resolve the name.
    is_pinned_through_proxy: bool = False
    # The user's headers that were put on the request.
    added_headers: tuple[str, ...] = ()
    timeouts: int = 0
    proxy: str | None = None
    failed_proxies: list[str] = field(default_factory=list)

    def next(self, *, may_be_private: bool) -> Hop:
        """A new Hop with this one's purpose and none of its history."""
        return Hop(
            may_be_private,
            self.obeys_robots,
            self.is_service,
            self.refuses_assets,
            self.after_challenge,
            self.max_size,
            self.typed_url,
            self.lease,
        )


def hop_of(request: Request) -> Hop:
    hop: Hop | None = request.meta.get(META_KEY)
    if hop is None:
        hop = request.meta[META_KEY] = Hop(is_from_project=True)
    return hop


def attempt_of(request: Request) -> int:
    return int(request.meta.get("retry_times", 0)) + 1


class RunStopped(Exception):
    """The run is closing, so the request was not made. That says nothing about its URL."""


class FetchError(NoxaError):
    """Why a URL gave no usable response. The message becomes the Page's error."""

    def __init__(
        self,
        reason: str,
        outcome: Outcome = "failed",
        *,
        kind: FailureKind = "permanent",
        http_status: int | None = None,
        content_type: str | None = None,
    ) -> None:
        super().__init__(reason)
        self.outcome: Outcome = outcome
        self.kind: FailureKind = kind
        self.http_status = http_status
        self.content_type = content_type

    @property
    def is_worth_retrying(self) -> bool:
        return self.kind not in ("permanent", "robots")

    def as_page(self, url: str) -> Page:
        return Page.without_content(
            url,
            self.outcome,
            str(self),
            http_status=self.http_status,
            content_type=self.content_type,
        )
