"""The `noxa` spider inside someone's Scrapy project: `-a` arguments in, the log out."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from typing import Any

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from noxa.core.errors import UsageError
from noxa.core.messages import (
    Aborted,
    Event,
    Finished,
    Notice,
    Result,
    RunRequest,
    Skipped,
    SyncSummary,
    make_request,
)
from noxa.core.options import COMMAND_OPTIONS
from noxa.inputs.options import check_options
from noxa.inputs.url_lists import read_urls
from noxa.spiders.settings import options_from_project, replace_setting

logger = logging.getLogger("noxa")


def split_arguments(
    arguments: dict[str, Any], *, takes_own: bool
) -> tuple[dict[str, Any], dict[str, Any]]:
    """noxa's arguments, and those that become attributes of the spider as usual in Scrapy."""
    known = {"url", "urls_file", *COMMAND_OPTIONS["crawl"]}
    given, own = {}, {}
    for name, value in arguments.items():
        option = name.replace("-", "_")
        # Scrapyd's arguments start with an underscore.
        if option not in known and (takes_own or name.startswith("_")):
            own[name] = value
        else:
            given[option] = value
    return given, own


def run_request(
    settings: BaseSettings, given: dict[str, Any], start_urls: Iterable[str]
) -> RunRequest:
    named = given.pop("url", ())
    urls = named.split() if isinstance(named, str) else list(named)
    if path := given.pop("urls_file", None):
        urls += read_urls(path)
    if not (urls := urls or list(start_urls)):
        raise UsageError("Name the site to crawl: scrapy crawl noxa -a url=URL")
    options = check_options("crawl", given, options_from_project(settings))
    if "delay" in given:
        replace_setting(settings, "DOWNLOAD_DELAY", 0, "the argument `delay` is given")
    return make_request("crawl", urls, options)


class LogSink:
    """Pages reach a project as items, so only the rest is told here."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    def post(self, event: Event) -> None:
        match event:
            case Result(page):
                self._crawler.stats.inc_value(f"noxa/outcome/{page.outcome}")
                if page.error and page.change != "removed":
                    level = logging.DEBUG if page.outcome == "duplicate" else logging.WARNING
                    logger.log(level, "%s", page.failure_line())
            case Notice(str() as text) | Skipped(_, str() as text):
                logger.warning("%s", text)
            case Finished(reason, _, sync):
                logger.info("Finished: %s", reason)
                if sync:
                    self._count_sync(sync)
            case Aborted(reason):
                logger.error("%s", reason)

    async def send(self, event: Event) -> None:
        self.post(event)

    def _count_sync(self, sync: SyncSummary) -> None:
        for name in sync.__struct_fields__:
            self._crawler.stats.set_value(f"noxa/sync/{name}", getattr(sync, name))
