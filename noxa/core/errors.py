"""The exceptions that noxa raises. A page that fails is a Page with an outcome instead."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from noxa.core.page import Page


class NoxaError(Exception):
    """The root of every noxa exception."""


class UsageError(NoxaError, ValueError):
    """An option or argument is invalid, or contradicts another."""


class EngineError(NoxaError):
    """A run could not go on: the crawler process, the job's disk, the broker or an API failed."""


class PageError(NoxaError):
    """A diff or a brand could not be made, because its page failed."""

    def __init__(self, page: Page) -> None:
        super().__init__(f"{page.url}: {page.error}" if page.url else page.error)
        self.page = page
