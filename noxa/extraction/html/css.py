"""The CSS selectors of --include and --exclude. Light enough for option validation."""

from __future__ import annotations

from functools import lru_cache

from lxml import etree

from noxa.core.errors import UsageError


def check_selector(css: str) -> None:
    """Raise UsageError unless `css` is a selector that can be matched against a page."""
    compile_selector(css)


@lru_cache(maxsize=256)
def compile_selector(css: str) -> etree.XPath:
    from cssselect import HTMLTranslator, SelectorError

    try:
        find = etree.XPath(HTMLTranslator().css_to_xpath(css))
        # An unknown namespace prefix fails only when the expression is first used.
        find(etree.Element("html"))
    except (SelectorError, etree.XPathError, ValueError, RecursionError) as error:
        raise UsageError(f"{css!r} is not a usable CSS selector: {error}") from None
    return find
