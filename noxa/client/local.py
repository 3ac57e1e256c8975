"""Extraction of what the caller already has, in the caller's process."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from noxa.core import limits
from noxa.core.errors import UsageError
from noxa.core.options import LlmOptions, Options
from noxa.core.page import LlmResult, Page
from noxa.core.source import Source
from noxa.core.urls import request_url, with_scheme
from noxa.extraction.extract import extract as extract_source
from noxa.inputs.options import check_options


def extract(data: str | bytes, url: str | None = None, **options: Any) -> Page:
    """The Page for HTML or a document. Nothing is fetched; `url` resolves relative links."""
    if isinstance(data, bytearray | memoryview):
        data = bytes(data)
    if not isinstance(data, str | bytes):
        raise UsageError(f"extract takes str or bytes, not {type(data).__name__}.")
    checked = check_options("extract", options)
    page = extract_page(Source(data, base_url(url)), checked)
    return with_llm_result(page, checked, notify=lambda text: None)


def base_url(typed: str | None) -> str | None:
    if typed is None:
        return None
    url = request_url(with_scheme(typed)) if isinstance(typed, str) else None
    if url is None:
        raise UsageError("The base URL must be a valid http or https URL.")
    return url


def extract_page(source: Source, options: Options) -> Page:
    if len(source.body) > options.max_size:
        return Page.without_content(source.url, "too_large", limits.too_large(options.max_size))
    return extract_source(source, options.content).page


def with_llm_result(page: Page, options: Options, notify: Callable[[str], None]) -> Page:
    if page.ok and options.llm.wanted:
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        step = _run_step(page, options.llm, notify)
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            page.llm = asyncio.run(step)
        else:
            # A notebook's own loop is running in this thread.
            with ThreadPoolExecutor(1) as thread:
                page.llm = thread.submit(asyncio.run, step).result()
    return page


async def _run_step(page: Page, options: LlmOptions, notify: Callable[[str], None]) -> LlmResult:
    from noxa.llm.steps import LlmStep, check_available

    check_available(options)
    step = LlmStep(options, notify)
    try:
        return await step.run(page)
    finally:
        await step.aclose()
