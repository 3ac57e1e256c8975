"""The names of llmstxt.org: `llms.txt` lists a site's pages, and `llms-full.txt` holds them."""

from __future__ import annotations

import re

LLMS_TXT = "llms.txt"

_NAME = re.compile(r"llms.*\.txt")


def llms_file_name(url_or_path: str | None) -> str | None:
    """The name of the file in lower case, if it is `llms.txt` or one of its variants."""
    path = (url_or_path or "").partition("#")[0].partition("?")[0]
    name = path.replace("\\", "/").rpartition("/")[2].lower()
    return name if _NAME.fullmatch(name) else None
