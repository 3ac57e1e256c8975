"""Browsers write the query of a link in the encoding of its page, and the rest in UTF-8."""

from __future__ import annotations

import re
from itertools import groupby
from urllib.parse import quote_from_bytes

from noxa.core.patterns import lazy_pattern

_QUERY = lazy_pattern(
    r"((?:[\x00- ]*+(?:https?:|ftp:|(?![a-z][a-z0-9+.-]*+:)))[^?#]*+\?)([^#]*)(.*)", re.I | re.S
)
_NOT_ASCII = lazy_pattern(r"[^\x00-\x7f]+")
# The second byte of a character may be one of these, which a query holds as they are.
_UNESCAPED = b"!$%&()*+,/:;=?@[\\]^`{|}"
# Where Python's codecs lack what the Encoding Standard's encoders have.
_JAPANESE = {"\u00a5": b"\\", "\u203e": b"~"}
_ADDITIONS = {"cp932": _JAPANESE, "gbk": {"\u20ac": b"\x80"}}


def with_encoded_query(href: str, encoding: str) -> str:
    """The link with what is not ASCII in its query percent-encoded."""
    if encoding.startswith("utf") or not (parts := _QUERY.match(href)):
        return href
    return parts[1] + _NOT_ASCII.sub(lambda run: _encoded(run[0], encoding), parts[2]) + parts[3]


def _encoded(text: str, encoding: str) -> str:
    additions = _ADDITIONS.get(encoding, {})
    pieces = []
    for is_known, run in groupby(text, lambda letter: bool(letter.encode(encoding, "ignore"))):
        if is_known:
            pieces.append(quote_from_bytes("".join(run).encode(encoding), _UNESCAPED))
        else:
            pieces += [
                quote_from_bytes(additions.get(letter, b""), _UNESCAPED)
                or f"%26%23{ord(letter)}%3B"
                for letter in run
            ]
    return "".join(pieces)
