"""The crawl loop, and the steps that spiders share: visiting a URL and reading sitemaps."""
