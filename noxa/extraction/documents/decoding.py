"""The bytes of a text file as text."""

from __future__ import annotations

from w3lib.encoding import html_to_unicode


def decode_text(body: bytes | str, content_type: str | None = None, url: str | None = None) -> str:
    if isinstance(body, str):
        return body.removeprefix("\ufeff")
    return html_to_unicode(content_type, body, url=url)[1]
