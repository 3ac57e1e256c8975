"""The Scrapy settings of noxa's spiders, in noxa's own process and in someone's project."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, Settings

from noxa.core.options import Options

_HANDLER = "noxa.download.handler.BrowserDownloadHandler"
# Ahead of a project's own pipelines, which therefore see Pages.
_PIPELINES = {"noxa.pipelines.extract.ExtractPipeline": -20, "noxa.pipelines.llm.LlmPipeline": -10}
_MIDDLEWARES = {
    "noxa.middlewares.robots.RobotsMiddleware": 100,
    "noxa.middlewares.identity.IdentityMiddleware": 510,
    "noxa.middlewares.retry.RetryMiddleware": 550,
    "noxa.middlewares.challenge.ChallengeMiddleware": 580,
    "noxa.middlewares.cookies.CookiesMiddleware": 700,
    # After a project's own, so that they judge the request as it will really leave.
    "noxa.middlewares.pacing.PacingMiddleware": 1100,
    "noxa.middlewares.proxies.ProxyMiddleware": 1200,
    "noxa.middlewares.guard.GuardMiddleware": 1300,
}
_REPLACED_MIDDLEWARES = [
    f"scrapy.downloadermiddlewares.{name}"
    for name in """robotstxt.RobotsTxtMiddleware retry.RetryMiddleware cookies.CookiesMiddleware
    redirect.RedirectMiddleware redirect.MetaRefreshMiddleware httpproxy.HttpProxyMiddleware
    httpcompression.HttpCompressionMiddleware""".split()
]
# Unless the project has chosen otherwise.
_DEFAULTS = {
    "USER_AGENT": None,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
}


def standalone_settings() -> Settings:
    """Only what noxa's own process needs: Scrapy's other components cost time on every page."""
    settings = Settings({"LOG_VERSIONS": [], "LOG_FORMATTER": "noxa.spiders.log.QuietFormatter"})
    for kind in ("EXTENSIONS", "SPIDER_MIDDLEWARES", "DOWNLOADER_MIDDLEWARES", "DOWNLOAD_HANDLERS"):
        settings[f"{kind}_BASE"].clear()
    return settings


def options_from_project(settings: BaseSettings) -> dict[str, Any]:
    """What a project's settings say about noxa's options. Scrapy itself applies its delay."""
    chosen: dict[str, tuple[str, Callable[[str], Any]]] = {
        "CONCURRENT_REQUESTS_PER_DOMAIN": ("concurrency", settings.getint),
        "DOWNLOAD_TIMEOUT": ("timeout", settings.getfloat),
        "DOWNLOAD_MAXSIZE": ("max_size", lambda name: settings.getint(name) or 2**62),
        "DOWNLOAD_VERIFY_CERTIFICATES": ("insecure", lambda name: not settings.getbool(name)),
        "ROBOTSTXT_OBEY": ("ignore_robots", lambda name: not settings.getbool(name)),
        "DEPTH_LIMIT": ("depth", lambda name: settings.getint(name) or 2**31),
        "NOXA_WORKERS": ("workers", settings.getint),
    }
    return {option: read(name) for name, (option, read) in chosen.items() if is_set(settings, name)}


def is_set(settings: BaseSettings, name: str) -> bool:
    return (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["default"]


def add_pipelines(settings: BaseSettings) -> None:
    for pipeline, order in _PIPELINES.items():
        settings["ITEM_PIPELINES"].set(pipeline, order, "addon")


def apply(settings: BaseSettings, options: Options) -> None:
    for name, value in _DEFAULTS.items():
        settings.set(name, value, "addon")
    if not is_set(settings, "DEFAULT_REQUEST_HEADERS"):
        settings["DEFAULT_REQUEST_HEADERS"].clear()
    for middleware, order in _MIDDLEWARES.items():
        settings["DOWNLOADER_MIDDLEWARES"].set(middleware, order, "addon")
    for middleware in _REPLACED_MIDDLEWARES:
        settings["DOWNLOADER_MIDDLEWARES_BASE"].pop(middleware, None)
    add_pipelines(settings)
    for scheme in ("http", "https"):
        settings["DOWNLOAD_HANDLERS"].set(scheme, _HANDLER, "spider")
    required = {
        "CONCURRENT_REQUESTS_PER_DOMAIN": options.concurrency,
        "DOWNLOAD_TIMEOUT": options.timeout,
        "DOWNLOAD_MAXSIZE": options.max_size,
        "DOWNLOAD_VERIFY_CERTIFICATES": not options.insecure,
        "NOXA_WORKERS": options.workers,
        # The frontier bounds what is in flight.
        "RESPONSE_MAX_ACTIVE_SIZE": 0,
    }
    settings.setdict(required, "cmdline")
