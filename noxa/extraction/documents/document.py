"""What each reader of a file returns."""

from __future__ import annotations

from msgspec import Struct

from noxa.extraction.nodes import Block
from noxa.extraction.source import Unextractable
from noxa.page import Metadata


class Document(Struct):
    blocks: list[Block]
    metadata: Metadata
    media_type: str
    # A sentence that names what could not be read, where the rest could.
    warning: str | None = None


def corrupt(what: str, cause: object) -> Unextractable:
    return Unextractable("failed", f"The {what} is corrupt or cut short ({str(cause)[:200]}).")
