"""A body's bytes as text, in the encoding that a browser would choose."""

from __future__ import annotations

from w3lib.encoding import html_encoding, html_to_unicode, to_unicode


def decode(
    body: bytes | str,
    content_type: str | None = None,
    url: str | None = None,
    *,
    is_markup: bool = True,
) -> str:
    """Where the body is not markup, a `<meta charset>` in it is only being quoted."""
    if isinstance(body, bytes):
        if is_markup:
            return html_to_unicode(content_type, body, url=url)[1]
        body = to_unicode(body, html_encoding(content_type, body.replace(b"<", b" "), url=url))
    return body.removeprefix("\ufeff")


def decode_as_utf8(body: bytes | str, content_type: str | None, url: str | None) -> bytes:
    """Like `decode(...).encode()`, without a copy of a body that is UTF-8 already."""
    if isinstance(body, str):
        return decode(body).encode("utf-8", "replace")
    encoding, text = html_to_unicode(content_type, body, url=url)
    return body if encoding == "utf-8" and "\ufffd" not in text else text.encode()
