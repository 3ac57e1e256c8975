"""noxa turns pages, whole sites and documents into clean markdown and JSON.

Each name is imported when it is first used, so `import noxa` loads nothing heavy.
"""

from noxa.core.forking import no_fork as _no_fork

__version__ = "0.2.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noxa import readability
    from noxa.addon import Addon
    from noxa.api import batch, brand, crawl, diff, map, scrape, search
    from noxa.client.client import Client
    from noxa.client.llms_txt import llms_txt
    from noxa.client.local import extract
    from noxa.client.run import Run
    from noxa.core.brand import Brand
    from noxa.core.errors import EngineError, NoxaError, PageError, UsageError
    from noxa.core.page import Chunk, MapEntry, Page
    from noxa.extraction.diff.compare import Diff
    from noxa.pipelines.items import Fetched
    from noxa.spiders.crawl import NoxaSpider

__all__ = [
    "Addon",
    "Brand",
    "Chunk",
    "Client",
    "Diff",
    "EngineError",
    "Fetched",
    "MapEntry",
    "NoxaError",
    "NoxaSpider",
    "Page",
    "PageError",
    "Run",
    "UsageError",
    "batch",
    "brand",
    "crawl",
    "diff",
    "extract",
    "llms_txt",
    "map",
    "readability",
    "scrape",
    "search",
]

_MODULES = {
    "addon": "Addon",
    "api": "batch brand crawl diff map scrape search",
    "client.client": "Client",
    "client.llms_txt": "llms_txt",
    "client.local": "extract",
    "client.run": "Run",
    "core.brand": "Brand",
    "core.errors": "EngineError NoxaError PageError UsageError",
    "core.page": "Chunk MapEntry Page",
    "extraction.diff.compare": "Diff",
    "pipelines.items": "Fetched",
    "spiders.crawl": "NoxaSpider",
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name == "readability":
        return import_module("noxa.readability")
    for module, names in _MODULES.items():
        if name in names.split():
            with _no_fork:
                globals()[name] = getattr(import_module(f"noxa.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'noxa' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
