"""Tells which links a crawl did not follow, and what would make it."""

from __future__ import annotations

import sqlite3
from collections import defaultdict

from noxa.core.options import ScopeKind
from noxa.core.visits import Mark

_MAX_PATTERNS = 20
_TRAP = "Such URLs give nothing new; `follow_traps` gets them."
_EXPLANATIONS: dict[Mark, str] = {
    "suspect": _TRAP,
    "trap": _TRAP,
    "source": "They are the source files of pages; `follow_traps` gets them.",
    "action": "They act on a page, which marks them nofollow; `follow_traps` gets them.",
    "edition": "They are of another version or language; `scope` origin gets them.",
    "logout": "They would end your login.",
}


def links_left(database: sqlite3.Connection, scope: ScopeKind) -> str:
    """The end of the sentence that says why a crawl stopped. Empty if none were left."""
    query = (
        "SELECT reason, count(*) FROM unfollowed WHERE key NOT IN (SELECT key FROM urls) "
        "GROUP BY reason"
    )
    counts = dict(database.execute(query))
    remedies = {
        "depth": "depth (`depth` all",
        "folder": "scope (`scope` origin",
        "subdomain": f"{'other subdomains' if scope == 'path' else 'scope'} (`scope` domain",
    }
    return "".join(
        f"; {count:,} links left for {remedy} gets them)"
        if count > 1
        else f"; 1 link left for {remedy} gets it)"
        for reason, remedy in remedies.items()
        if (count := counts.get(reason, 0))
    )


def skipped_patterns(database: sqlite3.Connection) -> list[str]:
    """A notice for each cause, with its patterns and their counts."""
    query = (
        "SELECT mark, pattern, count(*) AS count FROM urls WHERE state = 5 "
        "GROUP BY mark, pattern ORDER BY count DESC, pattern"
    )
    groups: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
    for mark, pattern, count in database.execute(query):
        groups[_EXPLANATIONS[mark]].append((pattern, count))
    notices = []
    for explanation, patterns in groups.items():
        parts = [f"{pattern} ({count:,})" for pattern, count in patterns[:_MAX_PATTERNS]]
        if rest := patterns[_MAX_PATTERNS:]:
            parts.append(f"{len(rest):,} more patterns ({sum(count for _, count in rest):,})")
        notices.append(f"Did not follow {', '.join(parts)}. {explanation}")
    return notices
