"""--file and --stdin: pages that are read in this process, with no crawler."""

from __future__ import annotations

import os
import re
import signal
import sys
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn

from noxa.core import limits
from noxa.core.errors import UsageError
from noxa.core.options import Options
from noxa.core.page import Page
from noxa.core.source import Source
from noxa.terminal.console import notice

_STDIN = "-"
# Each file has an LLM step of its own, and all would name the same provider.
_notice_once = cache(notice)


class _OutOfTime(BaseException):
    """Not an Exception, so that no parser takes it for a fault in the file."""


@dataclass(slots=True)
class LocalInput:
    paths: list[str]
    base_url: str | None

    @classmethod
    def take_from(cls, flags: dict[str, Any], urls: list[str]) -> LocalInput | None:
        """Removes the input flags from `flags`. None if the input is to be fetched."""
        paths, stdin = list(flags.pop("file", ())), flags.pop("stdin", False)
        base_url = flags.pop("base_url", None)
        if not paths and not stdin:
            if base_url:
                raise UsageError("`base_url` goes with `file` or `stdin`.")
            return None
        if any(map(is_web_address, paths)):
            raise UsageError("`file` takes a local file. Give a URL without it.")
        if paths and all(map(os.path.isfile, urls)):
            # The shell has expanded --file *.html.
            paths, urls = paths + urls, []
        if sum(map(bool, (paths, stdin, urls, flags.get("urls_file")))) > 1:
            raise UsageError("Give only one of URLs, `file` and `stdin`.")
        from noxa.client.local import base_url as checked_base_url

        return cls(paths or [_STDIN], checked_base_url(base_url))

    def source(self, path: str, max_size: int) -> Source:
        """Reads one byte past the limit at most. Raises OSError."""
        if path == _STDIN:
            return Source(sys.stdin.buffer.read(max_size + 1), self.base_url)
        with open(path, "rb") as file:
            name = path.encode(errors="replace").decode()
            return Source(file.read(max_size + 1), self.base_url, file_name=name)

    def page(self, path: str, options: Options) -> Page:
        from noxa.client.local import extract_page, with_llm_result

        try:
            source = self.source(path, options.max_size)
        except OSError as error:
            return Page.without_content(self.base_url, "failed", unreadable(error))
        signal.signal(signal.SIGALRM, _run_out_of_time)
        signal.setitimer(signal.ITIMER_REAL, limits.MAX_EXTRACTION_SECONDS)
        try:
            page = extract_page(source, options)
        except _OutOfTime:
            reason = limits.too_slow(limits.MAX_EXTRACTION_SECONDS)
            return Page.without_content(self.base_url, "failed", reason)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        return with_llm_result(page, options, _notice_once)


def is_web_address(typed: str) -> bool:
    return typed.lower().startswith(("http://", "https://"))


def is_path(typed: str) -> bool:
    """Whether what was typed as a URL names a file. "/tmp/a" would be fetched from host "tmp"."""
    return bool(re.match(r"(~|\.\.?)?/(?!/)", typed)) or ("." in typed and os.path.isfile(typed))


def display_name(path: str) -> str:
    return "stdin" if path == _STDIN else path.encode(errors="replace").decode()


def unreadable(error: OSError) -> str:
    return f"Cannot read the file: {error.strerror}."


def _run_out_of_time(*_: object) -> NoReturn:
    raise _OutOfTime
