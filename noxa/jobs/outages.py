"""Tells what a site has really changed from what it only shows during an outage."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import unquote

from noxa.core.urls import duplicate_key, origin_of
from noxa.jobs.findings import MAX_NOTICE_WORDS, Finding, Version

# So many different pages do not become one by being edited. Two do if both were rewritten.
_MANY = 3


class Judge:
    """Judges all the findings of one sync together.

    `stored` and `current` give a page's version before and after it, by key. `missing_pages` has,
    by origin, what a site answered with a success status for a URL that cannot exist.
    """

    def __init__(
        self,
        findings: dict[str, Finding],
        stored: Callable[[str], Version | None],
        current: Callable[[str], Version | None],
        missing_pages: dict[str, Version],
    ) -> None:
        # Stored pages to keep and new ones not to add, by key, each with what ends "Pages that …".
        self.suspects: dict[str, str] = {}
        # Those that redirect to a page that has their content.
        self.moves: set[str] = set()
        self._findings = findings
        self._stored = stored
        self._current = current
        self._outage_texts: set[str | None] = set()
        self._find_collapsed_texts()
        for origin, version in missing_pages.items():
            self._find_soft_404s(origin, version)
        self._find_notices()
        self._judge_redirects()
        self._outage_texts.discard(None)
        for key, finding in self._of_kind("added"):
            if self._outage_texts & {finding.text, finding.template}:
                self.suspects[key] = "repeat an outage's text"

    def _of_kind(self, kind: str) -> Iterator[tuple[str, Finding]]:
        return ((key, finding) for key, finding in self._findings.items() if finding.kind == kind)

    def _find_soft_404s(self, origin: str, missing: Version) -> None:
        text, template = missing.text_digest, missing.template_digest
        for key, finding in self._of_kind("changed"):
            # Many sites answer for any URL with their home page.
            is_home = finding.is_named or finding.url == origin
            if (
                key in self.suspects
                or is_home
                or not (finding.is_rewritten and key.startswith(origin))
            ):
                continue
            new = self._current(key)
            if new and (
                finding.text == text or finding.template == template or new.is_copy_of(missing)
            ):
                self.suspects[key] = "now give what the site gives for a URL that does not exist"
                self._outage_texts |= {text, template}

    def _find_collapsed_texts(self) -> None:
        changed = dict(self._of_kind("changed"))
        for digest, keys in _grouped((key, (f.text, f.template)) for key, f in changed.items()):
            different = len({changed[key].old_text for key in keys})
            are_rewritten = all(changed[key].is_rewritten for key in keys)
            if different >= (2 if are_rewritten else _MANY):
                self._outage_texts.add(digest)
                for key in keys:
                    self.suspects.setdefault(key, "now all have the same text")

    def _find_notices(self) -> None:
        for key, finding in self._of_kind("changed"):
            if finding.is_notice:
                self.suspects.setdefault(key, "gave way to a short notice")
                self._outage_texts.add(finding.text)

    def _judge_redirects(self) -> None:
        redirects = dict(self._of_kind("redirect"))
        targets = ((key, self._identities(finding)) for key, finding in redirects.items())
        for _, keys in _grouped(targets):
            if len({redirects[key].old_text for key in keys}) >= _MANY:
                shown = (redirects[keys[0]].target or "").partition("?")[0]
                for key in keys:
                    self._suspect_redirect(key, f"all redirect to {shown}", is_outage=True)
        for key, finding in redirects.items():
            if key not in self.suspects:
                self._judge_redirect(key, finding)

    def _identities(self, redirect: Finding) -> tuple[str | None, ...]:
        """What the target is known by. A sign-in page has another query for each page."""
        target = duplicate_key(redirect.target or "")
        path, _, query = target.partition("?")
        finding = self._findings.get(target)
        is_way_back = redirect.url[len(origin_of(redirect.url)) - 1 :] in unquote(query)
        is_own_page = self._current(target) is not None and not is_way_back
        return target if is_own_page else path, finding.text if finding else None

    def _judge_redirect(self, key: str, finding: Finding) -> None:
        target = duplicate_key(finding.target or "")
        old, new = self._stored(key), self._current(target)
        assert old
        if finding.status or (finding.leaves_scope and finding.is_permanent):
            return
        if new and old.lives_on_in(new):
            self.moves.add(key)
        elif new is None:
            self._suspect_redirect(key, "redirect to a page that could not be read")
        elif not finding.is_permanent or target in self.suspects or old.gave_way_to_notice(new):
            is_short = new.words <= MAX_NOTICE_WORDS
            self._suspect_redirect(key, "redirect to a page without their text", is_outage=is_short)

    def _suspect_redirect(self, key: str, reason: str, *, is_outage: bool = False) -> None:
        self.suspects.setdefault(key, reason)
        target = self._findings.get(duplicate_key(self._findings[key].target or ""))
        if is_outage and target and target.kind == "added":
            self._outage_texts.add(target.text)


def _grouped(items: Iterable[tuple[str, Iterable[str | None]]]) -> Iterator[tuple[str, list[str]]]:
    """The keys that share each name, where there are several."""
    groups = defaultdict(list)
    for key, names in items:
        for name in filter(None, names):
            groups[name].append(key)
    return ((name, keys) for name, keys in groups.items() if len(keys) > 1)
