"""The usual way in Python: Scrapy, its LinkExtractor, and trafilatura. Prints one line per page."""

import json
import sys

import scrapy
import trafilatura
from scrapy.crawler import CrawlerProcess
from scrapy.linkextractors import LinkExtractor


class Site(scrapy.Spider):
    name = "site"
    links = LinkExtractor(allow_domains=[sys.argv[1].split("/")[2]])

    async def start(self):
        yield scrapy.Request(sys.argv[1])

    def parse(self, response):
        if isinstance(response, scrapy.http.HtmlResponse):
            markdown = trafilatura.extract(response.text, response.url, output_format="markdown")
            print(json.dumps({"url": response.url, "markdown": markdown}))
            for link in self.links.extract_links(response):
                yield scrapy.Request(link.url)


process = CrawlerProcess(
    {"LOG_ENABLED": False, "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}
)
process.crawl(Site)
process.start()
