"""Digests of a page's content. Two pages that share any one of them are copies of each other."""

from __future__ import annotations

from collections.abc import Iterable
from hashlib import sha1

from noxa.core.calendars import is_calendar_view, without_dates
from noxa.core.page import Page
from noxa.core.url_variants import base_path, without_tokens

_WORDS_THAT_OUTWEIGH_LINKS = 300
_TELLING_WORDS = 50


def content_digests(page: Page, links: list[str]) -> list[int]:
    """Pages of one text differ if they show other images or, being short, link elsewhere.

    `links` are those of the whole document.
    """
    content, metadata = page.content, page.metadata
    url, title = metadata.url or "", metadata.title or ""
    is_short = metadata.word_count < _WORDS_THAT_OUTWEIGH_LINKS
    targets = _link_targets([link.href for link in content.links], url) if is_short else []
    images = [_last_segment(image.src.partition(";")[0]) for image in content.images]
    text = str(_digest(content.plain_text, *images))
    # Under another name a page may have another title, and link to itself.
    telling_targets = targets if metadata.word_count < _TELLING_WORDS else []
    digests = [
        _digest(text, title, *targets),
        _digest(text, metadata.canonical_url or url, *telling_targets),
    ]
    if "?" in url or f"{url}?" in "\n".join(links):
        digests.append(_unordered_digest(page, targets + images))
    return digests


def survey_digests(page: Page, links: list[str]) -> list[int]:
    """For a page's whole text. That may be a shell for scripts to fill, so its path counts too."""
    url = page.metadata.url or ""
    if not is_calendar_view(url):
        return [_unordered_digest(page, _link_targets(links, url))]
    text = without_dates(page.content.plain_text, is_calendar=True)
    targets = _link_targets((link for link in links if not is_calendar_view(link)), url)
    return [_digest(*filter(str.isalnum, text.split()), *targets)]


def _unordered_digest(page: Page, targets: list[str]) -> int:
    """Alike for one listing in each order that it can be sorted in."""
    path, lines = base_path(page.metadata.url or ""), page.content.plain_text.split("\n")
    return _digest(path, page.metadata.title or "", *sorted(lines), *sorted(targets))


def _link_targets(links: Iterable[str], url: str) -> list[str]:
    """Without what varies with the page's own address: its anchors and sort links, the folder."""
    own = base_path(url)
    others = [
        link
        for link in {link.partition("#")[0] for link in links}
        if not link.startswith(own) or base_path(link) != own
    ]
    return sorted({_last_segment(without_tokens(link) if "=" in link else link) for link in others})


def _last_segment(url: str) -> str:
    return url[url.rfind("/", 0, url.find("?")) + 1 :]


def _digest(*parts: str) -> int:
    """64 bits, as SQLite stores them."""
    data = "\0".join(parts).encode(errors="replace")
    return int.from_bytes(sha1(data, usedforsecurity=False).digest()[:8], signed=True)
