"""Sitemaps as sites really serve them: XML, indexes, feeds, gzip, plain lists and llms.txt."""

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
from noxa.core.llms_txt import llms_file_name
from noxa.core.media import FileType, file_type
from noxa.core.options import ContentOptions
from noxa.core.page import MapEntry
from noxa.core.source import SitemapFile, Source, Unextractable
from noxa.core.urls import WEB_SCHEMES
from noxa.extraction.documents.detect import detect_kind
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
_HTML_PAGE = re.compile(rb"\s*+<(?:!doctype\s+html|html[\s>])", re.I)
# Sitemaps that were joined end to end, as gzip members often are.
_BETWEEN_DOCUMENTS = re.compile(
    rb"</(urlset|sitemapindex)>[^<]*+(?:<[?!][^<>]*+>[^<]*+)*+<\1[^<>]*+(?<!/)>"
)
_GZIP_MEMBER = re.compile(rb"\0*+(?=\x1f\x8b\x08)")
_GZIP_PIECE_BYTES = 4096
_CUT_OFF = "It is cut off, so only its beginning was read."
# What MkDocs writes for each page of a site that has no `site_url`.
_NO_URL = "None"


def read_sitemap(source: Source, max_size: int) -> SitemapFile:
    """Its content shows its kind, whatever its media type. Only `llms.txt` is known by name."""
    body, is_whole = source.body, True
    if isinstance(body, bytes) and file_type(body) is FileType.GZIP:
        try:
            body, is_whole = _decompress(body, max_size + 1)
        except zlib.error:
            return SitemapFile("Its gzip data is damaged.")
        if len(body) > max_size:
            return SitemapFile(limits.too_large(max_size))
    if llms_file_name(source.file_name or source.url) and (file := _read_llms_txt(source)):
        return file
    data = decode(body, source.content_type, source.url).encode(errors="replace")
    base = source.url or ""
    root = _ROOT.search(data, 0, _PREAMBLE_BYTES)
    # In a page, <feed> is a component's name. A sitemap does get wrapped in a page's template.
    if root and not (root[1].lower() in (b"rss", b"feed") and _HTML_PAGE.match(data)):
        return _read_xml(data[root.start() :], base, is_index=root[1].lower() == b"sitemapindex")
    is_markup = data[:_PREAMBLE_BYTES].lstrip().startswith(b"<")
    end = len(data) if is_whole else data.rfind(b"\n") + 1
    lines = () if is_markup else _LISTED_URL.finditer(data, 0, end)
    urls = (_absolute(line[1].decode(), base) for line in lines)
    batches = _in_batches(map(MapEntry, filter(None, urls)))
    if not batches:
        return SitemapFile("It is not a sitemap.", is_something_else=True)
    return SitemapFile(None if is_whole else _CUT_OFF, batches=batches)


def _decompress(packed: bytes, limit: int) -> tuple[bytes, bool]:
    """At most `limit` bytes of all its members, and whether the last one has its end.

    The `gzip` module cannot tell junk after the last member from damage.
    """
    output, position = BytesIO(), 0
    while start := _GZIP_MEMBER.match(packed, position):
        member, position = zlib.decompressobj(zlib.MAX_WBITS | 16), start.end()
        while not member.eof:
            if position == len(packed) or output.tell() == limit:
                return output.getvalue(), False
            # In pieces, as zlib copies all the input that follows a member.
            piece = packed[position : position + _GZIP_PIECE_BYTES]
            output.write(member.decompress(piece, limit - output.tell()))
            position += len(piece) - len(member.unused_data)
    return output.getvalue(), True


def _read_llms_txt(source: Source) -> SitemapFile | None:
    """None if it is not markdown with links."""
    from noxa.extraction.extract import extract

    try:
        if detect_kind(source) != "markdown":
            return None
    except Unextractable:
        return None
    found = extract(source, ContentOptions(), with_links=True)
    if found.page.outcome not in ("ok", "empty"):
        return SitemapFile(found.page.error)
    return SitemapFile(batches=_in_batches(map(MapEntry, found.links))) if found.links else None


def _read_xml(data: bytes, base: str, *, is_index: bool) -> SitemapFile:
    file = SitemapFile()
    if not _ROOT_END.search(data, max(0, len(data) - _PREAMBLE_BYTES)):
        file.error = _CUT_OFF
        # Half a URL would pass for a whole one.
        data = data[: data.rfind(b"</")]
        data = data[: data.rfind(b"<")]
    data = _BETWEEN_DOCUMENTS.sub(b"", data)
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
        url: str = join_url(base, listed.partition("#")[0]) if listed not in ("", _NO_URL) else ""
    except ValueError:
        return None
    return url if url.startswith(WEB_SCHEMES) else None


def _in_batches(entries: Iterable[MapEntry]) -> list[bytes]:
    remaining = iter(entries)
    batches = iter(lambda: list(islice(remaining, _BATCH_SIZE)), [])
    return [zlib.compress(msgspec.msgpack.encode(batch), 1) for batch in batches]
