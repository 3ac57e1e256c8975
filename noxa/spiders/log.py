"""Logging in noxa's own process."""

from __future__ import annotations

from typing import Any

from scrapy.logformatter import LogFormatter


class QuietFormatter(LogFormatter):
    """Keeps whole Pages out of the debug log."""

    def scraped(self, *arguments: Any) -> None:  # type: ignore[override]
        return None
