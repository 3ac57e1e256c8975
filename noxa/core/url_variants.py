"""The other URLs under which a site may serve one page."""

from __future__ import annotations

import re
from collections.abc import Collection

from noxa.core.patterns import lazy_pattern
from noxa.core.urls import origin_of

SESSION_NAME = lazy_pattern(r"sess(?!ions?$)|^(?:os|ph)?c?sid$|^(?:cfid|cftoken|zenid)$", re.I)

# Those of a query, and those of a path, as in `;jsessionid=…`.
_PARAMETER = re.compile(r"[?&;]([^?&;=/]+)(?:=([^?&;]*))?")
_RANDOM_VALUE = lazy_pattern(r"(?=.*\d)(?=.*[a-z])(?:[a-z\d]{12,}|[a-f\d-]{32,})", re.I)
_INDEX_FILE = re.compile(r"(?<=/)(?:index|default)\.(?:[sx]?html?|php|aspx?|jsp)$", re.I)
_MAX_DROPPED_PARAMETERS = 6


def parameters_of(url: str) -> dict[str, str]:
    return dict(_PARAMETER.findall(url))


def token_names(url: str) -> list[str]:
    """The parameters that could be session ids, by their names or their random values."""
    return [
        name
        for name, value in _PARAMETER.findall(url)
        if SESSION_NAME.search(name) or _RANDOM_VALUE.fullmatch(value)
    ]


def without_parameters(url: str, names: Collection[str]) -> str:
    def unless_named(parameter: re.Match[str]) -> str:
        return parameter[0] if parameter[1] not in names else "?" * (parameter[0][0] == "?")

    if not names:
        return url
    path, _, query = _PARAMETER.sub(unless_named, url).partition("?")
    return f"{path}?{query}" if (query := query.lstrip("&;")) else path


def without_tokens(url: str) -> str:
    return without_parameters(url, token_names(url)) if "=" in url else url


def base_path(url: str) -> str:
    """The URL without parameters, an index file, `.html` or a final slash."""
    path = url.partition("?")[0].partition(";")[0]
    return _INDEX_FILE.sub("", path).removesuffix(".html").rstrip("/")


def plainer_urls(url: str) -> list[str]:
    """Where a copy of the page is likeliest to be, the plainest first."""
    base, origin = base_path(url), origin_of(url)
    forms = {f"{base}/", base if len(base) > len(origin) else origin}
    if "?" in url or ";" in url:
        names = list(parameters_of(url))
        forms |= {without_parameters(url, names), without_tokens(url)}
        forms |= {without_parameters(url, [name]) for name in names[-_MAX_DROPPED_PARAMETERS:]}
    elif rest := url[len(origin) :].partition("/")[2]:
        # As /print/page is to /page.
        forms.add(origin + rest)
    own = plainness(url)
    return sorted((form for form in forms if plainness(form) < own), key=plainness)


def plainness(url: str) -> tuple[int, int, str]:
    """A sort key: fewer parameters first, then the shorter URL."""
    return url.count("?") + url.count("&") + url.count(";"), len(url), url
