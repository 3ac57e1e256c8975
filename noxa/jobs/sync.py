"""A later pass over a job's site. It collects findings, and applies them together at its end.

One page cannot show an outage that twenty do, so nothing stored changes until all have answered.
"""

from __future__ import annotations

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import msgspec

from noxa.core.messages import Skipped
from noxa.core.options import Options
from noxa.core.page import Page, as_json
from noxa.core.urls import duplicate_key, origin_of
from noxa.core.visits import CacheValidators, Entry, Visit
from noxa.extraction.fingerprint import content_digests
from noxa.frontier.duplicates import Duplicates, of_site
from noxa.frontier.frontier import key_of
from noxa.jobs import changes
from noxa.jobs.findings import Finding, Version
from noxa.jobs.history import History
from noxa.jobs.outages import Judge
from noxa.jobs.schema import decode_page, first_value, stored_page

# A smaller site may well lose most of its pages at once.
_MIN_GUARDED_PAGES = 10
_EXAMPLES = 3
_decode_finding = msgspec.json.Decoder(Finding).decode


@dataclass(slots=True)
class SyncOutcome:
    kept: int = 0
    refused_removals: int = 0
    named_failures: int = 0
    notices: list[str] = field(default_factory=list)


class Sync:
    def __init__(self, database: sqlite3.Connection, number: int, options: Options) -> None:
        self._database = database
        self._execute = database.execute
        self._number = number
        self._options = options
        self._history = History(database)

    def validators(self, entry: Entry) -> CacheValidators | None:
        query = "SELECT url, etag, last_modified FROM pages WHERE key = ?"
        row = self._execute(query, (self._last_landing(entry),)).fetchone()
        return CacheValidators(*row) if row else None

    def has_page(self, url: str) -> bool:
        query = "SELECT 1 FROM pages WHERE key = ?"
        return bool(first_value(self._database, query, duplicate_key(url)))

    def stand_in_for(self, visit: Visit, site: str) -> Page | None:
        """Give the visit the digests of the stored page, if that stays without being read anew."""
        if visit.digests or visit.cause == "gone":
            return None
        query = "SELECT page, links FROM pages WHERE key = ?"
        text, links = self._execute(query, (duplicate_key(visit.url),)).fetchone()
        page = decode_page(text)
        visit.digests = of_site(content_digests(page, links.splitlines()), site)
        return page

    def links_to_follow(self, entry: Entry, visit: Visit) -> list[str]:
        """Where a stored page could not be read anew, the links that it had."""
        if visit.cause == "gone" or (visit.page and visit.page.ok):
            return visit.links
        key = self._last_landing(entry) if visit.page else duplicate_key(visit.url)
        row = self._execute("SELECT links, private FROM pages WHERE key = ?", (key,)).fetchone()
        if row is None:
            return visit.links
        visit.is_private = bool(row[1])
        return [*visit.links, *row[0].splitlines()]

    def record(self, entry: Entry, visit: Visit, *, is_first: bool) -> Skipped | None:
        """Note what the visit found. Returns None for a failure, which the caller records."""
        key, landed, page = key_of(entry), duplicate_key(visit.url), visit.page
        is_explained = False
        if (key != landed or visit.cause == "gone") and (old := stored_page(self._database, key)):
            is_explained = self._note_absence(key, old, entry, visit)
        if not is_first:
            return None
        if page is None:
            self._execute("REPLACE INTO findings (key) VALUES (?)", (landed,))
            return Skipped(0)
        if page.ok:
            return Skipped(0, is_pending=self._note_content(entry, visit, page))
        return Skipped(0, is_pending=True) if is_explained else None

    def ask_again(self) -> None:
        """What spoke against a page before an interruption may have been an outage that is over."""
        for key, finding in self._findings().items():
            if finding.kind == "added" or (finding.kind == "changed" and not finding.is_rewritten):
                continue
            for doubtful in {key, duplicate_key(finding.target or key)}:
                self._execute("DELETE FROM findings WHERE key = ?", (doubtful,))
                self._execute("UPDATE urls SET state = 0, landed = NULL WHERE key = ?", (doubtful,))

    def unreached(self) -> list[tuple[str, bool]]:
        """The stored pages that the crawl has not come to, and whether each is private."""
        query = (
            "SELECT url, private FROM pages "
            "WHERE key NOT IN (SELECT key FROM urls WHERE state != 5)"
        )
        return [(url, bool(private)) for url, private in self._execute(query)]

    def origins_with_rewritten_pages(self) -> list[tuple[str, bool]]:
        rows = self._execute(
            "SELECT key, private FROM findings WHERE json_extract(finding, '$.is_rewritten')"
        )
        return list({origin_of(key): bool(private) for key, private in rows}.items())

    def apply(self, missing_pages: list[Page]) -> SyncOutcome:
        """Change the stored pages, in the caller's transaction.

        `missing_pages` are what sites answered for URLs that cannot exist.
        """
        findings, outcome = self._findings(), SyncOutcome()
        missing = {origin_of(page.url or ""): Version(page, 0) for page in missing_pages}
        judge = Judge(findings, self._stored_version, self._current_version, missing)
        suspects = {} if self._options.accept_replaced else judge.suspects
        suspects |= self._known_only_from(suspects, findings)
        self._tell_of_suspects(suspects, findings, outcome)
        accepted = {key: finding for key, finding in findings.items() if key not in suspects}
        removals = {key for key, found in accepted.items() if found.kind in ("gone", "redirect")}
        for key in self._refused_removals(removals, judge.moves, outcome):
            del accepted[key]
        for key in self._copies_among(accepted):
            del accepted[key]
        for key, finding in accepted.items():
            self._apply(key, finding)
        unchanged = first_value(
            self._database, "SELECT count(*) FROM findings WHERE finding ISNULL"
        )
        confirmed = unchanged + sum(key not in removals for key in accepted)
        outcome.kept = first_value(self._database, "SELECT count(*) FROM pages") - confirmed
        for (key,) in self._execute("SELECT key FROM llm_failures").fetchall():
            self._history.log_changed(self._number, key, [], [])
        self._execute("DELETE FROM findings")
        return outcome

    def _copies_among(self, findings: dict[str, Finding]) -> list[str]:
        """The new pages that have the content of a stored one, or of a likelier new one."""
        if self._options.keep_duplicates:
            return []
        duplicates = Duplicates(self._database)
        return [
            key
            for key, finding in findings.items()
            if finding.kind == "added" and duplicates.original_of(finding.url, finding.digests)
        ]

    def _note_absence(self, key: str, old: Page, entry: Entry, visit: Visit) -> bool:
        """The stored page is gone or redirects. Returns whether that explains a failed visit."""
        is_redirect = key != duplicate_key(visit.url)
        finding = Finding(kind="redirect" if is_redirect else "gone", url=old.metadata.url or key)
        finding.is_named = entry.is_named and visit.cause is None
        if is_redirect:
            finding.old_text, finding.target = Version(old, 0).text_digest, visit.url
            finding.is_permanent = not visit.had_temporary_redirect
            finding.leaves_scope = visit.cause == "out_of_scope"
        if visit.page and visit.cause == "gone":
            finding.status, finding.error = visit.page.http_status, visit.page.error
        # Another URL may have found the page there, once a cookie was set.
        query = "INSERT OR IGNORE INTO findings (key, finding) VALUES (?, ?)"
        self._execute(query, (key, as_json(finding)))
        return bool(finding.status or (finding.leaves_scope and finding.is_permanent))

    def _note_content(self, entry: Entry, visit: Visit, page: Page) -> bool:
        """Returns whether the page is new or differs."""
        key = duplicate_key(visit.url)
        row = visit.etag, visit.last_modified, visit.is_private, "\n".join(visit.links)
        if old := stored_page(self._database, key):
            # A page keeps the URLs it was first delivered under, whichever link led to it now.
            page.url, page.metadata.url = old.url, old.metadata.url
            if changes.is_unchanged(old, page):
                columns = "etag = ?, last_modified = ?, private = ?, links = ?"
                self._execute(f"UPDATE pages SET {columns} WHERE key = ?", (*row, key))
                self._execute("REPLACE INTO findings (key) VALUES (?)", (key,))
                return False
        elif first_value(self._database, "SELECT 1 FROM pages WHERE key = ?", key_of(entry)):
            # The linked URL is that of another stored page, which may now be removed.
            page.url = visit.url
        new = Version(page, len(visit.links))
        finding = Finding(kind="changed" if old else "added", url=page.metadata.url or key)
        finding.is_named, finding.text = entry.is_named, new.text_digest
        finding.digests = [] if old else visit.digests
        if not old or old.metadata.title != new.title:
            finding.template = new.template_digest
        if old and (before := self._stored_version(key)):
            finding.old_text = before.text_digest
            finding.is_rewritten = before.is_unrelated_to(new)
            finding.is_notice = before.gave_way_to_notice(new)
            finding.added_chunks, finding.deleted_chunks = changes.chunk_changes(old, page)
        values = key, as_json(finding), *row, as_json(page)
        self._execute("REPLACE INTO findings VALUES (?, ?, ?, ?, ?, ?, ?)", values)
        return True

    def _known_only_from(
        self, suspects: dict[str, str], findings: dict[str, Finding]
    ) -> dict[str, str]:
        """New pages that only an outage's pages link to, such as "Forgot your password?"."""
        new = {
            key for key, found in findings.items() if found.kind == "added" and not found.is_named
        }
        doubtful = self._reachable(suspects, new)
        if not doubtful:
            return {}
        query = (
            "SELECT key, links FROM pages "
            "UNION ALL SELECT key, links FROM findings WHERE links NOTNULL"
        )
        trusted = {
            key
            for source, links in self._execute(query)
            if source not in suspects and source not in doubtful
            for key in doubtful.intersection(map(duplicate_key, links.splitlines()))
        }
        return dict.fromkeys(doubtful - trusted - self._reachable(trusted, doubtful), "")

    def _reachable(self, sources: Iterable[str], within: set[str]) -> set[str]:
        pending = list(sources)
        reached: set[str] = set()
        while pending:
            query = "SELECT links FROM findings WHERE key = ?"
            links = first_value(self._database, query, pending.pop()) or ""
            found = within.intersection(map(duplicate_key, links.splitlines())) - reached
            reached |= found
            pending += found
        return reached

    def _tell_of_suspects(
        self, suspects: dict[str, str], findings: dict[str, Finding], outcome: SyncOutcome
    ) -> None:
        kept: defaultdict[str, list[str]] = defaultdict(list)
        left_out: list[str] = []
        for key, reason in suspects.items():
            finding = findings[key]
            (left_out if finding.kind == "added" else kept[reason]).append(finding.url)
            outcome.named_failures += finding.is_named
        outcome.notices += [
            f"Kept the stored version of pages that {reason}, as in an outage: {_listed(urls)}. "
            "If the site is meant to be so, sync once with --accept-replaced."
            for reason, urls in kept.items()
        ]
        if left_out:
            outcome.notices.append(f"Left out new pages that belong to that: {_listed(left_out)}.")

    def _refused_removals(
        self, removals: set[str], moves: set[str], outcome: SyncOutcome
    ) -> list[str]:
        """All those of a site that would lose over half of its pages. A move loses none."""
        if self._options.allow_mass_removal or not removals:
            return []
        sizes = Counter(origin_of(key) for (key,) in self._execute("SELECT key FROM pages"))
        refused = []
        for origin, count in Counter(map(origin_of, removals - moves)).items():
            if sizes[origin] >= _MIN_GUARDED_PAGES and 2 * count > sizes[origin]:
                refused += [key for key in removals if key.startswith(origin)]
                outcome.notices.append(
                    f"Removed nothing of {origin}, although {count:,} of its {sizes[origin]:,} "
                    "pages are gone. If that is right, sync once with --allow-mass-removal."
                )
        outcome.refused_removals = len(refused)
        return refused

    def _apply(self, key: str, finding: Finding) -> None:
        self._execute("DELETE FROM llm_failures WHERE key = ?", (key,))
        if finding.kind in ("gone", "redirect"):
            old = stored_page(self._database, key)
            assert old
            reason = finding.error or f"It has moved to {finding.target}."
            self._history.log_removed(
                self._number, key, changes.removal(old, finding.status, reason)
            )
            self._execute("DELETE FROM pages WHERE key = ?", (key,))
            return
        self._execute(
            "REPLACE INTO pages SELECT key, ?, etag, last_modified, private, links, page "
            "FROM findings WHERE key = ?",
            (finding.url, key),
        )
        if finding.kind == "added":
            self._history.log_added(self._number, key)
        else:
            self._history.log_changed(
                self._number, key, finding.added_chunks, finding.deleted_chunks
            )

    def _findings(self) -> dict[str, Finding]:
        """By key. The pages that are unchanged have none."""
        rows = self._execute("SELECT key, finding FROM findings WHERE finding NOTNULL")
        return {key: _decode_finding(text) for key, text in rows}

    def _stored_version(self, key: str) -> Version | None:
        return self._version("SELECT page, links FROM pages WHERE key = ?", key)

    def _current_version(self, key: str) -> Version | None:
        """None unless the page has answered in this pass."""
        return self._version(
            "SELECT coalesce(findings.page, pages.page), coalesce(findings.links, pages.links) "
            "FROM findings LEFT JOIN pages USING (key) "
            "WHERE key = ? AND (finding ISNULL OR findings.page NOTNULL)",
            key,
        )

    def _version(self, query: str, key: str) -> Version | None:
        row = self._execute(query, (key,)).fetchone()
        return Version(decode_page(row[0]), len(row[1].splitlines())) if row else None

    def _last_landing(self, entry: Entry) -> str:
        key, query = key_of(entry), "SELECT landed FROM redirects WHERE key = ?"
        is_stored = first_value(self._database, "SELECT 1 FROM pages WHERE key = ?", key)
        return key if is_stored else str(first_value(self._database, query, key) or key)


def _listed(urls: list[str]) -> str:
    more = f" and {len(urls) - _EXAMPLES:,} more" if len(urls) > _EXAMPLES else ""
    return ", ".join(sorted(urls)[:_EXAMPLES]) + more
