"""Notices the URL patterns that keep giving nothing new.

A page of a series is unproductive if it has no new text and no promising new link. Only the links
of such pages can be left out for being in a series, so real pagination and catalogues go on.
"""

from __future__ import annotations

from collections import Counter

from noxa.core.calendars import is_calendar_view
from noxa.core.page import Page
from noxa.core.url_variants import plainer_urls
from noxa.core.urls import origin_of
from noxa.core.visits import Entry, Mark, Visit
from noxa.frontier.duplicates import Original
from noxa.frontier.frontier import Frontier
from noxa.frontier.novelty import Novelty
from noxa.frontier.patterns import certain_trap, form_of, page_number, series_of

_MAX_STREAK = 30
_LONG_PAGE_WORDS = 30
# It takes ten times as many pages where each of them may be a real one.
_WEIGHT_IN_DOUBT = 0.1
# With so many copies, a text is what the site answers for any URL.
_CATCH_ALL_COPIES = 5
_PROMISING_STREAK = 5
# Of a form that has only given copies, one URL in so many is still tried.
_SAMPLED = 16
_MAX_COUNTERS = 20_000


class Traps:
    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier
        self._novelty = Novelty()
        # By series: the unproductive pages in a row among the links of unproductive pages.
        self._streaks: dict[str, float] = {}
        # By form: the unproductive pages in a row, whatever linked to them.
        self._unproductive: Counter[str] = Counter()
        # By form with a query: its URLs so far, or None once one was a page of its own.
        self._only_copies: dict[str, int | None] = {}

    def reason_to_skip(self, entry: Entry) -> tuple[Mark, str] | None:
        if entry.mark == "listed":
            return None
        if pattern := certain_trap(entry.url):
            return "trap", pattern
        if entry.pattern and self._streaks.get(entry.pattern, 0) >= _MAX_STREAK:
            return "suspect", entry.pattern
        if "?" in entry.url and self._is_needless_variant(entry.url, form := form_of(entry.url)):
            return "trap", form
        return None

    def judge(
        self, entry: Entry, visit: Visit, page: Page | None, original: Original | None
    ) -> dict[str, str]:
        """Count a visit, whose `page` still has its text. Returns its suspect links' patterns."""
        if visit.cause == "transient":
            return {}
        series = series_of(visit.url)
        is_ordinary = series is None and not (original or entry.pattern or "?" in entry.url)
        if is_ordinary and page and page.ok and not self._unproductive:
            return {}
        is_catch_all = original is not None and original.copies >= _CATCH_ALL_COPIES
        form = form_of(entry.url)
        has_news = page is not None and original is None and self._has_new_text(page, series)
        is_productive = has_news or (not is_catch_all and self._has_new_link(visit.links, series))
        if "?" in entry.url:
            is_own_page = original is None and visit.page is not None and visit.page.ok
            self._count_variant(
                entry.url, form, is_worthwhile=is_own_page or (is_productive and not original)
            )
        if is_productive:
            self._unproductive.pop(form, None)
            if entry.pattern and self._streaks.pop(entry.pattern, 0) >= _MAX_STREAK:
                self._frontier.resume(entry.pattern)
            return {}
        self._lengthen_streaks(entry, form, None if original else page)
        patterns = {link: pattern for link in visit.links if (pattern := series_of(link))}
        if original and is_catch_all:
            # Any one of these that is a real page speaks for all. Days do not speak for months.
            others = (link for link in visit.links if not is_calendar_view(link))
            patterns |= dict.fromkeys(others, f"the links of copies of {original.url}")
        return patterns

    def _has_new_text(self, page: Page, series: str | None) -> bool:
        if series is None:
            return page.ok
        return self._novelty.is_new(page.content.plain_text, page.metadata.url or "")

    def _has_new_link(self, links: list[str], series: str | None) -> bool:
        return any(
            self._unproductive[form_of(link)] < _PROMISING_STREAK
            and not (is_calendar_view(link) or certain_trap(link))
            and (series is None or series_of(link) != series)
            for link in filter(self._frontier.is_new, links)
        )

    def _lengthen_streaks(self, entry: Entry, form: str, page: Page | None) -> None:
        for counters in (self._unproductive, self._streaks, self._only_copies):
            if len(counters) > _MAX_COUNTERS:
                counters.clear()
        self._unproductive[form] += 1
        if entry.pattern:
            weight = _WEIGHT_IN_DOUBT if _may_be_real(entry.url, page) else 1
            self._streaks[entry.pattern] = self._streaks.get(entry.pattern, 0) + weight

    def _count_variant(self, url: str, form: str, *, is_worthwhile: bool) -> None:
        if (count := self._only_copies.get(form, 0)) is None:
            return
        if count < _MAX_STREAK:
            self._only_copies[form] = None if is_worthwhile else count + 1
        elif is_worthwhile and self._has_plainer(url):
            self._only_copies[form] = None
            self._frontier.resume(form)

    def _is_needless_variant(self, url: str, form: str) -> bool:
        count = self._only_copies.get(form) or 0
        if count < _MAX_STREAK or not self._has_plainer(url):
            return False
        self._only_copies[form] = count + 1
        return (count + 1) % _SAMPLED != 0

    def _has_plainer(self, url: str) -> bool:
        return any(map(self._frontier.has_page, plainer_urls(url)))


def _may_be_real(url: str, page: Page | None) -> bool:
    """A long page that is new in its number alone, or a copy under an ordinary URL."""
    if page_number(url) is None:
        return series_of(url) is None and url.removeprefix(origin_of(url)).count("/") < 2
    return page is not None and page.metadata.word_count > _LONG_PAGE_WORDS and url.count("=") < 2
