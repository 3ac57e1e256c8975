"""CSV and TSV as spreadsheets and people save them. Values are never converted."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import chain, islice

from noxa.core.limits import MAX_BODY_BYTES, MEGABYTE
from noxa.core.page import Metadata
from noxa.core.source import Source, Unextractable
from noxa.extraction.bounds import check_lines
from noxa.extraction.documents.decoding import decode_text
from noxa.extraction.documents.document import Document
from noxa.extraction.documents.layout import lay_out

_SAMPLE_LENGTH = 64 * 1024
_SAMPLE_ROWS = 200
_SHARING_ROWS = 10_000
# Excel obeys this first line.
_DECLARED_SEPARATOR = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*(?:\r\n?|\n)', re.I)
_DECIMAL_COMMA = re.compile(r"\d,\d")


def read_csv(source: Source) -> Document:
    return _read(source, "\t;,|", "text/csv")


def read_tsv(source: Source) -> Document:
    return _read(source, "\t;,", "text/tab-separated-values")


def looks_delimited(text: str) -> bool:
    """Whether text that nothing labels is clearly a table, and not prose with commas."""
    for separator in "\t;,":
        rows = _sample(text, separator)
        if len(rows) > 1 and len(rows[0]) > 1 and len(set(map(len, rows))) == 1:
            is_prose = text.count(separator + " ") * 2 > len(rows) * (len(rows[0]) - 1)
            if all(rows[0][1:]) and any(row[0] for row in rows) and not is_prose:
                return True
    return False


def _read(source: Source, separators: str, media_type: str) -> Document:
    text = decode_text(source.body, source.content_type, source.url).rstrip("\x1a\0")
    check_lines(text)
    if declared := _DECLARED_SEPARATOR.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        sample = text[:_SAMPLE_LENGTH]
        separator = max(separators, key=lambda candidate: _fit(sample, candidate))
        if not _fit(sample, separator):
            # One column, whose values may hold any of the separators.
            separator = "\x1f"
    return Document(lay_out(_all_rows(text, separator)), Metadata(), media_type)


def _rows(text: str, separator: str, **dialect: int) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_BODY_BYTES)
    lines = chain.from_iterable(StringIO(part, newline="") for part in _parts(text))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)  # type: ignore[arg-type]


def _parts(text: str) -> Iterator[str]:
    """Whole lines, a few at a time, since StringIO takes four bytes for each character."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + MEGABYTE) + 1 or len(text)
        yield text[start:end]
        start = end


def _all_rows(text: str, separator: str) -> list[list[str]]:
    try:
        return _shared(_rows(text, separator, strict=True))
    except csv.Error:
        pass
    if separator == "\t":
        # Most programs write TSV without quoting, so a value may open with a quotation mark.
        return _shared(_rows(text, separator, quoting=csv.QUOTE_NONE))
    # A quote that never closes takes every later line into its value, this last one too.
    *rows, last = _shared(_rows(f"{text}\n\0", separator))
    if last != ["\0"]:
        cause = f"A quotation mark in row {len(rows) + 1} of the CSV file is never closed."
        raise Unextractable("failed", cause)
    return rows


def _shared(rows: Iterator[list[str]]) -> list[list[str]]:
    """A string takes 64 bytes however short it is, so later rows share the first rows' values."""
    first = list(islice(rows, _SHARING_ROWS))
    if len(first) < _SHARING_ROWS:
        return first
    values = {value: value for row in first for value in row}
    if 2 * len(values) > sum(map(len, first)):
        return [*first, *rows]
    return [*first, *(list(map(values.get, row, row)) for row in rows)]


def _sample(text: str, separator: str) -> list[list[str]]:
    return list(islice(filter(None, _rows(text, separator)), _SAMPLE_ROWS))


def _fit(text: str, separator: str) -> float:
    """How well the separator cuts the text into rows of one width; 0 if it cuts too few."""
    rows = _sample(text, separator) if separator in text else []
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width, count = widths.most_common(1)[0]
    if separator == "," and len(rows[0]) == 1 and width == 2:
        cut = [",".join(row) for row in rows if len(row) > 1]
        if all(_DECIMAL_COMMA.search(line) and not re.search(r"[^\W\d]", line) for line in cut):
            return 0
    if widths.total() * 4 < len(rows) or (widths.total() == 1 < len(rows) and len(rows[0]) == 1):
        return 0
    # A wrong separator leaves quotes in the values, and the commas of prose have a space after.
    stray_quotes = sum('"' in value for row in rows for value in row) / len(rows)
    is_spaced = text.count(separator + " ") * 2 > text.count(separator)
    regularity = (count + widths.total()) / len(rows)
    is_rare_in_values = separator in "\t;"
    return regularity * (1 + 0.1 * is_rare_in_values - 0.2 * is_spaced) / (1 + stray_quotes / 10)
