"""The two ends of a diff: the snapshot that the caller has, and its comparison with a page."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from noxa.core.errors import PageError, UsageError
from noxa.core.forking import no_fork
from noxa.core.page import Page, as_json
from noxa.core.urls import shown_url
from noxa.inputs.files import read_bytes
from noxa.inputs.logins import safe_to_report

if TYPE_CHECKING:
    from noxa.extraction.diff.compare import Diff

# A Page, its JSON as text, bytes or parsed, or the path of a file that holds it.
Snapshot: TypeAlias = Page | dict[str, Any] | list[Any] | str | bytes | os.PathLike[str]


class Comparison(NamedTuple):
    diff: Diff
    # The page as it is now.
    page: Page


def read_snapshot(snapshot: Snapshot, url: str | None) -> Page:
    with no_fork:
        from noxa.extraction.diff.compare import load_snapshot

    if isinstance(snapshot, Page):
        if not snapshot.ok:
            raise UsageError(f"The snapshot is of a page that failed: {snapshot.error}")
        return snapshot
    return load_snapshot(_json_of(snapshot), url and shown_url(safe_to_report(url)))


def compare_pages(old: Page, new: Page) -> Comparison:
    from noxa.extraction.diff.compare import compare

    if not new.ok:
        raise PageError(new)
    return Comparison(compare(old, new), new)


def _json_of(snapshot: object) -> str | bytes:
    match snapshot:
        case dict() | list():
            return as_json(snapshot)
        case bytes():
            return snapshot
        case str() if snapshot.lstrip("\ufeff \t\r\n").startswith(("{", "[")):
            return snapshot
        case str() | os.PathLike():
            return read_bytes(os.fspath(snapshot), "snapshot")
    raise UsageError("Give the snapshot as a Page, its JSON, or the path of a file with it.")
