"""The work that is done in worker processes. Each task imports its code only where it runs."""

from __future__ import annotations

from typing import Any, Generic, TypeVar

from msgspec import Struct

from noxa.core import limits
from noxa.core.brand import Brand
from noxa.core.options import ContentOptions
from noxa.core.page import Outcome
from noxa.core.source import Extraction, SitemapFile, Source

T = TypeVar("T")


class ExtractPage(Struct, tag=True):
    source: Source
    options: ContentOptions
    # For a crawl: with links, hints and digests.
    with_links: bool = False
    with_logout_links: bool = False

    def run(self) -> Extraction:
        from noxa.extraction.extract import extract
        from noxa.extraction.fingerprint import content_digests

        extraction = extract(
            self.source,
            self.options,
            with_links=self.with_links,
            with_logout_links=self.with_logout_links,
        )
        if self.with_links and extraction.page.ok:
            extraction.digests = content_digests(extraction.page, extraction.links)
        return extraction


class FindLinks(Struct, tag=True):
    source: Source
    with_logout_links: bool = False

    def run(self) -> Extraction:
        from noxa.extraction.survey import survey

        return survey(self.source, with_logout_links=self.with_logout_links)


class ReadSitemap(Struct, tag=True):
    source: Source
    max_size: int

    def run(self) -> SitemapFile:
        from noxa.extraction.sitemap import read_sitemap

        return read_sitemap(self.source, self.max_size)


class FindBrandResources(Struct, tag=True):
    source: Source
    resources: list[Source]

    def run(self) -> list[str]:
        from noxa.extraction.brand.analyse import wanted_resources

        return wanted_resources(self.source, self.resources)


class AnalyseBrand(Struct, tag=True):
    source: Source
    resources: list[Source]

    def run(self) -> Brand:
        from noxa.extraction.brand.analyse import analyse

        return analyse(self.source, self.resources)


Task = ExtractPage | FindLinks | ReadSitemap | FindBrandResources | AnalyseBrand


class Call(Struct):
    task: Task
    seconds: float


class Reply(Struct, Generic[T]):
    value: T | None
    error: str | None = None
    outcome: Outcome = "failed"

    @staticmethod
    def of_fault(error: Exception) -> Reply[Any]:
        if isinstance(error, MemoryError):
            return Reply(None, limits.out_of_memory(), "too_large")
        cause = f"{type(error).__name__}: {error}".encode(errors="replace").decode()
        return Reply(None, f"Extraction failed with an internal error ({cause}); please report it.")


def warm_up() -> None:
    """Load the extractor while the crawler is still starting or downloading."""
    ExtractPage(Source(b"<html><p>" + b"word " * 50, "http://localhost/"), ContentOptions()).run()
