"""robots.txt as RFC 9309 has it: fetching it, and what it says."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Hashable
from weakref import WeakValueDictionary

from protego import Protego
from w3lib.encoding import html_to_unicode

from noxa.core import limits
from noxa.core.visits import RobotsFile
from noxa.download.fetcher import Fetcher, RedirectError
from noxa.download.hop import FetchError, Hop

AGENT = "noxa"

_KEEP_SECONDS = 24 * 3600
_RETRY_SECONDS = 60
# A run that starts later than this sees the site's current rules.
_SHARE_SECONDS = 300
_MAX_SHARED_FILES = 1000
# Both take the misspellings that Protego takes.
_ANY_DISALLOW = re.compile(r"^[^\S\n]*+di\w++[^\S\n]*+:?+[^\S\n]*+[^\s#]", re.I | re.M)
_AGENT_LINE = re.compile(
    r"^[^\S\n]*+user[^\S\n]*+-?agent(?![^\s:])[^\S\n]*:?[^\S\n]*(\*(?![^\s#])|[\w-]*).*",
    re.I | re.M,
)
# A project's agent may be a whole header: "Mozilla/5.0 (compatible; shopbot/1.0)".
_PRODUCT_TOKEN = re.compile(r"(?:^|compatible; *|[ (;](?=[\w-]+/\d))([\w-]+)")


class Rules:
    """What one origin's robots.txt says, or why it could not be read."""

    def __init__(self, file: RobotsFile, agent: str) -> None:
        self.file = file
        self._parsed = Protego.parse(_rename_groups(file.text, agent))
        self._forbids_something = bool(_ANY_DISALLOW.search(file.text))

    @property
    def sitemaps(self) -> list[str]:
        return list(self._parsed.sitemaps)

    @property
    def crawl_delay(self) -> float:
        return self._parsed.crawl_delay(AGENT) or 0

    def allows(self, url: str) -> bool:
        return not self._forbids_something or self._parsed.can_fetch(url, AGENT)


def _rename_groups(text: str, agent: str) -> str:
    """Each group with the agent's product token is named AGENT, so that Protego merges them.

    By itself, it would miss "noxa/0.2" and obey "no".
    """
    tokens = set(_PRODUCT_TOKEN.findall(agent.strip().lower())) - {"mozilla"}
    names = dict.fromkeys(tokens, AGENT) | {"*": "*"}
    return _AGENT_LINE.sub(lambda line: f"User-agent: {names.get(line[1].lower(), 'other')}", text)


class RobotsCache:
    """The files that the runs of one process have read lately. Failures are not shared."""

    def __init__(self) -> None:
        self._files: dict[Hashable, tuple[float, RobotsFile]] = {}
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    def lock(self, key: Hashable) -> asyncio.Lock:
        """Held while the file is fetched, so that it is fetched once."""
        return self._locks.setdefault(key, asyncio.Lock())

    def get(self, key: Hashable) -> RobotsFile | None:
        expires, file = self._files.get(key, (0, None))
        return file if expires > time.monotonic() else None

    def put(self, key: Hashable, file: RobotsFile) -> None:
        if file.error is None:
            self._files.pop(key, None)
            self._files[key] = time.monotonic() + _SHARE_SECONDS, file
        if len(self._files) > _MAX_SHARED_FILES:
            del self._files[next(iter(self._files))]


async def fetch_robots(fetcher: Fetcher, origin: str, may_be_private: bool) -> RobotsFile:
    try:
        with fetcher.lease() as lease:
            hop = Hop(may_be_private, max_size=limits.MAX_BODY_BYTES, lease=lease)
            reply = await fetcher.fetch(f"{origin}robots.txt", hop)
    except RedirectError:
        return RobotsFile(time.time() + _KEEP_SECONDS)
    except FetchError as error:
        return _after_failure(origin, error)
    status = reply.response.status
    if status >= 500:
        return _unreachable(origin, f"The server answered {status}.")
    text = _text_of(reply.response.body) if status < 300 else ""
    return RobotsFile(time.time() + _KEEP_SECONDS, text, reply.hop.is_private)


def _text_of(body: bytes) -> str:
    _, text = html_to_unicode("text/plain; charset=utf-8", body[: limits.MAX_ROBOTS_BYTES])
    lines = text.splitlines()
    # Half of a rule would forbid more than the whole.
    return "\n".join(lines[:-1] if len(body) > limits.MAX_ROBOTS_BYTES else lines)


def _after_failure(origin: str, error: FetchError) -> RobotsFile:
    if error.outcome == "blocked" and (error.http_status or 0) < 500:
        return RobotsFile(time.time() + _KEEP_SECONDS)
    if error.kind in ("transient", "timeout") or error.http_status:
        return _unreachable(origin, str(error))
    # The host itself cannot be had, which is the cause that the user needs to hear.
    return RobotsFile(time.time() + _RETRY_SECONDS, error=str(error), outcome=error.outcome)


def _unreachable(origin: str, cause: str) -> RobotsFile:
    reason = (
        f"{origin}robots.txt is unreachable, which disallows the whole site; "
        f"--ignore-robots overrides. {cause}"
    )
    return RobotsFile(time.time() + _RETRY_SECONDS, error=reason)
