"""Lists of URLs as people save them: plain, annotated, or as a column of a table."""

from __future__ import annotations

import csv
import re

from noxa.core.errors import UsageError
from noxa.inputs.files import content_lines, read_text
from noxa.inputs.logins import escape_passwords, hide_logins, safe_to_report

_SEPARATORS = "\t;,|"
_FULL_URL = re.compile(r"[a-z][a-z0-9+.-]*://", re.I)
_BARE_URL = re.compile(
    r"([^\s/:@,;|]+:[^\s/]*@[\w.-]+|localhost|\d+(\.\d+){3}|([\w-]+\.)+[^\W\d_][\w-]+)"
    r"(:\d+)?([/?#]\S*)?",
    re.I,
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
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?[a-z]?")
_DATE = re.compile(r"\d{1,4}[/.-]\d\d?[/.-]\d{1,4}(T\S+)?")
# As in "Paris,_Texas", ";jsessionid=1", "w_300,h_200/a" and "7,114,story.html".
_REST_OF_URL = re.compile(r"^[_+]|[/?=&#]|%[0-9a-f]{2}|\.(s?html?|php|aspx?|pdf)$", re.I)
_WHOLE_URL = re.compile(r"(\w+://)?[^/]*|[^?#]*(/|\.(s?html?|php|aspx?|pdf))", re.I)
_SAMPLE_LINES = 200


def read_urls(path: str) -> list[str]:
    """Titles above the first URL are skipped. A later line without one is kept, to be reported."""
    lines = read_text(path, "URL file").splitlines()
    text = "\n".join(escape_passwords(line) for line in lines if not line.startswith("```"))
    try:
        urls = _headed_column(text.splitlines()) or _listed(text, path)
    except csv.Error as error:
        raise UsageError(f"The table in {path} is malformed ({error}); check its quotes.") from None
    if not urls:
        raise UsageError(f"The URL file {path} lists no URL.")
    return list(map(safe_to_report, urls))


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


def _listed(text: str, path: str) -> list[str]:
    lines = [_BULLET.sub("", line) for _, line in content_lines(text) if line not in ("[", "]")]
    if len(lines) == 1:
        lines = re.split(r"[,;]\s*(?=https?://)", lines[0])
    separator = _separator(lines[:_SAMPLE_LINES], path)
    urls: list[str] = []
    for line in lines:
        cells = _cells(line, separator) if separator else [line.rstrip(",;")]
        is_title = not urls and (" " in line or "/" not in line)
        # Only the first cell is reported: a further column may hold passwords.
        urls += _urls_in(cells) or ([] if is_title else [next(filter(None, cells), line)])
    return urls


def _separator(sample: list[str], path: str) -> str | None:
    """Commas and semicolons are legal in URLs, so they separate only where most lines show it."""
    tables = {
        separator: {
            line: cells for line in sample if any(map(_is_url, cells := _cells(line, separator)))
        }
        for separator in _SEPARATORS
    }
    for separator, rows in tables.items():
        split = [cells for cells in rows.values() if len(cells) > 1]
        telling = sum(separator == "\t" or _is_table_row(cells) for cells in split)
        if telling and 2 * telling >= len(rows):
            return separator
    if any(pattern.fullmatch(line) for line in sample[:1] for pattern in _HEADERS[:2]):
        return None
    return next((sep for sep, rows in tables.items() if _has_columns(rows, sep, path)), None)


def _has_columns(rows: dict[str, list[str]], separator: str, path: str) -> bool:
    """For rows like "https://host/a,Anna", which would also be valid as one URL."""
    doubtful = {line: cells for line, cells in rows.items() if _may_be_columns(cells)}
    if 2 * len(doubtful) <= len(rows):
        return False
    for line, cells in doubtful.items():
        is_spelled_as_table = f"{separator} " in line or '"' in line or not all(cells)
        if is_spelled_as_table or _WHOLE_URL.fullmatch(cells[0]):
            return True
    url, *rest = next(iter(doubtful.values()))
    header = separator.join(["url", *["other"] * len(rest)])
    raise UsageError(
        f"In {path}, the '{separator}' after {hide_logins(url)} may start a column or be part of "
        f"the URL. Add a first line: '{header}' for columns, or 'url' for whole lines."
    )


def _may_be_columns(cells: list[str]) -> bool:
    url, *rest = cells
    if not rest or not _is_url(url):
        return False
    if any(_REST_OF_URL.search(c) and not (_DATE.fullmatch(c) or _FULL_URL.match(c)) for c in rest):
        return False
    # A list of values is of one kind, as in "@48.8,2.3,12z", "ids=1,2" and "fields=name,email".
    values = [re.split(r"[/=@:]", url)[-1], *filter(None, rest)]
    are_numbers = [_NUMBER.fullmatch(value) is not None for value in values]
    is_list = all(are_numbers) or ("?" in url and not any(are_numbers))
    return len(values) == 1 or not is_list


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
