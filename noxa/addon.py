"""The Scrapy add-on: `ADDONS = {"noxa.Addon": 100}`."""

from __future__ import annotations

from scrapy.settings import BaseSettings

from noxa.pipelines.items import PageAdapter

# Ahead of a project's own pipelines, which therefore see Pages.
PIPELINES = {"noxa.pipelines.extract.ExtractPipeline": -20, "noxa.pipelines.llm.LlmPipeline": -10}


class Addon:
    """Adds the `noxa` spider, and pipelines that touch nothing but `noxa.Fetched` items."""

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        settings.add_to_list("SPIDER_MODULES", "noxa.spiders.crawl")

    def update_settings(self, settings: BaseSettings) -> None:
        PageAdapter.register()
        for pipeline, order in PIPELINES.items():
            settings["ITEM_PIPELINES"].set(pipeline, order, "addon")
