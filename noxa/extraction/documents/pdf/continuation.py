"""Join the parts of a table that runs over page breaks."""

from __future__ import annotations

import re
from functools import partial
from itertools import pairwise, takewhile
from operator import is_not
from statistics import median

from noxa.extraction.documents.pdf.boilerplate import Sheet
from noxa.extraction.documents.pdf.drawing import CELL_GAP, Run
from noxa.extraction.documents.pdf.lines import Phrase
from noxa.extraction.documents.pdf.paragraphs import Region, is_bold
from noxa.extraction.documents.pdf.tables import MAX_ROW_DISTANCE, MAX_WRAP_DISTANCE, Grid, Record

# A table that leaves more of its page free than this, and than its next row needs, has ended.
_MAX_FREE_SHARE = 0.2
_MAX_HEADER_ROWS = 3
_MAX_NOTES = 12
_SAMPLE_ROWS = 50
_CONTINUED = re.compile(
    r"(?:.{0,80}[(\[:,–—-] ?|(?:table|tabelle|tableau|tabla) \S+ )?"
    r"(?:continued|continues|cont['’]d|cont\.|fortsetzung|fortgesetzt|continuación|continúa)"
    r"(?: (?:on|from|overleaf)[\w ]{0,20})?\W*",
    re.I,
)

_Item = Grid | Phrase


def join_tables(regions: list[Region], sheets: list[Sheet]) -> None:
    """Move the rows that open a page into the table that the page before broke off."""
    pages: list[list[_Item]] = [[] for _ in sheets]
    for region in regions:
        pages[region.page - 1] += region.items
    # By `id`, what takes the place of an item; None for one that has moved.
    changes: dict[int, Grid | None] = {}
    for number, (before, after) in enumerate(pairwise(pages), 2):
        last = _last_of(before)
        if last is None or not after:
            continue
        table = last if isinstance(last, Grid) else Grid([_record_of(last)], set())
        if count := _take_opening(table, after, sheets[number - 2], number):
            labels = filter(_says_continued, takewhile(partial(is_not, last), reversed(before)))
            changes |= dict.fromkeys(map(id, [*labels, *after[:count]]))
            changes.setdefault(id(last), table)
            # The table may fill this page too.
            after[:count] = [table]
    for region in regions:
        changed = (changes.get(id(item), item) for item in region.items)
        region.items = [item for item in changed if item is not None]


def _last_of(page: list[_Item]) -> _Item | None:
    """A table that only footnotes follow, or else the last line."""
    items = [item for item in page[-_MAX_NOTES:] if not _says_continued(item)]
    largest = 0.0
    for item in reversed(items):
        if isinstance(item, Grid):
            return item if largest < 0.93 * _lines(item.cells[-1])[0].size else items[-1]
        largest = max(largest, item.size)
    return items[-1] if items else None


def _says_continued(item: _Item) -> bool:
    return isinstance(item, Phrase) and _CONTINUED.fullmatch(item.text) is not None


def _take_opening(table: Grid, page: list[_Item], previous: Sheet, number: int) -> int:
    """Add to the table those of the page's first items that go on with it, and count them."""
    is_announced, taken = _says_continued(page[0]), 0
    above: Phrase | None = None
    for count, item in enumerate(page[is_announced:], is_announced + 1):
        is_grid = isinstance(item, Grid)
        records = item.cells if isinstance(item, Grid) else [_record_of(item)]
        repeated = _repeated_rows(table, records)
        fitted = records if repeated else _fitted(table, records, is_grid)
        if not fitted or (len(table.cells) < 2 and not is_grid):
            break
        first = min(_lines(fitted[0]), key=lambda line: line.y)
        if above is None:
            is_due = taken or repeated or is_announced or _fills_page(table, fitted[0], previous)
        else:
            is_due = first.y - above.y < MAX_ROW_DISTANCE * first.size
        if not is_due or (not repeated and _has_own_header(table, fitted)):
            break
        is_wrapped = above is not None and first.y - above.y < MAX_WRAP_DISTANCE * first.size
        if not _extend(table, fitted[repeated:], number, is_grid, is_wrapped):
            break
        taken, above = count, first if fitted[repeated:] else None
        if isinstance(item, Grid):
            table.breaks |= item.breaks
            break
    return taken


def _extend(table: Grid, records: list[Record], page: int, is_grid: bool, is_wrapped: bool) -> bool:
    """False for a lone line that is neither a row nor the rest of one."""
    if not records:
        return True
    first, last = records[0], table.cells[-1]
    filled = [column for column, cell in enumerate(first) if cell]
    runs_on = [first[column][0].text[0].islower() for column in filled if last[column]]
    is_row = 2 * len(filled) > len(first)
    fits_under = len(table.cells) > 1 and len(runs_on) == len(filled) < sum(map(bool, last))
    is_rest = fits_under and (
        (all(runs_on) and not (first[0] and is_row)) or (is_wrapped and not first[0])
    )
    if is_rest:
        for column in filled:
            last[column] += first[column]
    elif not is_grid and not is_row:
        return False
    if records[is_rest:] and page not in table.page_starts.values():
        table.page_starts[len(table.cells)] = page
    table.cells += records[is_rest:]
    return True


def _record_of(line: Phrase) -> Record:
    """One row alone on its page was read as a line, whose wide gaps still part the cells."""
    groups: list[list[Run]] = [[line.runs[0]]]
    for before, run in pairwise(line.runs):
        if run.left - before.right > CELL_GAP * run.size:
            groups.append([])
        groups[-1].append(run)
    return [[Phrase.of(group, line.order)] for group in groups]


def _repeated_rows(table: Grid, records: list[Record]) -> int:
    """How many of the first records are the table's header again."""
    known = list(map(_texts, table.cells[:_SAMPLE_ROWS]))
    count = 0
    for record, texts in zip(records[:_MAX_HEADER_ROWS], known, strict=False):
        # Rows of data may be alike too, but then they do not stand only at the top.
        is_header = known.count(texts) == 1 and (not count or not record[0] or _is_bold(record))
        if _texts(record) != texts or not is_header:
            break
        count += 1
    return count


def _fitted(table: Grid, records: list[Record], is_grid: bool) -> list[Record] | None:
    """The records in the table's columns, if each of theirs lines up with one of those."""
    columns, own = _columns(table.cells[-_SAMPLE_ROWS:]), _columns(records)
    size = _lines(records[0])[0].size
    # Left and right pages may have different margins.
    is_alike = is_grid and len(own) == len(columns) > 2 and 0 in own and 0 in columns
    for shift in (0, columns[0][0] - own[0][0]) if is_alike else (0,):
        places = {
            place: index
            for index, (left, right) in own.items()
            if (place := _column_at(columns, left + shift, right + shift, size / 2)) is not None
        }
        if len(places) == len(own):
            width = range(len(table.cells[0]))
            return [[row[places[n]] if n in places else [] for n in width] for row in records]
    return None


def _columns(records: list[Record]) -> dict[int, tuple[float, float]]:
    """Where the text of each column that has any mostly starts and ends."""
    spans = {}
    for column, (first, *others) in enumerate(zip(*records, strict=True)):
        # A header is often aligned in its own way.
        if lines := _lines(others) or first:
            spans[column] = median(p.left for p in lines), median(p.right for p in lines)
    return spans


def _column_at(
    columns: dict[int, tuple[float, float]], left: float, right: float, slack: float
) -> int | None:
    """The column that shares this text's left end, right end or middle."""
    for column, (start, end) in columns.items():
        if min(abs(left - start), abs(right - end), abs(left + right - start - end) / 2) < slack:
            return column
    return None


def _fills_page(table: Grid, following: Record, sheet: Sheet) -> bool:
    ys = [line.y for line in _lines(following)]
    free = sheet.bottom - max(line.y for line in _lines(table.cells[-1]))
    return free < _MAX_FREE_SHARE * (sheet.bottom - sheet.top) + max(ys) - min(ys)


def _has_own_header(table: Grid, records: list[Record]) -> bool:
    """A first row in bold, or of words only above rows with figures, opens another table."""
    if len(records) < 2 or not all(records[0][1:]):
        return False
    first, *body = records[0], records[1], table.cells[-1]
    if _is_bold(first) and not _is_bold(body[0]):
        return True
    return not _has_digits(first) and all(map(_has_digits, body))


def _lines(record: Record) -> list[Phrase]:
    return [line for cell in record for line in cell]


def _texts(record: Record) -> list[str]:
    return [" ".join(line.text for line in cell) for cell in record]


def _is_bold(record: Record) -> bool:
    return all(map(is_bold, _lines(record)))


def _has_digits(record: Record) -> bool:
    return any(map(str.isdigit, "".join(_texts(record))))
