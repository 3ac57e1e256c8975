"""What a body is, by its Content-Type and by its first bytes."""

from __future__ import annotations

import re
from enum import Enum
from functools import cache


class FileType(Enum):
    """The files that are known by how they start. Each value is that start, as a pattern."""

    PDF = rb"%PDF-"
    ZIP = rb"PK\x03\x04|PK\x05\x06"
    OLD_OFFICE = rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
    RTF = rb"\{\\rtf"
    POSTSCRIPT = rb"%!PS"
    IMAGE = rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|\x00\x00\x01\x00"
    # Some images share the container of video.
    AUDIO_OR_VIDEO = rb"\x00...ftyp|RIFF....(?:WAVE|AVI )|ID3[\x02-\x04]|OggS\x00|\x1aE\xdf"
    GZIP = rb"\x1f\x8b"
    ARCHIVE = rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd"
    PROGRAM = rb"\x7fELF"


def file_type(start: bytes) -> FileType | None:
    match = _signatures().match(start)
    return FileType[match.lastgroup] if match and match.lastgroup else None


@cache
def _signatures() -> re.Pattern[bytes]:
    groups = (b"(?P<%s>%s)" % (kind.name.encode(), kind.value) for kind in FileType)
    return re.compile(b"|".join(groups), re.S)


def media_type(content_type: str | None) -> str | None:
    """The type in a Content-Type header, in lower case and without parameters."""
    value = (content_type or "").partition(";")[0].strip().lower()
    return value if value and value.isprintable() else None
