"""Lists of URLs as people save them: plain, annotated, or as a column of a table."""

from __future__ import annotations

import csv
import re

from noxa.core.errors import UsageError
from noxa.inputs.files import content_lines, read_text

_SEPARATORS = "\t;,|"
_FULL_URL = re.compile(r"[a-z][a-z0-9+.-]*://", re.I)
_BARE_URL = re.compile(
    r"(localhost|\d+(\.\d+){3}|([\w-]+\.)+[^\W\d_][\w-]+)(:\d+)?([/?#]\S*)?", re.I
)
# Best first: "URL" is the page's, where "Image URL" may not be.
_HEADERS = [
    re.compile(pattern, re.I)
    for pattern in (r"urls?", r"(page.)?(url|link|address|website|loc)s?", r".*[\s_-](url|link)s?")
]
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
# In quotes or angle brackets, as the target of a markdown link, or bare.
_URL_IN_TEXT = re.compile(
    r"""["'<](\w+://.*?)["'>](?![\w/])|\]\((\w+://\S*)\)|(\w+://[^\s"]*[^\s",;])"""
)
_ENDS_LIKE_A_PATH = re.compile(r"(/\S*|\.\w{2,5})$")
_SAMPLE_LINES = 200


def read_urls(path: str) -> list[str]:
    """Titles above the first URL are skipped. A later line without one is kept, to be reported."""
    text = read_text(path, "URL file")
    try:
        urls = _headed_column(text.splitlines()) or _listed(text)
    except csv.Error as error:
        raise UsageError(f"The table in {path} is malformed ({error}); check its quotes.") from None
    if not urls:
        raise UsageError(f"The URL file {path} lists no URL.")
    return urls


def _headed_column(lines: list[str]) -> list[str]:
    for number, line in enumerate(lines[:_SAMPLE_LINES]):
        if "://" in line:
            break
        for separator in filter(line.__contains__, _SEPARATORS):
            cells = _cells(line, separator)
            if any(map(_is_url, cells)) or not (columns := _url_columns(cells)):
                continue
            body = lines[number + 1 :]
            rows = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
            if urls := _first_with_urls(list(filter(None, rows)), columns):
                return urls
    return []


def _url_columns(header: list[str]) -> list[int]:
    names = list(enumerate(header))
    return [index for pattern in _HEADERS for index, name in names if pattern.fullmatch(name)]


def _first_with_urls(rows: list[list[str]], columns: list[int]) -> list[str]:
    """An "Address" may be a street's, and "Links, March" the title of a plain list."""
    if 2 * sum(len(row) > 1 for row in rows) <= len(rows):
        return []
    for column in columns:
        cells = (row[column].strip() for row in rows if len(row) > column)
        listed = [cell for cell in cells if cell and not cell.startswith("#")]
        if any(map(_is_url, listed)):
            return listed
    return []


def _listed(text: str) -> list[str]:
    lines = [_BULLET.sub("", line) for _, line in content_lines(text) if line not in ("[", "]")]
    if len(lines) == 1:
        lines = re.split(r"[,;]\s*(?=https?://)", lines[0])
    separator = _separator(lines[:_SAMPLE_LINES])
    urls: list[str] = []
    for line in lines:
        found = _urls_in(_cells(line, separator) if separator else [line.rstrip(",;")])
        is_title = not urls and (" " in line or "/" not in line)
        urls += found or ([] if is_title else [line])
    return urls


def _separator(sample: list[str]) -> str | None:
    """Commas and semicolons are legal in URLs, so they separate only where most lines show it."""
    for separator in _SEPARATORS:
        rows = [cells for line in sample if any(map(_is_url, cells := _cells(line, separator)))]
        telling = sum(separator == "\t" or _is_table_row(cells) for cells in rows if len(cells) > 1)
        if telling and 2 * telling >= len(rows):
            return separator
    return None


def _is_table_row(cells: list[str]) -> bool:
    return not _is_url(cells[0]) or any(" " in cell and "://" not in cell for cell in cells[1:])


def _cells(line: str, separator: str) -> list[str]:
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in row]


def _is_url(cell: str) -> bool:
    return bool(_FULL_URL.match(cell) or _BARE_URL.fullmatch(cell))


def _urls_in(cells: list[str]) -> list[str]:
    full = [url for cell in cells if "://" in cell for url in _full_urls_in(cell)]
    return full or [bare for cell in cells if _is_url(bare := cell.strip("\"'"))]


def _full_urls_in(text: str) -> list[str]:
    has_space_in_path = text.count("://") == 1 and _ENDS_LIKE_A_PATH.search(text)
    if _FULL_URL.match(text) and (" " not in text or has_space_in_path):
        return [text]
    return ["".join(groups) for groups in _URL_IN_TEXT.findall(text)]
