"""The Scrapy settings of noxa's spiders, in noxa's own process and in someone's project."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

from scrapy.settings import BaseSettings, Settings

from noxa.core import limits
from noxa.core.options import ANY_DEPTH, Options
from noxa.download.settings import is_set
from noxa.inputs.options import checked_value

logger = logging.getLogger("noxa")

_HANDLER = "noxa.download.handler.CurlDownloadHandler"
# Ahead of a project's own pipelines, which therefore see Pages.
_PIPELINES = {"noxa.pipelines.extract.ExtractPipeline": -20, "noxa.pipelines.llm.LlmPipeline": -10}
_SCRAPY = "scrapy.downloadermiddlewares"
# Each with its place, and the middleware of Scrapy's that it replaces.
_MIDDLEWARES = {
    "robots.RobotsMiddleware": (100, "robotstxt.RobotsTxtMiddleware"),
    "identity.IdentityMiddleware": (510, None),
    "retry.RetryMiddleware": (550, "retry.RetryMiddleware"),
    "challenge.ChallengeMiddleware": (580, None),
    "cookies.CookiesMiddleware": (700, "cookies.CookiesMiddleware"),
    # After a project's own, so that they judge the request as it will really leave.
    "pacing.PacingMiddleware": (1100, None),
    "proxies.ProxyMiddleware": (1200, None),
    "guard.GuardMiddleware": (1300, None),
}
# libcurl does their work. A project's own handler needs them.
_HANDLER_MIDDLEWARES = {
    f"{_SCRAPY}.httpcompression.HttpCompressionMiddleware": 590,
    f"{_SCRAPY}.httpproxy.HttpProxyMiddleware": 1250,
}
# Unless the project has chosen otherwise.
_DEFAULTS = {
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
    "REDIRECT_MAX_TIMES": limits.MAX_REDIRECTS,
}
# Settings that a project may have set in vain, by the reason.
_UNUSED = {
    "noxa's frontier orders the requests": """SCHEDULER SCHEDULER_PRIORITY_QUEUE
    SCHEDULER_MEMORY_QUEUE SCHEDULER_DISK_QUEUE DUPEFILTER_CLASS DEPTH_PRIORITY
    RETRY_PRIORITY_ADJUST REDIRECT_PRIORITY_ADJUST""",
    "the argument `job` resumes a crawl": "JOBDIR",
    "every page is an item, whatever its status": "HTTPERROR_ALLOWED_CODES HTTPERROR_ALLOW_ALL",
    "noxa has its own rules for that": """ROBOTSTXT_PARSER COOKIES_DEBUG REDIRECT_HTTP_CODES
    METAREFRESH_MAXDELAY METAREFRESH_SCRIPTING METAREFRESH_IGNORE_TAGS""",
}
_UNUSED_BY_CURL = """COMPRESSION_ENABLED DOWNLOAD_FAIL_ON_DATALOSS DOWNLOAD_WARNSIZE
    DOWNLOAD_BIND_ADDRESS DOWNLOADER_CLIENT_TLS_CIPHERS DOWNLOADER_CLIENT_TLS_METHOD
    DOWNLOAD_TLS_MIN_VERSION DOWNLOAD_TLS_MAX_VERSION DOWNLOADER_CLIENTCONTEXTFACTORY DNS_RESOLVER
    DNS_TIMEOUT HTTPPROXY_ENABLED HTTPPROXY_AUTH_ENCODING RETRY_EXCEPTIONS"""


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
        "DEPTH_LIMIT": (
            "depth",
            lambda name: checked_value("depth", settings[name] or 0) or ANY_DEPTH,
        ),
        "NOXA_WORKERS": ("workers", settings.getint),
    }
    return {option: read(name) for name, (option, read) in chosen.items() if is_set(settings, name)}


def add_pipelines(settings: BaseSettings) -> None:
    for pipeline, order in _PIPELINES.items():
        settings["ITEM_PIPELINES"].set(pipeline, order, "addon")


def replace_setting(settings: BaseSettings, name: str, value: Any, reason: str) -> None:
    if is_set(settings, name) and str(settings[name]) != str(value):
        logger.info("The setting %s is replaced by %s: %s.", name, value, reason)
    settings.set(name, value, "cmdline")


def apply(settings: BaseSettings, options: Options) -> None:
    settings.setdict(_DEFAULTS, "addon")
    add_pipelines(settings)
    _set_middlewares(settings)
    _set_handlers(settings)
    _set_limits(settings, options)
    for reason, names in _UNUSED.items():
        _log_unused(settings, names, reason)


def _set_middlewares(settings: BaseSettings) -> None:
    chosen = settings["DOWNLOADER_MIDDLEWARES"]
    for ours, (order, theirs) in _MIDDLEWARES.items():
        replaced = f"{_SCRAPY}.{theirs}"
        settings["DOWNLOADER_MIDDLEWARES_BASE"].pop(replaced, None)
        # A project that switches Scrapy's off has its own, or wants none.
        if replaced in chosen and chosen[replaced] is None:
            continue
        chosen.set(f"noxa.middlewares.{ours}", order, "addon")
        if replaced in chosen:
            logger.info("%s in DOWNLOADER_MIDDLEWARES is replaced by noxa's own.", replaced)
            chosen.set(replaced, None, "cmdline")


def _set_handlers(settings: BaseSettings) -> None:
    handlers, middlewares = settings["DOWNLOAD_HANDLERS"], settings["DOWNLOADER_MIDDLEWARES_BASE"]
    has_own = any(handlers.get(scheme) for scheme in ("http", "https"))
    for scheme in ("http", "https"):
        if scheme not in handlers:
            handlers.set(scheme, _HANDLER, "addon")
    if has_own:
        middlewares.update(_HANDLER_MIDDLEWARES, "default")
        return
    for middleware in _HANDLER_MIDDLEWARES:
        middlewares.pop(middleware, None)
    _log_unused(settings, _UNUSED_BY_CURL, "noxa downloads with libcurl")
    # The browser's own headers take their place.
    settings.set("USER_AGENT", None, "addon")
    if not is_set(settings, "DEFAULT_REQUEST_HEADERS"):
        settings["DEFAULT_REQUEST_HEADERS"].clear()


def _set_limits(settings: BaseSettings, options: Options) -> None:
    for name, (option, value) in {
        "CONCURRENT_REQUESTS_PER_DOMAIN": ("concurrency", options.concurrency),
        "DOWNLOAD_TIMEOUT": ("timeout", options.timeout),
        "DOWNLOAD_MAXSIZE": ("max_size", options.max_size),
        "DOWNLOAD_VERIFY_CERTIFICATES": ("insecure", not options.insecure),
        "ROBOTSTXT_OBEY": ("ignore_robots", not options.ignore_robots),
        # The frontier applies it, since it may find a shorter way to a page later.
        "DEPTH_LIMIT": ("depth", 0),
        "NOXA_WORKERS": ("workers", options.workers),
    }.items():
        from_project = options_from_project(settings).get(option, getattr(options, option))
        if from_project != getattr(options, option):
            logger.info("The setting %s is replaced by the argument `%s`.", name, option)
        settings.set(name, value, "cmdline")
    replace_setting(settings, "RESPONSE_MAX_ACTIVE_SIZE", 0, "noxa bounds its memory itself")


def _log_unused(settings: BaseSettings, names: str, reason: str) -> None:
    for name in names.split():
        if is_set(settings, name):
            logger.info("The setting %s does not apply to the crawl's pages: %s.", name, reason)
