"""What a URL's form says: which endless series it may be of, or that it is no page to read."""

from __future__ import annotations

import re
from collections import Counter
from urllib.parse import unquote

from noxa.core.calendars import is_calendar_view
from noxa.core.patterns import lazy_pattern
from noxa.core.url_variants import base_path, parameters_of
from noxa.core.urls import origin_of

_NUMBER = re.compile(r"\d+")
_CALENDAR_UNITS = frozenset("agenda day list month week year".split())
_PAGE_NUMBER = lazy_pattern(r"(?:/page[/-]?|[?&;](?:paged?|pg|offset|start)=)(-?\d{1,9})\b", re.I)
_DEEP_PATH = 5
_MAX_REPEATS = 4
_MAX_SEGMENTS = 40
_EDITING = lazy_pattern(
    r"[?&;]((?:(?:ve)?action|do)=(?:edit|editredlink|history|revisions|diff)(?![^&;])|redirect=no\b"
    r"|(?:oldid|diff)=(?=\d|prev|next|cur))",
    re.I,
)
_LOGOUT = lazy_pattern(
    r"(?:[/=?&:]|(?<=[/:=])(?:user|account|do)[_-]?)"
    r"(?:(?:log|sign)[_-]?(?:out|off)|end[_-]?session|abmelden|deconnexion)"
    r"(?:\.\w{2,6})?/?(?:$|[?&;=])|:userlogout\b",
    re.I,
)
_SOURCE_ENDINGS = (".md", ".mdx", ".rst", ".adoc", ".md.txt", ".rst.txt", ".ipynb.txt")
_WHOLE_SITE = "/llms-full.txt"
_ANY_SOURCE = (*_SOURCE_ENDINGS, _WHOLE_SITE)
# With no more, that file may be all that the site offers.
_FEW_LINKS = 5


def series_of(url: str) -> str | None:
    """The pattern of the URLs that may go on for ever, if this is such a one."""
    origin, (path, _, query) = origin_of(url), url.partition("?")
    if is_calendar_view(url):
        values = (
            f"{name}={value if value.lower() in _CALENDAR_UNITS else '*'}"
            for name, value in sorted(parameters_of(url).items())
        )
        return _numbers_masked(path) + ("?" + "&".join(values) if query else "")
    if is_deep(url):
        return f"{origin}{_segments(url)[0]}/*"
    if query or ";" in path:
        return f"{_numbers_masked(path.partition(';')[0])}?*"
    return _numbers_masked(path) if _PAGE_NUMBER.search(path) else None


def form_of(url: str) -> str:
    """The names of its parameters whatever the path or, without any, its path less numbers."""
    if "?" not in url:
        return _numbers_masked(url)
    return f"{origin_of(url)}*?" + "&".join(f"{name}=*" for name in sorted(parameters_of(url)))


def is_deep(url: str) -> bool:
    segments = _segments(url)
    return len(segments) >= _DEEP_PATH or len(set(segments)) < len(segments)


def page_number(url: str) -> int | None:
    return int(match[1]) if (match := _PAGE_NUMBER.search(url)) else None


def certain_trap(url: str) -> str | None:
    """The pattern of a link to edit a page or see its past, or of a path that repeats itself."""
    if "=" in url and (match := _EDITING.search(url)):
        return f"{origin_of(url)}*{match[1]}*"
    if url.count("/") < 2 + _MAX_REPEATS:
        return None
    segments = _segments(url)
    repeats = Counter(segment for segment in segments if not segment.isdigit()).values()
    if max(repeats, default=0) >= _MAX_REPEATS or len(segments) > _MAX_SEGMENTS:
        return f"{origin_of(url)}{segments[0]}/*"
    return None


def is_logout_url(url: str) -> bool:
    return _LOGOUT.search(unquote(url), len(origin_of(url)) - 1) is not None


def source_links(links: list[str], page_url: str) -> list[str]:
    """Those to the file that the page was made from, or to all the site's pages in one file."""
    if not (sources := [link for link in links if link.endswith(_ANY_SOURCE)]):
        return []
    name = base_path(page_url).rpartition("/")[2]
    names = {name, "index"} if page_url.endswith(("/", "/index.html")) else {name}
    endings = tuple(
        f"/{name}{html}{ending}"
        for name in names
        for html in ("", ".html")
        for ending in _SOURCE_ENDINGS
    )
    if len(links) > _FEW_LINKS:
        endings += (_WHOLE_SITE,)
    return [link for link in sources if link.endswith(endings)]


def is_action_on(link: str, page_url: str) -> bool:
    """Whether the link asks for the page in another state, other than its next part."""
    if page_number(link) is not None:
        return False
    given, own = parameters_of(link), parameters_of(page_url)
    is_same_path = base_path(link) == base_path(page_url)
    return "do" in given or "action" in given or (is_same_path and given.items() > own.items())


def _segments(url: str) -> list[str]:
    return [segment for segment in url.partition("?")[0].split("/")[3:] if segment]


def _numbers_masked(url: str) -> str:
    origin = origin_of(url)
    return origin + _NUMBER.sub("*", url[len(origin) :])
