"""What a client and the crawler process say to each other during one run."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from noxa.core.brand import Brand
from noxa.core.errors import UsageError
from noxa.core.options import Command, Options
from noxa.core.page import MapEntry, Page
from noxa.core.visits import Slice, SliceResult

# The client's answer to `AllSent`.
ACKNOWLEDGEMENT = b"!"


class RunRequest(Struct):
    kind: Command | Literal["slice"]
    # URLs as the user named them, or the one query of a search.
    targets: list[str]
    options: Options
    slice: Slice | None = None


def make_request(command: Command, targets: str | Iterable[str], options: Options) -> RunRequest:
    is_one = isinstance(targets, str) or not isinstance(targets, Iterable)
    listed: list[Any] = [targets] if is_one else list(targets)
    if not all(isinstance(target, str) for target in listed):
        raise UsageError("Give each URL as a string.")
    if command != "scrape" and not any(target.strip() for target in listed):
        raise UsageError(f"{command} needs {'a query' if command == 'search' else 'a URL'}.")
    # Undecodable bytes in a command line arrive as lone surrogates, which cannot be sent.
    return RunRequest(command, [text.encode(errors="replace").decode() for text in listed], options)


class Accepted(Struct, tag=True):
    """Until this, nothing has been fetched, so the request may safely be sent again."""


class Result(Struct, tag=True):
    page: Page
    queued: int = 0


class Skipped(Struct, tag=True):
    """A page of a sync that is done but not given now: it is unchanged, failed or pending."""

    queued: int
    failure: str | None = None
    # It differs from what is stored. If the sync accepts that, its Result comes at the end.
    is_pending: bool = False


class Mapped(Struct, tag=True):
    entries: list[MapEntry]


class Branded(Struct, tag=True):
    brand: Brand


class Sliced(Struct, tag=True):
    result: SliceResult


class Notice(Struct, tag=True):
    text: str


class AllSent(Struct, tag=True):
    """Every result is sent. A job counts them as delivered once the client acknowledges this."""


class SyncSummary(Struct):
    """The counts of one sync, in pages."""

    number: int
    added: int = 0
    changed: int = 0
    removed: int = 0
    # Stored pages that stay as they were, although the site did not confirm them.
    kept: int = 0
    # Those of `kept` that are gone, but were too many to remove without `allow_mass_removal`.
    refused_removals: int = 0


class Finished(Struct, tag=True):
    reason: str
    named_failures: int = 0
    sync: SyncSummary | None = None


class Aborted(Struct, tag=True):
    reason: str
    is_usage_error: bool = False


Event: TypeAlias = (
    Accepted | Result | Skipped | Mapped | Branded | Sliced | Notice | AllSent | Finished | Aborted
)
