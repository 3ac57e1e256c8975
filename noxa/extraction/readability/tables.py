"""Tell tables of data from tables that only lay a page out."""

from __future__ import annotations

import re

from noxa.extraction.html.parsing import Element
from noxa.extraction.readability.tree import is_phrasing, only_child, replace

_SPAN = re.compile(r"\s*\+?(\d{1,9})")


def holds_data(table: Element) -> bool:
    if table.get("role") == "presentation" or table.get("datatable") == "0":
        return False
    caption = next(table.iter("caption"), None)
    if table.get("summary") or (caption is not None and (caption.text or len(caption))):
        return True
    if next(table.iter("col", "colgroup", "tfoot", "th", "thead"), None) is not None:
        return True
    if next(table.iterdescendants("table"), None) is not None:
        return False
    rows = columns = 0
    for row in table.iter("tr"):
        rows += _span(row, "rowspan")
        columns = max(columns, sum(_span(cell, "colspan") for cell in row.iter("td")))
    return rows != 1 and columns != 1 and (rows >= 10 or columns > 4 or rows * columns > 10)


def _span(element: Element, attribute: str) -> int:
    match = _SPAN.match(element.get(attribute, ""))
    return max(int(match[1]), 1) if match else 1


def dissolve_single_cells(article: Element) -> None:
    for table in list(article.iter("table")):
        body = only_child(table, "tbody")
        row = only_child(table if body is None else body, "tr")
        if row is not None and (cell := only_child(row, "td")) is not None:
            cell.tag = "p" if all(map(is_phrasing, cell)) else "div"
            replace(table, cell)
