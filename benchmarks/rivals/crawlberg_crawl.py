"""crawlberg at full speed on loopback. Prints one line per page."""

import asyncio
import json
import sys

from crawlberg import BrowserConfig, CrawlConfig, SsrfPolicy, crawl, create_engine

config = CrawlConfig(
    max_depth=99,
    max_pages=100_000,
    rate_limit_ms=0,
    stay_on_domain=True,
    soft_http_errors=True,
    ssrf=SsrfPolicy(deny_private=False),
    ssrf_deny_private_explicit=False,
    browser=BrowserConfig(mode="never"),
)
for page in asyncio.run(crawl(create_engine(config), sys.argv[1])).pages:
    print(json.dumps({"url": page.url, "markdown": page.markdown and page.markdown.content}))
