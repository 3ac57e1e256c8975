"""What a sync has found out about one page, reduced to what its verdict depends on."""

from __future__ import annotations

import re
from hashlib import blake2b
from typing import Literal
from urllib.parse import unquote

from msgspec import Struct

from noxa.core.page import Page
from noxa.core.urls import origin_of
from noxa.extraction.diff.volatile import stable_text

# Maintenance, sign-in and error pages say little.
MAX_NOTICE_WORDS = 150
# How much of one text is in another: in a copy, in the same page after an edit, in any page.
_COPY_OVERLAP = 0.7
_SAME_PAGE_OVERLAP = 0.5
_UNRELATED_OVERLAP = 0.3
# A notice has at most this share of the words, or of the links, of the page that it stands for.
_NOTICE_SHARE = 1 / 3
_MIN_LINKS_TO_LOSE = 2
_SAMPLES = 100
_SAMPLE_LENGTH = 16
_WITH_DIGITS = re.compile(r"(?<!\S)[^\s\d]*+\d\S*")


class Finding(Struct, kw_only=True, omit_defaults=True):
    kind: Literal["added", "changed", "gone", "redirect"]
    url: str
    is_named: bool = False
    # Digests of the stored text, of the new one, and of the new one's title and its text less
    # all numbers. The last is set only if the title is new.
    old_text: str | None = None
    text: str | None = None
    template: str | None = None
    # Of a new page, to tell whether it is a copy.
    digests: list[int] = []
    # Next to nothing of the stored text is left.
    is_rewritten: bool = False
    is_notice: bool = False
    added_chunks: list[str] = []
    deleted_chunks: list[str] = []
    # Of a page that is gone or redirects to one that is: the status and the Page's error.
    status: int | None = None
    error: str | None = None
    # Of a redirect: where it ended, and whether that is outside the crawl.
    target: str | None = None
    is_permanent: bool = False
    leaves_scope: bool = False


class Version:
    """One version of a page, ready to be compared with another."""

    def __init__(self, page: Page, link_count: int) -> None:
        self.title = page.metadata.title
        self.words = page.metadata.word_count
        self.link_count = link_count
        self.body = _body_of(page)

    @property
    def text_digest(self) -> str:
        text = self.body or self.title or ""
        # Masking is slow, and it is notices that show the time.
        return _digest(stable_text(text) if self.words <= MAX_NOTICE_WORDS else text)

    @property
    def template_digest(self) -> str:
        """Alike for error pages that differ in a reference number."""
        return _digest(f"{self.title}\n{_WITH_DIGITS.sub('', self.body)}")

    def lives_on_in(self, new: Version) -> bool:
        return self._overlap(new) >= _SAME_PAGE_OVERLAP

    def is_copy_of(self, other: Version) -> bool:
        return min(self._overlap(other), other._overlap(self)) >= _COPY_OVERLAP

    def is_unrelated_to(self, new: Version) -> bool:
        return self._overlap(new) < _UNRELATED_OVERLAP

    def gave_way_to_notice(self, new: Version) -> bool:
        """Any one of the signs is an ordinary edit, so it takes two."""
        has_lost_links = new.link_count <= _NOTICE_SHARE * self.link_count
        signs = [
            new.title != self.title,
            new.words <= _NOTICE_SHARE * self.words,
            has_lost_links and self.link_count >= _MIN_LINKS_TO_LOSE,
        ]
        return new.words <= MAX_NOTICE_WORDS and sum(signs) >= 2 and self.is_unrelated_to(new)

    def _overlap(self, new: Version) -> float:
        """The share of this text that the other has. Runs of characters suit every script."""
        if not self.body:
            return float(self.title == new.title)
        step = max(_SAMPLE_LENGTH, len(self.body) // _SAMPLES)
        starts = range(0, max(1, len(self.body) - _SAMPLE_LENGTH + 1), step)
        found = sum(self.body[start : start + _SAMPLE_LENGTH] in new.body for start in starts)
        return found / len(starts)


def _body_of(page: Page) -> str:
    """The text without the title and the page's own address, which a notice may repeat."""
    lines = page.content.plain_text.split("\n")
    title = page.metadata.title or ""
    text = " ".join(" ".join(lines[1:] if lines[0] in title else lines).split())
    url = page.metadata.url or ""
    path = url[len(origin_of(url)) - 1 :]
    for address in (url, path, unquote(path)) if len(path) > 1 else ():
        text = text.replace(address, "")
    return text


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()
