"""Spiders, one for each kind of run, and their Scrapy settings."""
