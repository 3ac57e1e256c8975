"""What choosing the content hands to reading it."""

from __future__ import annotations

from msgspec import Struct

from noxa.extraction.html.parsing import Element


class Selection(Struct):
    """The content is everything visible under `roots`, less what is dropped.

    A run is the inline content between two block boundaries (see `tags.BLOCK_TAGS`). It is named
    by the boundary before it: the opening of a block element, or its closing.
    """

    roots: list[Element]
    # Whole subtrees. The text after a dropped element stays.
    dropped: set[Element] = set()
    dropped_opening_runs: set[Element] = set()
    dropped_following_runs: set[Element] = set()
