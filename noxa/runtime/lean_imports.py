"""Load Scrapy without the parts that noxa's own process never uses: a third of its import time."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

# Twisted does without TLS if these are missing. Ours is libcurl's.
_OPTIONAL = ("twisted.internet.ssl", "twisted.internet._newtls", "twisted.protocols.tls")
# Scrapy imports names from these only to pass them on, or for features that are switched off.
_UNUSED = """parsel scrapy.http.request.form scrapy.http.request.rpc scrapy.selector
    scrapy.spiders.crawl scrapy.spiders.feed scrapy.spiders.sitemap scrapy.utils._versions
    scrapy.utils.curl""".split()
# Another release may use them, so it is loaded whole until this list is checked against it.
_CHECKED_SCRAPY = "2.20."


class _LeftOut:
    def __init__(self, *arguments: object, **options: object) -> NoReturn:
        raise NotImplementedError(f"{__name__} has left this part of Scrapy out.")


class _StandIn(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return _LeftOut


@contextmanager
def lean_imports() -> Iterator[None]:
    """Whatever imports one of those modules after the block gets the real one."""
    stand_ins: dict[str, Any] = dict.fromkeys(_OPTIONAL)
    if _scrapy_version().startswith(_CHECKED_SCRAPY):
        stand_ins |= {name: _StandIn(name) for name in _UNUSED}
    sys.modules.update(stand_ins)
    try:
        yield
    finally:
        for name in stand_ins:
            del sys.modules[name]


def _scrapy_version() -> str:
    spec = find_spec("scrapy")
    if spec and spec.origin:
        with suppress(OSError):
            return Path(spec.origin).with_name("VERSION").read_text(encoding="ascii")
    return ""
