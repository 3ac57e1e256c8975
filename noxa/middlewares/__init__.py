"""Downloader middlewares, one concern each. `noxa.spiders.settings` puts them in order."""
