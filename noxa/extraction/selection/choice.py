"""What was chosen of a page, and by which method."""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING

from msgspec import Struct

from noxa.extraction.html.region import Selection

if TYPE_CHECKING:
    from noxa.extraction.selection.draft import Draft


class Method(Enum):
    MODEL = auto()
    SMALL_PAGE = auto()
    LARGE_PAGE = auto()
    WHOLE_PAGE = auto()


class Choice(Struct):
    selection: Selection
    method: Method
    # The model's scores and the rules' changes, if the model ran.
    draft: Draft | None = None
