"""Which of the URLs in a crawl's scope are worth a visit, and which pages ask to be left out."""

from __future__ import annotations

import sqlite3

from noxa.core.options import Options
from noxa.core.urls import origin_of, request_url
from noxa.core.visits import Entry, Mark, Visit
from noxa.frontier.editions import Editions
from noxa.frontier.frontier import Frontier
from noxa.frontier.patterns import form_of, is_action_on, is_logout_url, source_links
from noxa.frontier.scope import Scope
from noxa.frontier.session_ids import SessionIds
from noxa.frontier.tables import Facts
from noxa.frontier.traps import Traps

_NOINDEX = "The page says noindex; `ignore_robots` reads it all the same."


class LinkPolicy:
    def __init__(
        self,
        database: sqlite3.Connection,
        frontier: Frontier,
        scope: Scope,
        options: Options,
        named_urls: list[str],
        *,
        has_login: bool,
    ) -> None:
        self.session_ids = SessionIds(database, named_urls)
        self.traps = None if options.follow_traps else Traps(frontier)
        self._frontier = frontier
        self._scope = scope
        self._options = options
        self._has_login = has_login
        self._editions = Editions(database, scope, frontier.has_page)
        self._folders = Facts(database, "folder")
        # The origins whose start pages say noindex, and those whose start pages do not.
        self._noindex = Facts(database, "noindex")
        self._indexed = Facts(database, "indexed")
        scope.folders.update(self._folders)
        if options.follow_traps:
            frontier.resume_traps()

    def turns_away(self, entry: Entry) -> bool:
        """Give an entry back to the frontier if it is not to be visited as it is."""
        if entry.is_named:
            return False
        if entry.mark != "listed" and (url := self._cleaned(entry.url)) != entry.url:
            self._frontier.forward(entry, url)
        elif reason := self.reason_to_skip(entry):
            self._frontier.skip(entry, *reason)
        else:
            return False
        return True

    def reason_to_skip(self, entry: Entry) -> tuple[Mark, str] | None:
        if self._has_login and is_logout_url(entry.url):
            return "logout", entry.url.partition("?")[0]
        if self._scope.folders and (edition := self._editions.edition_of(entry.url)):
            return "edition", f"{edition}*"
        return self.traps.reason_to_skip(entry) if self.traps else None

    def knows_start(self, url: str) -> bool:
        """Whether the site's start page need not be read to tell if it says noindex."""
        return origin_of(url) in self._noindex or origin_of(url) in self._indexed

    def read_start(self, visit: Visit, *, is_sync: bool) -> None:
        if not request_url(visit.url):
            return
        if folder := self._scope.start_folder(visit.url, visit.links):
            # A redirect to a sign-in or maintenance page must not widen a job.
            is_wider = any(known.startswith(folder) for known in self._folders)
            if not (is_sync and is_wider):
                self._folders.learn(folder)
                self._scope.folders.add(folder)
            self._editions.read_start(visit.links, visit.hints.translations)
        if visit.page and visit.has_landed:
            origin = origin_of(visit.url)
            (self._noindex if visit.hints.noindex else self._indexed).learn(origin)
            if is_sync and not visit.hints.noindex:
                self._noindex.forget(origin)

    def obey_robots_tags(self, entry: Entry, visit: Visit) -> None:
        hints, page = visit.hints, visit.page
        if not (page and (hints.noindex or hints.nofollow)) or entry.is_named:
            return
        if self._options.ignore_robots or self._is_unlisted_site(origin_of(visit.url)):
            return
        if hints.nofollow:
            visit.links = []
        if hints.noindex and visit.has_landed:
            visit.page = page.emptied("disallowed", _NOINDEX)
            visit.cause, visit.digests = "permanent", []

    def sort_links(self, entry: Entry, visit: Visit) -> None:
        """Leave in the visit those that the frontier is to queue, and a job to store."""
        links = self._frontier.links_on_sites(visit)
        left: dict[str, tuple[Mark, str]] = {}
        if self.traps and visit.page and visit.page.ok:
            for link in source_links(links, visit.url):
                ending = link.rpartition("/")[2].partition(".")[2]
                left[link] = "source", f"{origin_of(link)}*.{ending}"
        if self.traps and not self._options.ignore_robots:
            for link in set(visit.hints.nofollow_queries).intersection(links):
                if is_action_on(link, visit.url):
                    left[link] = "action", form_of(link)
        for link in visit.hints.logout_links:
            if link in links:
                left[link] = "logout", link.partition("?")[0]
        for link, reason in left.items():
            self._frontier.add_skipped(self._cleaned(link), entry, visit, *reason)
        if left:
            links = [link for link in links if link not in left]
        visit.links = [self._cleaned(link) if "=" in link else link for link in links]

    def _cleaned(self, url: str) -> str:
        return url if self._options.keep_duplicates else self.session_ids.cleaned(url)

    def _is_unlisted_site(self, origin: str) -> bool:
        """A subdomain, or the https form of a start, goes by the starts."""
        return origin in self._noindex or bool(self._noindex and origin not in self._indexed)
