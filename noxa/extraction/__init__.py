"""Bytes or text in, data out. Nothing in this package touches the network or imports Scrapy."""
