"""Lets Scrapy's feeds and `ItemAdapter` read a Page."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import msgspec
from itemadapter import ItemAdapter
from itemadapter.adapter import AdapterInterface

from noxa.core.page import Page


class PageAdapter(AdapterInterface):
    """Each field reads as it does in JSON, and is converted back when it is set."""

    @classmethod
    def is_item_class(cls, item_class: type) -> bool:
        return issubclass(item_class, Page)

    @classmethod
    def register(cls) -> None:
        if cls not in ItemAdapter.ADAPTER_CLASSES:
            ItemAdapter.ADAPTER_CLASSES.append(cls)  # type: ignore[attr-defined]

    def __getitem__(self, name: str) -> Any:
        """A dotted name, as in FEED_EXPORT_FIELDS=content.markdown, reads a nested field."""
        first, *path = name.split(".")
        value = getattr(self.item, _known(first))
        for step in path:
            if isinstance(value, msgspec.Struct) and step in value.__struct_fields__:
                value = getattr(value, step)
            elif isinstance(value, dict):
                value = value.get(step)
            elif value is not None:
                raise KeyError(f"A Page has no field {name}.")
        return msgspec.to_builtins(value)

    def __setitem__(self, name: str, value: Any) -> None:
        setattr(self.item, name, msgspec.convert(value, _PAGE_TYPES[_known(name)]))

    def __delitem__(self, name: str) -> None:
        setattr(self.item, _known(name), None)

    def __iter__(self) -> Iterator[str]:
        return (
            name
            for name in _PAGE_TYPES
            if name not in _OPTIONAL or getattr(self.item, name) is not None
        )

    def __len__(self) -> int:
        return sum(1 for _ in self)


_PAGE_TYPES = {field.name: field.type for field in msgspec.structs.fields(Page)}
# JSON has these only where they are set.
_OPTIONAL = {field.name for field in msgspec.structs.fields(Page) if not field.required}


def _known(name: str) -> str:
    if name not in _PAGE_TYPES:
        raise KeyError(f"A Page has no field {name}; use page.to_dict() for a dict to extend.")
    return name
