"""Tell images, archives and other assets from pages and documents."""

from __future__ import annotations

from noxa.core.media import FileType, file_type

_EXTENSIONS = frozenset(
    """apng avif bmp eps gif heic ico jpeg jpg png psd svg svgz tif tiff webp
    3gp aac avi flac flv m4a m4v mid mkv mov mp3 mp4 mpeg mpg oga ogg ogv opus wav webm wma wmv
    7z bz2 gz jar lz rar tar tbz2 tgz war whl xz zip zst
    apk appimage bin deb dll dmg exe img iso msi pkg rpm swf torrent wasm
    eot otf ttf woff woff2 atom rss webmanifest css js mjs""".split()
)
# Pages are named after these libraries more often than their scripts are linked.
_LIBRARIES = frozenset("angular chart d3 ember express nest next node nuxt react three vue".split())
_MEDIA_TYPES = ("image/", "video/", "audio/", "font/", "text/css")
_APPLICATION_TYPES = frozenset(
    f"application/{name}"
    for name in """gzip java-archive vnd.rar wasm x-7z-compressed x-apple-diskimage x-bzip2 x-gzip
    x-iso9660-image x-msdownload x-rar-compressed x-tar x-xz zstd""".split()
)
_FILE_TYPES = frozenset(
    {FileType.IMAGE, FileType.AUDIO_OR_VIDEO, FileType.GZIP, FileType.ARCHIVE, FileType.PROGRAM}
)
_HTML_STARTS = (b"<!doctype html", b"<html")


def is_asset_url(url: str) -> bool:
    stem, dot, extension = url.partition("?")[0].rpartition("/")[2].rpartition(".")
    if extension == "js" and (stem[:1].isupper() or stem in _LIBRARIES):
        return False
    return bool(dot) and extension.lower() in _EXTENSIONS


def is_asset_type(media_type: str | None, start: bytes) -> bool:
    """Judge a response by its declared type and its first bytes, since servers mislabel."""
    if file_type(start) in _FILE_TYPES:
        return True
    if media_type is None or not (
        media_type.startswith(_MEDIA_TYPES) or media_type in _APPLICATION_TYPES
    ):
        return False
    start = start[:256].lstrip()
    return file_type(start) is not FileType.PDF and not start.lower().startswith(_HTML_STARTS)
