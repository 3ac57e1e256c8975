"""What the name of a field says about whether its value is a page's content."""

from __future__ import annotations

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]?[a-z][a-z\d]*|[A-Z]+(?![a-z])")
_TECHNICAL = re.compile(
    r"i18n|translation|config|settings|analytics|experiment|compiledSource|aria-?label"
    r"|^(?:seo|meta(?!l)|og[_:A-Z]|error|css|style|alt(?:_?text)?$)"
    r"|^(?:locales?|intl|messages|dictionary|strings|labels|namespaces|toggles|query|user-?agent"
    r"|className|class|srcSet|sizes|placeholder|keywords|stack)$",
    re.I,
)
# In the singular.
_FRAME_WORDS = frozenset(
    """nav navbar navigation menu megamenu footer sidebar breadcrumb global lang banner promo
    promotion announcement popup modal cart newsletter cookie consent gdpr tracking
    related recommended recommendation similar upsell popular trending bestseller author bio
    avatar""".split()
)


@lru_cache(maxsize=4096)
def is_technical(key: str) -> bool:
    return _TECHNICAL.search(key) is not None


@lru_cache(maxsize=4096)
def frame_words(key: str) -> frozenset[str]:
    """The words in the key that name the site's frame, or other pages: `menu` in `mainMenus`."""
    return _FRAME_WORDS.intersection(singular_words(key))


def singular_words(text: str) -> list[str]:
    return [word.lower().removesuffix("s") for word in _WORD.findall(text)]
