"""CSV feeds of Pages: flat columns, in which a page's text cannot become a formula."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from itemadapter import ItemAdapter
from scrapy.exporters import CsvItemExporter

from noxa.core.page import Metadata, Page, as_json

_COLUMNS = [
    *("url", "outcome", "error", "http_status", "depth", "content_type", "change", "duplicate_of"),
    *(f"metadata.{name}" for name in Metadata.__struct_fields__),
    *("domain_data.domain_type", "content.markdown", "llm.summary", "llm.data", "llm.error"),
]
# A spreadsheet evaluates a cell that starts with one of these.
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


class CsvExporter(CsvItemExporter):
    """Exports every other item as Scrapy does."""

    def export_item(self, item: Any) -> None:
        if isinstance(item, Page):
            self.fields_to_export = self.fields_to_export or _COLUMNS
            fields, page = self.fields_to_export, ItemAdapter(item)
            names = fields.keys() if isinstance(fields, Mapping) else fields
            item = {name: _cell(page.get(name)) for name in names}
        super().export_item(item)


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        return as_json(value)
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value
