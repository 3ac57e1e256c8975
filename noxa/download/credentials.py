"""The user's headers, cookies and logins, and the origins that may be sent them."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable

from noxa.core.errors import UsageError
from noxa.core.options import Options
from noxa.core.urls import origin_of, request_url, split_user_info, with_https_upgrade, with_scheme
from noxa.download.hop import Hop


class Credentials:
    """In a batch a login belongs to its URL. In any other run it belongs to that URL's origin."""

    def __init__(self, named_urls: Iterable[str], options: Options, *, is_batch: bool) -> None:
        headers = {name.title(): value for name, value in options.headers.items()}
        cookies = [f"{name}={value}" for name, value in options.cookies.items()]
        if cookies:
            headers["Cookie"] = "; ".join(filter(None, [headers.get("Cookie"), *cookies]))
        self._headers = headers
        self._named: set[str] = set()
        self._logins: dict[str, str] = {}
        self._distinct_logins: set[str] = set()
        for typed in named_urls:
            if headers or "@" in typed:
                self._add(typed, is_batch=is_batch)

    def __bool__(self) -> bool:
        return bool(self._headers or self._distinct_logins)

    def headers_for(self, url: str, hop: Hop) -> dict[str, str]:
        if not self or hop.is_service or origin_of(url) not in self._named:
            return {}
        if (login := self._login_for(url, hop)) is None:
            return self._headers
        return {"Authorization": f"Basic {b64encode(login.encode()).decode()}"} | self._headers

    def session_for(self, url: str, hop: Hop) -> str | None:
        """Requests with the same session share the cookies that sites set."""
        if hop.typed_url and self._distinct_logins:
            return _origins_and_login(hop.typed_url)[1]
        return self._logins.get(origin_of(url)) if len(self._distinct_logins) > 1 else None

    def origin_to_name(self, redirects: list[str], hop: Hop) -> str | None:
        """The first origin that went without the start's credentials, if the last did too."""
        if not self.headers_for(redirects[0], hop) or self.headers_for(redirects[-1], hop):
            return None
        return next(origin_of(url) for url in redirects if not self.headers_for(url, hop))

    def _login_for(self, url: str, hop: Hop) -> str | None:
        if hop.typed_url is None:
            return self._logins.get(origin_of(url))
        origins, login = _origins_and_login(hop.typed_url)
        return login if origin_of(url) in origins else None

    def _add(self, typed: str, *, is_batch: bool) -> None:
        origins, login = _origins_and_login(typed)
        self._named |= origins
        if login is None:
            return
        self._distinct_logins.add(login)
        for origin in () if is_batch else sorted(origins):
            if self._logins.setdefault(origin, login) != login:
                raise UsageError(
                    f"The start URLs hold two logins for {origin}, and a crawl gives each URL "
                    "once. Run one crawl for each login."
                )


def _origins_and_login(typed: str) -> tuple[set[str], str | None]:
    bare, login = split_user_info(with_scheme(typed))
    url = request_url(bare)
    origins = with_https_upgrade(origin_of(url)) if url else set()
    return origins, (login if ":" in login else f"{login}:") if login else None
