"""The `noxa` spider inside someone's Scrapy project: `-a` arguments in, the log out."""

from __future__ import annotations

import logging
from typing import Any

from scrapy.crawler import Crawler

from noxa.core.errors import UsageError
from noxa.core.messages import (
    Aborted,
    Event,
    Finished,
    Notice,
    Result,
    RunRequest,
    Skipped,
    make_request,
)
from noxa.core.options import Options
from noxa.inputs.options import check_options
from noxa.inputs.url_lists import read_urls
from noxa.spiders.settings import options_from_project

logger = logging.getLogger("noxa")


def spider_arguments(crawler: Crawler, given: dict[str, Any]) -> dict[str, Any]:
    """A bad argument is raised once the spider runs, where Scrapy logs it without a traceback."""
    try:
        return {"order": _order(crawler, given), "sink": _LogSink(crawler)}
    except UsageError as error:
        return {
            "order": RunRequest("crawl", [], Options()),
            "sink": _LogSink(crawler),
            "refusal": error,
        }


def _order(crawler: Crawler, given: dict[str, Any]) -> RunRequest:
    # Scrapyd adds arguments of its own, which start with an underscore.
    given = {name.replace("-", "_"): v for name, v in given.items() if not name.startswith("_")}
    named = given.pop("url", ())
    urls = named.split() if isinstance(named, str) else list(named)
    if path := given.pop("urls_file", None):
        urls += read_urls(path)
    if not urls:
        raise UsageError("Name the site to crawl: scrapy crawl noxa -a url=URL")
    options = check_options("crawl", given, options_from_project(crawler.settings))
    if "delay" in given:
        crawler.settings.set("DOWNLOAD_DELAY", 0, "cmdline")
    return make_request("crawl", urls, options)


class _LogSink:
    """Pages reach a project as items, so only the rest is told here."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    def post(self, event: Event) -> None:
        match event:
            case Result(page):
                self._crawler.stats.inc_value(f"noxa/outcome/{page.outcome}")
                if not page.ok and not page.change:
                    logger.warning("%s", page.failure_line())
            case Notice(str() as text) | Skipped(_, str() as text):
                logger.warning("%s", text)
            case Finished(reason):
                logger.info("Finished: %s", reason)
            case Aborted(reason):
                logger.error("%s", reason)

    async def send(self, event: Event) -> None:
        self.post(event)
