"""Logins in what users type, also where a slip has left no URL to parse them from."""

from __future__ import annotations

import re
from urllib.parse import quote

from noxa.core.patterns import lazy_pattern
from noxa.core.urls import request_url, shown_url

_HOST_ENDS = r"""(?::\d+)?(?![^\s/?#,;|"'>)])"""
# What follows the colon is no port, so it is a password, whatever characters it has.
_PASSWORD = lazy_pattern(
    r"""(://[^\s/:@\[,;|"]*:)(?!\d*(?:[\s/?#]|$)|\d+[,;|"'>)])"""
    rf"((?:(?!://).)*?(?=@(?:localhost|[\w-]+(?:\.[\w-]+)+){_HOST_ENDS})|(?:(?!://)[^@\n])*(?=@))"
)
_LOGIN = lazy_pattern(
    r"(?<=//)[^\s/:@\[]*:(?!\d*[\s/?#]|\d+: )[^@\n]*(?:@\S*)?(?=@)"
    r"|(?<=://)[^\s/?#]+(?=@)"
    r"""|(?<![^\s'"=,;|<(])(?!mailto:)[^\s/:@\['"=,;|<(]+:(?!//|\d+[/?#])\S+(?=@)"""
)
_PROXY_LOGIN = lazy_pattern(r"(\.[\w-]+:\d+:)[^\s:/]+:\S+")
# A login that a slip in the scheme has pushed out of its place, as in "https//name:word@host".
_MISPLACED_LOGIN = lazy_pattern(r"https://[^./?#]*/+[^/?#]*:[^/?#]*@")


def hide_logins(text: str) -> str:
    """For a message that repeats what was typed."""
    if "@" in text:
        text = _LOGIN.sub("***", text)
    return _PROXY_LOGIN.sub(r"\1***", text)


def escape_passwords(text: str) -> str:
    """So that a space, comma or slash in a password does not end its URL in the middle of it."""

    def escaped(match: re.Match[str]) -> str:
        return match[1] + quote(match[2], safe="%", errors="replace")

    return _PASSWORD.sub(escaped, text) if "@" in text else text


def safe_to_report(typed: str) -> str:
    """A named URL, for a result to repeat. One that cannot be fetched has its login hidden here."""
    if "@" not in typed and typed.count(":") < 3:
        return typed
    typed = escape_passwords(typed.encode(errors="replace").decode())
    shown = shown_url(typed)
    if request_url(shown) and not _MISPLACED_LOGIN.match(shown):
        return typed
    return typed if (hidden := hide_logins(shown)) == shown else hidden
