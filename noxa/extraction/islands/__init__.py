"""Content that a page keeps as data in its scripts, read without running them."""

from noxa.extraction.islands.read import read_islands

__all__ = ["read_islands"]
