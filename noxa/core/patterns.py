"""Regular expressions that cost nothing until they are used."""

from __future__ import annotations

import re
from typing import Any, AnyStr, cast


class _LazyPattern:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        # Stored on the instance, so that only the first use comes here.
        value = vars(self)[name] = getattr(re.compile(self._source, self._flags), name)
        return value


def lazy_pattern(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Like `re.compile`, for a pattern that many runs never need: compiling slows each start."""
    return cast("re.Pattern[AnyStr]", _LazyPattern(source, flags))
