"""A bare Scrapy script that only downloads one URL."""

import sys

import scrapy
from scrapy.crawler import CrawlerProcess


class One(scrapy.Spider):
    name = "one"
    start_urls = sys.argv[1:]

    def parse(self, response):
        print(len(response.body))


process = CrawlerProcess(
    {"LOG_ENABLED": False, "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}
)
process.crawl(One)
process.start()
