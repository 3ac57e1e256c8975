"""The bytes of a text file as text."""

from __future__ import annotations

from w3lib.encoding import html_encoding, to_unicode

from noxa.core.patterns import lazy_pattern

_COLOUR_CODE = lazy_pattern(r"\x1b\[[\d;]{0,40}[mK]")


def decode_text(body: bytes | str, content_type: str | None = None, url: str | None = None) -> str:
    if isinstance(body, bytes):
        # In a file that is not HTML, a <meta charset> is only being quoted.
        body = to_unicode(body, html_encoding(content_type, body.replace(b"<", b" "), url=url))
    # Output that was saved from a terminal may still hold its colours.
    return _COLOUR_CODE.sub("", body.removeprefix("\ufeff"))
