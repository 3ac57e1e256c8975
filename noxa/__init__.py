"""noxa turns pages, whole sites and documents into clean markdown and JSON.

Each name is imported when it is first used, so `import noxa` loads nothing heavy.
"""

__version__ = "0.2.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noxa import readability
    from noxa.addon import Addon
    from noxa.api import batch, brand, crawl, diff, map, scrape, search
    from noxa.client import Client
    from noxa.errors import EngineError, NoxaError, PageError, UsageError
    from noxa.extraction.brand.result import Brand
    from noxa.extraction.diff import Diff
    from noxa.local import extract
    from noxa.page import Chunk, MapEntry, Page
    from noxa.pipelines.items import Fetched
    from noxa.run import Run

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
    "Page",
    "PageError",
    "Run",
    "UsageError",
    "batch",
    "brand",
    "crawl",
    "diff",
    "extract",
    "map",
    "readability",
    "scrape",
    "search",
]

_MODULES = {
    "addon": "Addon",
    "api": "batch brand crawl diff map scrape search",
    "client": "Client",
    "errors": "EngineError NoxaError PageError UsageError",
    "extraction.brand.result": "Brand",
    "extraction.diff": "Diff",
    "local": "extract",
    "page": "Chunk MapEntry Page",
    "pipelines.items": "Fetched",
    "run": "Run",
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name == "readability":
        return import_module("noxa.readability")
    for module, names in _MODULES.items():
        if name in names.split():
            globals()[name] = getattr(import_module(f"noxa.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'noxa' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
