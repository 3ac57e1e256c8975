"""The Scrapy project of this repository, so that `scrapy crawl noxa` runs here too."""

BOT_NAME = "noxa"
ADDONS = {"noxa.Addon": 100}
LOG_LEVEL = "INFO"
FEED_EXPORT_ENCODING = "utf-8"
