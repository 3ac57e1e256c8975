"""Chooses which of a page's copies is given: the canonical URL, or else the plainest.

Pages are given as they come, so the first copy to arrive lets the likelier URLs answer before it.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from noxa.core.url_variants import base_path, plainer_urls, plainness, without_tokens
from noxa.core.urls import host_of, is_same_page, request_url
from noxa.core.visits import Entry, Visit
from noxa.download.budget import Lease
from noxa.engine.visitor import Visited, Visitor
from noxa.frontier.duplicates import Duplicates, Original
from noxa.frontier.frontier import Frontier
from noxa.frontier.link_policy import LinkPolicy

# A site's unlinked canonical URLs are tried until so many more were wrong than right.
_MAX_WRONG_CANONICALS = 3


@dataclass(slots=True)
class _Candidate:
    """A page that is not yet settled. Of two with the same content, the lower rank is given."""

    digests: set[int]
    rank: tuple[Any, ...]
    settled: asyncio.Event = field(default_factory=asyncio.Event)


class Originals:
    def __init__(
        self,
        duplicates: Duplicates,
        frontier: Frontier,
        policy: LinkPolicy,
        visitor: Visitor,
        start: Callable[[Entry, Visited | None], None],
    ) -> None:
        self._duplicates = duplicates
        self._frontier = frontier
        self._policy = policy
        self._visitor = visitor
        self._start = start
        self._candidates: dict[int, _Candidate] = {}
        # The entries that have not answered yet, by id, with an event if anyone waits for it.
        self._unanswered: dict[int, asyncio.Event | None] = {}
        self._trials: dict[str, asyncio.Event] = {}
        self._trial_ids = count(-2, -1)
        self._wrong_canonicals = 0

    def expect(self, entry: Entry) -> None:
        self._unanswered[entry.id] = None

    def answered(self, entry: Entry) -> None:
        if event := self._unanswered.pop(entry.id, None):
            event.set()

    def release(self, entry: Entry) -> None:
        """The entry is settled, or never will be."""
        self.answered(entry)
        if candidate := self._candidates.pop(entry.id, None):
            candidate.settled.set()

    async def original_of(self, entry: Entry, visit: Visit, lease: Lease) -> Original | None:
        """None if this page is the one to give. The caller then calls `record` and `release`."""
        if original := self._duplicates.original_of(visit.url, visit.digests):
            return original
        own = self._candidates[entry.id] = _Candidate(set(visit.digests), _rank(visit))
        has_waited = False
        canonical = _other_canonical(visit)
        for url in self._frontier.open_urls([*filter(None, [canonical]), *plainer_urls(visit.url)]):
            # A mere guess at another path does not upset the order of depths.
            is_likely = url == canonical or base_path(url) == base_path(visit.url)
            depth = None if is_likely else entry.depth
            has_waited |= await self._await_answer(url, lease, max_depth=depth)
        if (canonical or "=" in visit.url) and not entry.is_named:
            has_waited |= await self._try_unlinked(entry, visit, canonical, lease)
        while rival := self._better_candidate(own):
            lease.release()
            has_waited = await rival.settled.wait()
        # From here on, a later arrival has to give way.
        own.rank = ()
        return self._duplicates.original_of(visit.url, visit.digests) if has_waited else None

    def record(self, visit: Visit, original: Original | None) -> None:
        if original is None:
            self._duplicates.add_original(visit.url, visit.digests)
        else:
            self._duplicates.count_copy(visit.digests)
            self._policy.session_ids.note_copy(visit.url, original.url)

    def _better_candidate(self, own: _Candidate) -> _Candidate | None:
        for other in self._candidates.values():
            if other.rank < own.rank and not other.digests.isdisjoint(own.digests):
                return other
        return None

    async def _await_answer(
        self, url: str, lease: Lease, visited: Visited | None = None, max_depth: int | None = None
    ) -> bool:
        """Visit the URL at once if it is queued. Returns whether it had yet to answer."""
        if entry := self._frontier.take_url(url, max_depth):
            self._start(entry, visited)
        if (entry_id := self._frontier.id_of(url)) not in self._unanswered:
            return False
        event = self._unanswered[entry_id] = self._unanswered[entry_id] or asyncio.Event()
        # The other download may need the room.
        lease.release()
        return await event.wait()

    async def _try_unlinked(
        self, entry: Entry, visit: Visit, canonical: str | None, lease: Lease
    ) -> bool:
        """Ask for the URL that the page is likely to have, though no link to it is known."""
        session_ids = self._policy.session_ids
        # A site that only spells its canonical URLs differently would be fetched twice over.
        is_elsewhere = canonical and (
            "=" in visit.url or _place(canonical).lower() != _place(visit.url).lower()
        )
        if canonical and is_elsewhere and self._wrong_canonicals < _MAX_WRONG_CANONICALS:
            url = canonical
        elif session_ids.is_worth_testing(visit.url):
            url = without_tokens(visit.url)
        else:
            return False
        if trial := self._trials.get(url):
            lease.release()
            await trial.wait()
            return await self._await_answer(url, lease) or True
        guess = Entry(next(self._trial_ids), url, host_of(url), entry.depth)
        guess.may_be_private = visit.is_private
        if not self._frontier.has_room_for(url) or self._policy.reason_to_skip(guess):
            return False
        with self._trial(url):
            lease.release()
            visited = await self._visitor.visit(guess, lease)
        is_right = _is_better_copy(visited[0], visit, url)
        if url == canonical:
            self._wrong_canonicals += -1 if is_right else 1
        elif not is_right:
            session_ids.note_difference(visit.url)
        if is_right:
            self._frontier.add_links([url], entry.depth, visit.is_private)
            await self._await_answer(url, lease, visited)
        return True

    @contextmanager
    def _trial(self, url: str) -> Iterator[None]:
        self._trials[url] = asyncio.Event()
        try:
            yield
        finally:
            self._trials.pop(url).set()


def _is_better_copy(other: Visit, visit: Visit, url: str) -> bool:
    is_copy = not set(other.digests).isdisjoint(visit.digests)
    is_usable = is_same_page(other.url, url) and other.hints.noindex <= visit.hints.noindex
    return is_copy and is_usable and _rank(other) < _rank(visit)


def _rank(visit: Visit) -> tuple[Any, ...]:
    """First a page that calls itself canonical, and last one that calls another so."""
    claim = 2 if _other_canonical(visit) else 0 if _canonical(visit) else 1
    return claim, plainness(visit.url)


def _canonical(visit: Visit) -> str | None:
    return visit.page.metadata.canonical_url if visit.page else None


def _other_canonical(visit: Visit) -> str | None:
    if (declared := _canonical(visit)) is None or declared == visit.url:
        return None
    url = request_url(declared)
    return None if url is None or is_same_page(url, visit.url) else url


def _place(url: str) -> str:
    return base_path(url).partition("://")[2]
