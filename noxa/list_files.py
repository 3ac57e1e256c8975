"""Lists of URLs and of proxies, as people save them."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, urlsplit

from noxa.errors import UsageError

_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")
_PROXY_FORMS = "host:port, host:port:user:password, or an http://, https:// or socks5:// URL"
_PROXY_WITH_LOGIN = re.compile(r"(\[[^\]]+\]|[^:@/]+):(\d+):([^:]+):(.*)")

_FULL_URL = re.compile(r"[a-z][a-z0-9+.-]*://", re.I)
_BARE_URL = re.compile(
    r"(localhost|\d+(\.\d+){3}|([\w-]+\.)+[^\W\d_][\w-]+)(:\d+)?([/?#]\S*)?", re.I
)
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_COMMENT = re.compile(r"(^|\s)#(\s.*|$)|^#.*")
_URL_HEADER = re.compile(r"(.*[\s_-])?(url|link|address|website|loc)s?", re.I)


def read_text(path: str | Path, what: str) -> str:
    from w3lib.encoding import html_to_unicode

    return html_to_unicode(None, read_bytes(path, what))[1]


def read_bytes(path: str | Path, what: str, limit: int = -1) -> bytes:
    try:
        with open(Path(path).expanduser(), "rb") as file:
            return file.read(limit)
    except OSError as error:
        raise UsageError(f"Cannot read the {what} {path}: {error.strerror}.") from None


def parse_proxy(typed: str) -> str | None:
    """The proxy as a URL, or None if it has none of the accepted forms."""
    scheme, _, rest = typed.strip().rpartition("://")
    scheme = scheme.lower() or "http"
    if login := _PROXY_WITH_LOGIN.fullmatch(rest):
        host, port, user, password = login.groups()
        rest = f"{quote(user, safe='')}:{quote(password, safe='')}@{host}:{port}"
    try:
        parts = urlsplit(f"//{rest}")
        complete = parts.hostname and (parts.port or "://" in typed) and parts.path in ("", "/")
    except ValueError:
        return None
    if not complete or scheme not in _PROXY_SCHEMES or re.search(r"[\s,;?#]", rest):
        return None
    # With socks5h the proxy resolves names, so that no DNS query leaves directly.
    return f"{'socks5h' if scheme == 'socks5' else scheme}://{parts.netloc}"


def checked_proxy(typed: str, where: str) -> str:
    proxy = parse_proxy(typed)
    if proxy is None:
        # The text is not repeated: it may hold a password.
        raise UsageError(f"{where} is not a proxy. Write {_PROXY_FORMS}.")
    return proxy


def read_proxies(path: str) -> list[str]:
    proxies = [
        checked_proxy(line.strip('"'), f"Line {number} of {path}")
        for number, line in _lines(read_text(path, "proxy file"))
    ]
    if not proxies:
        raise UsageError(f"The proxy file {path} lists no proxy.")
    return proxies


def read_urls(path: str) -> list[str]:
    """The URLs of a plain list, or of the URL column of a table. Lines above the first are titles.

    A later line with no URL is kept as it is, so that it is reported as a failed page.
    """
    lines = [line for _, line in _lines(read_text(path, "URL file"))]
    rows = _rows(lines)
    first = next((index for index, row in enumerate(rows) if any(map(_is_url, row))), None)
    if first is None:
        raise UsageError(f"The URL file {path} lists no URL.")
    if first and (column := _named_column(rows[first - 1])) >= 0:
        return [row[column] for row in rows[first:] if column < len(row) and row[column]]
    mistyped = [row[0] for row in rows[:first] if "/" in row[0] and " " not in row[0]]
    return mistyped + [url for row in rows[first:] for url in _urls_in(row)]


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.splitlines(), 1):
        if "#" in line:
            line = _COMMENT.sub("", line)
        if line.strip(' \t,;"\xa0\x1a'):
            yield number, line.strip(" \xa0\x1a")


def _rows(lines: list[str]) -> list[list[str]]:
    separator = _separator(lines[:200])
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        return [[_undecorated(cell) for cell in row] for row in rows]
    except csv.Error as error:
        raise UsageError(f"Line {rows.line_num} of the URL file is malformed: {error}.") from None


def _undecorated(cell: str) -> str:
    cell = _BULLET.sub("", cell.strip())
    return cell[1:-1] if cell[:1] + cell[-1:] in ("<>", "''") else cell


def _separator(sample: list[str]) -> str:
    """Commas and semicolons are legal in URLs, so they separate only where that shows."""
    for separator in "\t;,|":
        for line in sample:
            cells = [cell.strip(' "') for cell in line.split(separator)]
            has_url_column = separator == "\t" and any(map(_is_url, cells))
            if len(cells) > 1 and (has_url_column or _is_table_row(cells)):
                return separator
    return "\t"


def _is_table_row(cells: list[str]) -> bool:
    if _named_column(cells) >= 0:
        return True
    if "?" in cells[0]:
        return False
    if _is_url(cells[0]) and any(not cell or " " in cell or cell.istitle() for cell in cells[1:]):
        return "_" not in cells[1]
    return any(_FULL_URL.match(cell) for cell in cells[1:])


def _named_column(row: list[str]) -> int:
    if any(map(_is_url, row)):
        return -1
    return next((index for index, cell in enumerate(row) if _URL_HEADER.fullmatch(cell)), -1)


def _is_url(cell: str) -> bool:
    return bool(_FULL_URL.match(cell) or _BARE_URL.fullmatch(cell))


def _urls_in(row: list[str]) -> list[str]:
    full = [url for cell in row if _FULL_URL.match(cell) for url in re.split(r"\s+(?=http)", cell)]
    return full or [cell for cell in row if _is_url(cell)] or [" ".join(row).strip()]
