"""The reply to a crawl, batch or search: every page if they all fit, or else an index."""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from noxa.core.errors import EngineError
from noxa.core.page import Page, as_json
from noxa.extraction.render.front_matter import front_matter
from noxa.llm.tokens import count_tokens, shortened
from noxa.mcp.reading import rendered, result
from noxa.mcp.store import Store

_MAX_TITLE_TOKENS = 40
_MAX_SNIPPET_TOKENS = 100
_SUMMARY_SHARE = 0.25
_INDEX_TITLE = "Index (URL | title | tokens). Get a page with `read`, or search all with `find`:"


class _Row(Struct):
    url: str
    line: str
    is_ok: bool
    text: str = ""


class Digest:
    """Holds the pages' text only for as long as all of it could still fit."""

    def __init__(
        self, store: Store, options: dict[str, Any], budget: int, *, with_snippets: bool = False
    ) -> None:
        self._store, self._options, self._budget = store, options, budget
        self._with_snippets = with_snippets
        self._is_json = options["format"] == "json"
        self._rows: list[_Row] = []
        self._duplicates: list[Page] = []
        self._tokens = 0

    def add(self, page: Page) -> None:
        if page.outcome == "duplicate":
            self._duplicates.append(page)
            self._store.keep_duplicate(page)
            return
        url, title = page.url or "", _shortened(page.metadata.title, _MAX_TITLE_TOKENS)
        if page.ok and page.content.markdown:
            entry = self._store.keep_page(page, self._options)
            assert isinstance(entry.content, Page)
            page = entry.content
            row = _Row(url, f"- {url} | {title} | {count_tokens(page.content.markdown)}", True)
            row.line += f" | {page.error}" if page.error else ""
        else:
            row = _Row(url, f"- {url} | {page.outcome}: {page.error}", False)
        if self._with_snippets and page.metadata.description:
            row.line += f"\n  {_shortened(page.metadata.description, _MAX_SNIPPET_TOKENS)}"
        if self._tokens <= self._budget:
            row.text = self._whole(page, row)
            self._tokens += count_tokens(f"{row.text}\n\n")
        self._rows.append(row)

    def sort_as(self, urls: list[str]) -> None:
        positions = {url: position for position, url in enumerate(urls)}
        self._rows.sort(key=lambda row: positions.get(row.url, len(urls)))

    def reply(self, ending: list[str]) -> list[str]:
        """The pages or their index, and apart from it a summary, so that JSON stays JSON."""
        # A duplicate may have come before its original.
        for page in self._duplicates:
            self._store.keep_duplicate(page)
        fetched = [row for row in self._rows if row.is_ok]
        failed = [row for row in self._rows if not row.is_ok]
        if failed and not fetched and not self._with_snippets:
            reasons = "\n".join(["No page could be fetched.", *(row.line for row in failed)])
            raise EngineError(result(self._store, reasons, self._budget - 20))
        counts = f"Pages: {len(fetched)} fetched, {len(failed)} failed."
        sentences = [counts, *self._duplicates_note(), *self._dropped(fetched), *ending]
        closing = summary(sentences, self._budget)
        room = self._budget - count_tokens(closing) - 1
        if not self._rows and not self._is_json:
            return [closing]
        if self._tokens + 2 <= room:
            texts = [row.text for row in self._rows]
            return [f"[{','.join(texts)}]" if self._is_json else "\n\n".join(texts), closing]
        rows = self._rows if self._with_snippets else fetched + failed
        index = "\n".join([_INDEX_TITLE, *(row.line for row in rows)])
        return [result(self._store, index, room), closing]

    def _whole(self, page: Page, row: _Row) -> str:
        if self._is_json:
            return as_json(page)
        if not row.is_ok:
            return f"---\nFailed:\n{row.line}"
        text = rendered(page, self._options["format"]) or ""
        text += f"\n\n{remark(page, self._budget)}" if page.error else ""
        return text if self._options["format"] == "llm" else front_matter(page) + text

    def _duplicates_note(self) -> list[str]:
        if not self._duplicates:
            return []
        return [f"Duplicates left out: {len(self._duplicates)}; `read` gives each one's original."]

    def _dropped(self, fetched: list[_Row]) -> list[str]:
        kept = self._store.count_kept([row.url for row in fetched])
        if kept == len(fetched):
            return []
        return [f"Only the last {kept} are kept for `read` and `find`."]


def remark(page: Page, budget: int) -> str:
    """What is missing from a page that is ok, such as the scanned part of a PDF."""
    return summary(["Note:", page.error], budget) if page.error else ""


def summary(sentences: list[str], budget: int) -> str:
    return _shortened(" ".join(sentences), int(budget * _SUMMARY_SHARE))


def _shortened(text: str | None, tokens: int) -> str:
    return shortened(" ".join((text or "").split()), tokens)
