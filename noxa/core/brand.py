"""What a brand analysis gives. Field names are the JSON names."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct, field

from noxa.core.page import Record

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


class Brand(Record):
    name: str | None = None
    colors: list[BrandColor] = field(default_factory=list)
    fonts: list[str] = field(default_factory=list)
    logos: list[Logo] = field(default_factory=list)
    logo_url: str | None = None
    favicon_url: str | None = None
    og_image: str | None = None
