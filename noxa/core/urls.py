"""URLs as a crawler sees them: as typed, as requested, and as compared."""

from __future__ import annotations

import re
from urllib.parse import unquote

from ada_url import normalize_url

WEB_SCHEMES = ("http://", "https://")

_SCHEME = re.compile(
    r"[a-z][a-z0-9+.-]*://|(about|data|file|javascript|mailto|tel):(?!\d+\b)", re.I
)
_MISCOUNTED_SLASHES = re.compile(r"\A(https?):(?!\d+(?:/|\Z))[/\\]*", re.I)
# The second form is a password with an unescaped "/", "?" or "#", which no port could be.
_USER_INFO = re.compile(r"([a-z][a-z0-9+.-]*://)([^/?#]*|[^/?#:\[]*:(?!\d*[/?#])[^@]*)@", re.I)
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_TRACKING_PARAMETERS = frozenset(
    """_ga _gl _hsenc _hsmi dclid fbclid gad_source gbraid gclid gclsrc igshid li_fat_id mc_cid
    mc_eid mkt_tok msclkid srsltid ttclid twclid vero_id wbraid yclid""".split()
)
_TRACKING_PREFIXES = ("utm_", "pk_campaign", "mtm_")


def has_scheme(typed: str) -> bool:
    return _SCHEME.match(typed) is not None


def with_scheme(typed: str) -> str:
    """A bare domain means https. As in a browser, the number of slashes does not matter."""
    typed = _MISCOUNTED_SLASHES.sub(r"\1://", typed.strip())
    return typed if has_scheme(typed) else "https://" + typed.removeprefix("//")


def split_user_info(url: str) -> tuple[str, str | None]:
    """The URL without its `user:password@`, and that part decoded."""
    match = _USER_INFO.match(url) if "@" in url else None
    return (match[1] + url[match.end() :], unquote(match[2])) if match else (url, None)


def shown_url(typed: str) -> str:
    """A URL that the user named, as results give it: with its scheme, and without its login."""
    return split_user_info(with_scheme(typed))[0]


def request_url(url: str) -> str | None:
    """What a browser would request for `url`, or None unless it is a valid http(s) URL."""
    try:
        normal = normalize_url(url.partition("#")[0])
    except ValueError:
        return None
    return split_user_info(normal)[0] if normal.startswith(WEB_SCHEMES) else None


def origin_of(url: str) -> str:
    """Scheme, host and port of a request URL, with the slash, so that it is a safe prefix."""
    return url[: url.find("/", 8) + 1]


def host_of(url: str) -> str:
    """Host and port of a request URL: the unit of politeness."""
    return url.split("/", 3)[2]


def with_https_upgrade(origin: str) -> set[str]:
    return {origin, origin.replace("http://", "https://", 1)}


def duplicate_key(url: str) -> str:
    """What two request URLs for one page have in common. It is compared, never requested."""
    if "%" in url:
        url = _ESCAPE.sub(_normal_escape, url)
    if "?" not in url:
        return url
    path, _, query = url.partition("?")
    # The sort is stable, since the order of a repeated name's values may matter.
    parameters = sorted(filter(_identifies_page, query.split("&")), key=_parameter_name)
    return f"{path}?{'&'.join(parameters)}" if parameters else path


def is_same_page(url: str, other: str) -> bool:
    return url == other or duplicate_key(url) == duplicate_key(other)


def _normal_escape(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    return character if _UNRESERVED.match(character) else match[0].upper()


def _parameter_name(parameter: str) -> str:
    return parameter.partition("=")[0]


def _identifies_page(parameter: str) -> bool:
    name = _parameter_name(parameter).lower()
    return bool(parameter) and not (
        name in _TRACKING_PARAMETERS or name.startswith(_TRACKING_PREFIXES)
    )
