"""Sitemaps as sites really serve them: XML, indexes, feeds, gzip and plain lists."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import islice

import msgspec
from ada_url import join_url
from lxml import etree

from noxa.core import limits
from noxa.core.decoding import decode
from noxa.core.media import FileType, file_type
from noxa.core.page import MapEntry
from noxa.core.source import SitemapFile, Source
from noxa.core.urls import WEB_SCHEMES
from noxa.extraction.html.parsing import Element

_BATCH_SIZE = 1000
_ROOT = re.compile(rb"<(?:[\w.-]+:)?(urlset|sitemapindex|rss|feed)[\s>/]", re.I)
_ROOT_END = re.compile(rb"</(?:[\w.-]+:)?(urlset|sitemapindex|rss|feed)\s*>|<\w+[^<>]*/>\s*$", re.I)
# Unescaped ampersands are the commonest fault, and a recovering parser would drop them.
_BARE_AMPERSAND = re.compile(
    rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\w+);)", re.S
)
_RECORD_TAGS = [
    f"{{*}}{spelling}"
    for name in ("url", "sitemap", "item", "entry")
    for spelling in (name, name.title(), name.upper())
]
_LISTED_URL = re.compile(rb"^[ \t]*(https?://\S[^\r\n]*)", re.I | re.M)
_PREAMBLE_BYTES = 65536


def read_sitemap(source: Source, max_size: int) -> SitemapFile:
    """What kind of sitemap it is shows in its content, whatever its name and media type."""
    body = source.body
    if isinstance(body, bytes) and file_type(body) is FileType.GZIP:
        try:
            body = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(body, max_size + 1)
        except zlib.error:
            return SitemapFile("Its gzip data is damaged.")
        if len(body) > max_size:
            return SitemapFile(limits.too_large(max_size))
    data = decode(body, source.content_type, source.url).encode(errors="replace")
    base = source.url or ""
    if root := _ROOT.search(data, 0, _PREAMBLE_BYTES):
        return _read_xml(data[root.start() :], base, is_index=root[1].lower() == b"sitemapindex")
    is_markup = data[:_PREAMBLE_BYTES].lstrip().startswith(b"<")
    lines = () if is_markup else _LISTED_URL.finditer(data)
    urls = (_absolute(line[1].decode(), base) for line in lines)
    batches = _in_batches(map(MapEntry, filter(None, urls)))
    if not batches:
        return SitemapFile("It is not a sitemap.", is_something_else=True)
    return SitemapFile(batches=batches)


def _read_xml(data: bytes, base: str, *, is_index: bool) -> SitemapFile:
    file = SitemapFile()
    if not _ROOT_END.search(data, max(0, len(data) - _PREAMBLE_BYTES)):
        file.error = "It is cut off, so only its beginning was read."
        # Half a URL would pass for a whole one.
        data = data[: data.rfind(b"</")]
        data = data[: data.rfind(b"<")]
    if b"&" in data:
        data = _BARE_AMPERSAND.sub(lambda match: match[1] or b"&amp;", data)

    def entries() -> Iterator[MapEntry]:
        for tag, fields in _records(data):
            if url := _absolute(fields.get("loc") or fields.get("link", ""), base):
                if is_index or tag == "sitemap":
                    file.children.append(url)
                else:
                    yield _entry(url, fields)

    try:
        file.batches = _in_batches(entries())
    except etree.XMLSyntaxError as error:
        file.error = f"Its XML is malformed ({error})."
    return file


def _records(data: bytes) -> Iterator[tuple[str, dict[str, str]]]:
    parsed = etree.iterparse(
        BytesIO(data), tag=_RECORD_TAGS, recover=True, resolve_entities=False, remove_comments=True
    )
    for _, record in parsed:
        fields: dict[str, str] = {}
        for child in record.iterchildren("*"):
            if child.get("rel", "alternate") == "alternate":
                fields.setdefault(_name(child), (child.text or child.get("href") or "").strip())
        if fields:
            yield _name(record), fields
        record.clear()
        # Emptied records would otherwise pile up in the root.
        parent, previous = record.getparent(), record.getprevious()
        if parent is not None and previous is not None and previous.tag == record.tag:
            parent.remove(previous)


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2].lower()


def _entry(url: str, fields: dict[str, str]) -> MapEntry:
    try:
        priority: float | None = float(fields["priority"].replace(",", "."))
    except (KeyError, ValueError):
        priority = None
    return MapEntry(
        url,
        fields.get("lastmod") or fields.get("updated") or None,
        priority if priority is not None and 0 <= priority <= 1 else None,
        fields.get("changefreq", "").lower() or None,
    )


def _absolute(listed: str, base: str) -> str | None:
    try:
        url: str = join_url(base, listed.partition("#")[0]) if listed else ""
    except ValueError:
        return None
    return url if url.startswith(WEB_SCHEMES) else None


def _in_batches(entries: Iterable[MapEntry]) -> list[bytes]:
    remaining = iter(entries)
    batches = iter(lambda: list(islice(remaining, _BATCH_SIZE)), [])
    return [zlib.compress(msgspec.msgpack.encode(batch), 1) for batch in batches]
