"""Choosing which text of a page is its content."""
