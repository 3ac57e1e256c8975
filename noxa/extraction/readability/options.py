"""What a caller may tune."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass

from noxa.core.errors import UsageError

_VIDEO_HOSTS = """dailymotion.com youtube.com youtube-nocookie.com player.vimeo.com v.qq.com
bilibili.com live.bilibili.com archive.org upload.wikimedia.org player.twitch.tv""".split()
_VIDEO_URL = re.compile(rf"//(?:www\.)?(?:{'|'.join(map(re.escape, _VIDEO_HOSTS))})", re.I)
_MINIMUMS = {
    "max_elems_to_parse": 0,
    "nb_top_candidates": 1,
    "char_threshold": 0,
    "min_content_length": 0,
    "min_score": 0,
}


@dataclass(frozen=True, kw_only=True)
class Options:
    # Refuse a document with more elements than this. 0 is no limit.
    max_elems_to_parse: int = 0
    # How many of the best containers are compared.
    nb_top_candidates: int = 5
    # With less text than this, the search is repeated with fewer rules.
    char_threshold: int = 500
    classes_to_preserve: Collection[str] = ()
    keep_classes: bool = False
    disable_json_ld: bool = False
    # Embedded objects and frames stay if an attribute matches. None means the large video sites.
    allowed_video_regex: str | re.Pattern[str] | None = None
    # Added to the shares of link text above which a block is removed.
    link_density_modifier: float = 0
    # These two are for `is_probably_readerable`.
    min_content_length: int = 140
    min_score: float = 20

    def __post_init__(self) -> None:
        for name, minimum in _MINIMUMS.items():
            value = getattr(self, name)
            if not isinstance(value, int | float) or value < minimum:
                raise UsageError(f"{name} must be a number of at least {minimum}, not {value!r}.")
        if isinstance(self.classes_to_preserve, str):
            object.__setattr__(self, "classes_to_preserve", self.classes_to_preserve.split())
        try:
            re.compile(self.video_pattern)
        except re.error as error:
            raise UsageError(f"allowed_video_regex is not a valid pattern: {error}.") from None

    @property
    def video_pattern(self) -> re.Pattern[str]:
        return re.compile(self.allowed_video_regex or _VIDEO_URL)
