"""The YAML or TOML with which a markdown file may open."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from noxa.core.page import Metadata
from noxa.extraction.metadata.dates import machine_date
from noxa.extraction.metadata.json_ld import as_list

_FRONT_MATTER = re.compile(
    r"""---[ \t]*\n(?P<yaml>(?:#.*\n+)*+["']?\w[\w "'-]*:(?s:.*?))"""
    r"\n(?:---|\.\.\.)[ \t]*(?:\n+|\Z)"
    r"|\+\+\+[ \t]*\n(?P<toml>(?s:.*?))\n\+\+\+[ \t]*(?:\n+|\Z)"
)
# A key, or what may stand between two keys.
_YAML_LINE = re.compile(r"""["']?\w[\w "'.-]*:|[\s#\]}-]|$""")
_MAX_LENGTH = 64 * 1024


def read_front_matter(text: str) -> tuple[str, Metadata]:
    """Its source, which is empty if there is none, and what it says."""
    front = _FRONT_MATTER.match(text, 0, _MAX_LENGTH)
    fields = front and (_yaml(front["yaml"]) if front["yaml"] else _toml(front["toml"]))
    if front and isinstance(fields, dict):
        return front[0], _metadata({str(key).lower(): value for key, value in fields.items()})
    # What does not parse is either careless YAML, or prose between two rules.
    if front and front["yaml"] and all(map(_YAML_LINE.match, front["yaml"].split("\n"))):
        return front[0], Metadata()
    return "", Metadata()


def _yaml(source: str) -> Any:
    import yaml

    with suppress(yaml.YAMLError, RecursionError):
        # This loader makes nothing but strings, lists and dictionaries.
        return yaml.load(source, yaml.BaseLoader)
    return None


def _toml(source: str) -> Any:
    import tomllib

    with suppress(ValueError, RecursionError):
        return tomllib.loads(source)
    return None


def _metadata(fields: dict[str, Any]) -> Metadata:
    def first(*names: str) -> str | None:
        values = (fields.get(name) for name in names)
        return next((str(v) for v in values if v and not isinstance(v, dict | list)), None)

    language = first("language", "lang")
    authors = as_list(fields.get("author") or fields.get("authors"))
    names = [author.get("name") if isinstance(author, dict) else author for author in authors]
    return Metadata(
        title=first("title"),
        description=first("description", "summary"),
        author=", ".join(name for name in names if isinstance(name, str)) or None,
        published_date=machine_date(first("published_date", "date", "pubdate") or "", language),
        language=language,
    )
