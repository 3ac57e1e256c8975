"""Downloading: the impersonating handler, and what each request carries."""
