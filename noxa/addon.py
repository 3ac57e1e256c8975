"""The Scrapy add-on: `ADDONS = {"noxa.Addon": 100}`."""

from __future__ import annotations

from scrapy.settings import BaseSettings

from noxa.pipelines.adapter import PageAdapter
from noxa.spiders.settings import add_pipelines


class Addon:
    """Adds the `noxa` spider, and pipelines and a CSV exporter that touch only noxa's items."""

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        settings.add_to_list("SPIDER_MODULES", "noxa.spiders.crawl")

    def update_settings(self, settings: BaseSettings) -> None:
        PageAdapter.register()
        add_pipelines(settings)
        settings["FEED_EXPORTERS_BASE"]["csv"] = "noxa.pipelines.exporters.CsvExporter"
