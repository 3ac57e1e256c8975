"""A site's llms.txt: an index of its pages, in the format of llmstxt.org."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from urllib.parse import unquote, urlsplit

from noxa.core.errors import UsageError
from noxa.core.page import Page
from noxa.core.text import one_line
from noxa.core.urls import host_of, origin_of, shown_url
from noxa.extraction.nodes import Block, Heading, Hyperlink, Inline, ItemList, Paragraph, Quote
from noxa.extraction.render.markdown import write_markdown

_SUFFIX = re.compile(r"(.+) (?:[-|–—·•»]|::) (.+)")
_EXTENSION = re.compile(r"\.[a-z]{2,5}$", re.I)
_DIGITS = re.compile(r"\d+")
_MAX_CHARACTERS = 500
# Not quite all, since some titles come from a heading, which has no suffix.
_MIN_SUFFIX_SHARE = 0.8
_MAX_PAGES_PER_DESCRIPTION = 2
_TOP_SECTION = "Pages"
# These name a page, but neither a site nor a folder.
_GENERIC_TITLES = ("", "home", "home page", "index", "intro", "introduction", "overview", "welcome")


def llms_txt(pages: Iterable[Page], *, start: str | None = None) -> str:
    """The llms.txt of the `ok` pages, or "" if there is none.

    The page that was requested as `start` names and describes the site. By default that is the
    start page, and of several the one with the shortest path.
    """
    index = SiteIndex(start)
    for page in pages:
        index.add(page)
    return index.text()


@dataclass(slots=True)
class _Entry:
    url: str
    title: str
    description: str


class SiteIndex:
    """Keeps each page's URL, title and description. The order of the pages does not matter."""

    def __init__(self, start: str | None) -> None:
        self._start = start and shown_url(start)
        self._entries: dict[str, _Entry] = {}
        # The best page so far to stand for the site: its rank, its URL and its site's name.
        self._home: tuple[tuple[bool, int, int], str, str] | None = None

    def add(self, page: Page) -> None:
        if page.change:
            raise UsageError("An llms.txt needs all pages, and a sync gives only changes.")
        metadata = page.metadata
        url = page.duplicate_of or metadata.url
        if page.is_failure or not url:
            return
        if page.ok:
            self._entries[url] = _Entry(url, _line(metadata.title), _line(metadata.description))
        rank = (page.url != self._start, page.depth, len(_path(url)))
        candidate = (rank, url, _line(metadata.site_name))
        self._home = min(self._home or candidate, candidate)

    def text(self) -> str:
        if not self._home or not self._entries:
            return ""
        _, home_url, site_name = self._home
        entries = sorted(self._entries.values(), key=lambda entry: _order(entry.url))
        home = self._entries.get(home_url, entries[0])
        entries.sort(key=lambda entry: entry is not home)
        suffix = _drop_title_suffixes(entries, site_name)
        blocks: list[Block] = [Heading(1, [site_name or suffix or _site_title(home, entries)])]
        if home.description:
            blocks.append(Quote([Paragraph([home.description])]))
        _drop_shared_descriptions(entries, home.description)
        for heading, members in _sections(entries).items():
            blocks += [Heading(2, [heading]), ItemList(list(_items(members)))]
        return write_markdown(blocks) + "\n"


def _line(text: str | None) -> str:
    line = one_line(text or "")
    return line if len(line) <= _MAX_CHARACTERS else f"{line[: _MAX_CHARACTERS - 1]}…"


def _path(url: str) -> tuple[str, ...]:
    """The same for /a/b, /a/b/, /a/b.html and /a/b/index.html: each may lead the folder /a/b/."""
    *folders, file = urlsplit(url).path.split("/")
    stem = _EXTENSION.sub("", file)
    return tuple(filter(None, [*folders, "" if stem == "index" else stem]))


def _order(url: str) -> tuple[str, list[str], str, str]:
    """A folder's page before those in it, and part-2 before part-10."""

    def padded(text: str) -> str:
        return _DIGITS.sub(lambda number: number[0].zfill(20), text.lower())

    return host_of(url), list(map(padded, _path(url))), padded(url), url


def _name(segment: str) -> str:
    words = _line(re.sub(r"[-_]+", " ", unquote(segment))) or segment
    return words[:1].upper() + words[1:]


def _site_title(home: _Entry, entries: list[_Entry]) -> str:
    """The start page's title, else that of a page above it, else the host."""
    host, path = host_of(home.url), _path(home.url)
    for entry in entries:
        own = _path(entry.url)
        is_above = host_of(entry.url) == host and own == path[: len(own)]
        if is_above and entry.title.lower() not in _GENERIC_TITLES:
            return entry.title
    return host


def _drop_title_suffixes(entries: list[_Entry], site_name: str) -> str:
    """Returns the last part that the titles shared, which is taken for the site's name."""
    dropped: list[str] = []
    while True:
        split = [(entry, found) for entry in entries if (found := _SUFFIX.fullmatch(entry.title))]
        if not split:
            break
        ((suffix, count),) = Counter(found[2] for _, found in split).most_common(1)
        # The home page's title is often the site's name alone.
        others = sum(entry.title not in ("", suffix) for entry in entries)
        if suffix != site_name and count < max(2, _MIN_SUFFIX_SHARE * others):
            break
        dropped.append(suffix)
        for entry, found in split:
            if found[2] == suffix:
                entry.title = found[1]
    return dropped[0] if dropped else ""


def _drop_shared_descriptions(entries: list[_Entry], summary: str) -> None:
    counts = Counter(entry.description for entry in entries)
    for entry in entries:
        is_default = counts[entry.description] > _MAX_PAGES_PER_DESCRIPTION
        if is_default or entry.description in (summary, entry.title):
            entry.description = ""


def _sections(entries: list[_Entry]) -> dict[str, list[_Entry]]:
    """By heading. The first entry's host comes first, and the others' headings name theirs."""
    hosts: defaultdict[str, list[_Entry]] = defaultdict(list)
    for entry in entries:
        hosts[host_of(entry.url)].append(entry)
    sections: defaultdict[str, list[_Entry]] = defaultdict(list)
    for number, (host, of_host) in enumerate(hosts.items()):
        for name, members in _folders(of_host):
            heading = ": ".join(filter(None, [host if number else "", name])) or _TOP_SECTION
            # In this format, a section of that name holds what a reader may skip.
            sections["Optional pages" if heading.lower() == "optional" else heading] += members
    return sections


def _folders(entries: list[_Entry]) -> Iterator[tuple[str, list[_Entry]]]:
    """The pages in no folder below the common one, with no name, and then each folder's."""
    paths = [_path(entry.url) for entry in entries]
    levels = map(set, zip(*paths, strict=False))
    common = len(list(takewhile(lambda segments: len(segments) == 1, levels)))
    folders = {path[common] for path in paths if len(path) > common + 1}
    groups: defaultdict[str, list[_Entry]] = defaultdict(list)
    titles: dict[str, str] = {}
    for entry, path in zip(entries, paths, strict=True):
        folder = path[common] if len(path) > common and path[common] in folders else ""
        groups[folder].append(entry)
        if folder and len(path) == common + 1 and entry.title.lower() not in _GENERIC_TITLES:
            titles.setdefault(folder, entry.title)
    if top := groups.pop("", None):
        yield "", top
    uses = Counter(titles.values())
    for folder, members in groups.items():
        title = titles.get(folder)
        yield title if title and uses[title] == 1 else _name(folder), members


def _items(entries: list[_Entry]) -> Iterator[list[Block]]:
    titles = [entry.title or _title_from(entry.url) for entry in entries]
    uses = Counter(titles)
    for entry, title in zip(entries, titles, strict=True):
        if uses[title] > 1:
            place = unquote(entry.url.removeprefix(origin_of(entry.url)))
            title = f"{title} (/{_line(place)})"
        line: list[Inline] = [Hyperlink(entry.url, [title])]
        yield [Paragraph([*line, f": {entry.description}"] if entry.description else line)]


def _title_from(url: str) -> str:
    path = _path(url)
    return _name(path[-1]) if path else host_of(url)
