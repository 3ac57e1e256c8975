"""The item that goes into the extraction pipeline, where it becomes a Page."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

from scrapy.http import Response

from noxa.core import limits
from noxa.core.options import Options
from noxa.core.page import Page
from noxa.core.source import Source
from noxa.core.urls import split_user_info
from noxa.download.headers import header, media_type, retry_after
from noxa.inputs.options import check_options


@dataclass(slots=True)
class Fetched:
    """A downloaded body that waits to be extracted."""

    url: str
    http_status: int
    source: Source = field(repr=False)
    options: Options = field(repr=False)
    # The failed Page, if the status already rules out any content.
    refusal: Page | None = field(default=None, repr=False)

    @classmethod
    def from_response(cls, response: Response, **options: Any) -> Fetched:
        """Yield this from any spider to get a Page. `options` are those of `noxa.extract`."""
        history = response.request.meta.get("redirect_urls") if response.request else None
        requested = split_user_info(history[0] if history else response.url)[0]
        return cls.of(requested, response, _checked(options))

    @classmethod
    def of(cls, url: str, response: Response, options: Options) -> Fetched:
        content_type = header(response.headers, b"Content-Type")
        source = Source(response.body, split_user_info(response.url)[0], content_type)
        fetched = cls(url, response.status, source, options)
        if not 200 <= response.status < 300:
            fetched.refusal = Page.without_content(source.url, "http_error", status_error(response))
            fetched.refusal.content_type = media_type(response.headers)
        elif len(response.body) > options.max_size:
            reason = limits.too_large(options.max_size)
            fetched.refusal = Page.without_content(source.url, "too_large", reason)
        return fetched


def status_error(response: Response) -> str:
    status = response.status
    try:
        reason = f"The server answered {status} {HTTPStatus(status).phrase}"
    except ValueError:
        reason = f"The server answered {status}"
    if (wait := retry_after(response.headers) or 0) > limits.MAX_WAIT_SECONDS:
        return (
            f"{reason} and asks for {wait:.0f} s; noxa waits {limits.MAX_WAIT_SECONDS:g} at most."
        )
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return f"{reason}; lower --concurrency or add a --delay."
    if status == HTTPStatus.UNAUTHORIZED:
        return f"{reason}; give credentials with --header or --cookie."
    return f"{reason}."


_checked_options: dict[str, Options] = {}


def _checked(options: dict[str, Any]) -> Options:
    """A spider passes the same options with every response, so they are checked once."""
    key = json.dumps(options, default=repr)
    if key not in _checked_options:
        if len(_checked_options) > 100:
            _checked_options.clear()
        _checked_options[key] = check_options("extract", options)
    return _checked_options[key]
