"""Summaries and structured data from a page, by a language model."""
