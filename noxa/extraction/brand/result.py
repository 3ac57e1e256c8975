"""What a brand analysis gives. Field names are the JSON names."""

from __future__ import annotations

from typing import Any, Literal

import msgspec
from msgspec import Struct

Usage = Literal["primary", "secondary", "accent", "background", "text"]
LogoKind = Literal["logo", "svg", "apple-touch-icon", "manifest-icon", "favicon"]


class BrandColor(Struct):
    hex: str
    usage: Usage
    # How many of the page's elements and declarations carry the colour.
    count: int


class Logo(Struct):
    url: str
    kind: LogoKind


class Brand(Struct):
    name: str | None = None
    colors: list[BrandColor] = []
    fonts: list[str] = []
    logos: list[Logo] = []
    logo_url: str | None = None
    favicon_url: str | None = None
    og_image: str | None = None

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields
