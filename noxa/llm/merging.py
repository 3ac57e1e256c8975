"""Merge the data that was extracted from the parts of one page.

Lists and objects are merged here, where nothing can get lost. Only single values on which the
parts disagree go back to the model.
"""

from __future__ import annotations

from typing import Any

import msgspec

_BLANKS: tuple[Any, ...] = (None, "", [], {})


def merge(values: list[Any], choices: Any = None) -> Any:
    """One value from many. `choices` has the shape of `disputes`, with a value for each list."""
    present = _distinct(values)
    if len(present) <= 1:
        return present[0] if present else next((v for v in values if v is not None), None)
    if _are_all(dict, present):
        chosen = choices if isinstance(choices, dict) else {}
        return {key: merge(group, chosen.get(key)) for key, group in _by_key(present).items()}
    if _are_all(list, present):
        return _concatenated(present)
    return present[0] if choices is None else choices


def disputes(values: list[Any]) -> Any:
    """The values with all that they agree on removed, and a list of candidates in each place."""
    present = _distinct(values)
    if len(present) <= 1 or _are_all(list, present):
        return None
    if not _are_all(dict, present):
        return present
    found = {key: disputes(group) for key, group in _by_key(present).items()}
    return {key: dispute for key, dispute in found.items() if dispute} or None


def without_nulls(value: Any) -> Any:
    """Models write null for what a part does not hold, whatever the schema says."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def _identity(value: Any) -> bytes:
    return msgspec.json.encode(value, order="sorted")


def _distinct(values: list[Any]) -> list[Any]:
    return list({_identity(value): value for value in values if value not in _BLANKS}.values())


def _are_all(kind: type, values: list[Any]) -> bool:
    return all(isinstance(value, kind) for value in values)


def _by_key(objects: list[dict[str, Any]]) -> dict[str, list[Any]]:
    groups: dict[str, list[Any]] = {}
    for fields in objects:
        for key, value in fields.items():
            groups.setdefault(key, []).append(value)
    return groups


def _concatenated(lists: list[list[Any]]) -> list[Any]:
    """An item that an earlier part gave is left out. Repeats within one part are kept."""
    items: list[Any] = []
    seen: set[bytes] = set()
    for part in lists:
        items += [item for item in part if _identity(item) not in seen]
        seen.update(map(_identity, part))
    return items
