"""Learns which parameters are session ids, so that links can be followed without them."""

from __future__ import annotations

import re
import sqlite3
from collections import Counter, defaultdict

from noxa.core.url_variants import (
    SESSION_NAME,
    parameters_of,
    token_names,
    without_parameters,
    without_tokens,
)
from noxa.core.urls import host_of, is_same_page
from noxa.frontier.tables import Facts

# These frameworks also take the id from a cookie, and nothing else has such a name.
_WELL_KNOWN = re.compile(r"phpsessid|jsessionid|oscsid|zenid|cftoken", re.I)
# On another page of the site, such a parameter is likely to choose the content.
_IDENTIFIER = re.compile(r"(?:id|key|hash|sha|ref|rev|code|file|doc|token)$", re.I)
_PAGES_TO_LEARN_FROM = 3


class SessionIds:
    def __init__(self, database: sqlite3.Connection, named_urls: list[str]) -> None:
        # Each is a host and a name, with a space between them.
        self.learnt = Facts(database, "session_id")
        # One that the user gave may be the login.
        self._given = {name for url in named_urls if "=" in url for name in token_names(url)}
        self._unaffected_pages: defaultdict[str, set[str]] = defaultdict(set)
        self._affected_pages: Counter[str] = Counter()

    def cleaned(self, url: str) -> str:
        if "=" not in url or not (self.learnt or _WELL_KNOWN.search(url)):
            return url
        names = [
            name
            for name in token_names(url)
            if (_WELL_KNOWN.fullmatch(name) and name not in self._given)
            or _fact(url, name) in self.learnt
        ]
        return without_parameters(url, names)

    def is_worth_testing(self, url: str) -> bool:
        """Whether the page may well be the same without the URL's tokens."""
        facts = self._candidates(url)
        return bool(facts) and all(self._affected_pages[f] < _PAGES_TO_LEARN_FROM for f in facts)

    def note_copy(self, url: str, original: str) -> None:
        if not is_same_page(page := without_tokens(url), without_tokens(original)):
            return
        own, other = parameters_of(url), parameters_of(original)
        for fact, name in self._candidates(url).items():
            if own[name] == other.get(name) or fact in self.learnt:
                continue
            self._unaffected_pages[fact].add(page)
            against = self._affected_pages[fact]
            # A page that shows the time differs from itself, so a telling name outweighs a few.
            is_possible = not against or SESSION_NAME.search(name)
            needed = _PAGES_TO_LEARN_FROM * (1 + against)
            if is_possible and len(self._unaffected_pages[fact]) >= needed:
                self.learnt.learn(fact)
            elif not is_possible:
                del self._unaffected_pages[fact]

    def note_difference(self, url: str) -> None:
        """The page was another without the URL's tokens."""
        self._affected_pages.update(self._candidates(url).keys())

    def _candidates(self, url: str) -> dict[str, str]:
        return {
            _fact(url, name): name
            for name in token_names(url)
            if name not in self._given
            and (SESSION_NAME.search(name) or not _IDENTIFIER.search(name))
        }


def _fact(url: str, name: str) -> str:
    return f"{host_of(url)} {name}"
