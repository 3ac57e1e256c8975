"""What kind of file a body is. Its bytes decide; its labels only choose among kinds of text."""

from __future__ import annotations

import re
from typing import Literal

import msgspec

from noxa.core.llms_txt import llms_file_name
from noxa.core.media import FileType, file_type, media_type
from noxa.core.patterns import lazy_pattern
from noxa.core.source import Source, Unextractable
from noxa.extraction.documents.decoding import decode_text
from noxa.extraction.documents.document import unsupported

Kind = Literal["html", "pdf", "docx", "xlsx", "csv", "tsv", "markdown", "text", "json"]

_HEAD_LENGTH = 4096
_USUAL_HTML = lazy_pattern(
    rb"(?:\xef\xbb\xbf)?\s{0,512}(?:<\?xml[^>]{0,100}>\s{0,512})?<(?:!doctype\s+html|html[\s>])",
    re.I,
)
_PROLOGUE = lazy_pattern(r"(?:\s+|<\?.*?>|<!--.*?-->|<!doctype\s+(?!html)[^>]*>)*+", re.I | re.S)
_WHOLE_PAGE = lazy_pattern(r"<(?:!doctype\s+html|(?:html|head|body)[\s>])", re.I)
_OPENING_TAG = lazy_pattern(r"<([a-z][\w:-]*)(?:\s|/?>)", re.I)
_HTML_TAG = lazy_pattern(
    r"</(?:a|article|b|body|div|em|h[1-6]|i|li|main|p|section|span|strong|td|title)>"
    r"|<(?:br\s?/?|p|li)>|<img\s",
    re.I,
)
_MARKDOWN = lazy_pattern(r"^(?:#{1,6} \S|```|~~~|\|? ?:?-{3,}:? ?\|)|\]\([^\s()]+\)|`<", re.M)
_BEFORE_AND_AFTER_PATH = lazy_pattern(r"^\w+://[^/]*|[?#].*")
_BINARY = lazy_pattern(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_MAX_BINARY_SHARE = 0.02
_XML_ROOTS = frozenset("feed rdf:rdf rss sitemapindex svg urlset".split())

_UNREAD_TYPES = {
    FileType.IMAGE: "an image",
    FileType.AUDIO_OR_VIDEO: "audio, video or an image",
    FileType.GZIP: "a compressed archive",
    FileType.ARCHIVE: "a compressed archive",
    FileType.RTF: "an RTF document",
    FileType.POSTSCRIPT: "a PostScript file",
}
_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")

_Label = Kind | Literal["xml", "code"]
_MEDIA_SUBTYPES: dict[str, _Label] = {
    "html": "html",
    "xhtml+xml": "html",
    "plain": "text",
    "markdown": "markdown",
    "csv": "csv",
    "comma-separated-values": "csv",
    "tab-separated-values": "tsv",
    "json": "json",
    "ndjson": "json",
    "xml": "xml",
    "css": "code",
    "javascript": "code",
}
_EXTENSIONS: dict[str, _Label] = {
    **dict.fromkeys(("html", "htm", "xhtml"), "html"),
    **dict.fromkeys(("md", "markdown", "mdx"), "markdown"),
    **dict.fromkeys(("txt", "text", "log", "rst"), "text"),
    **dict.fromkeys(("json", "jsonl", "ndjson"), "json"),
    **dict.fromkeys(("tsv", "tab"), "tsv"),
    **dict.fromkeys(("css", "js", "mjs"), "code"),
    "csv": "csv",
    "xml": "xml",
}


def detect_kind(source: Source) -> Kind:
    """Raises Unextractable for a kind that noxa does not read."""
    body = source.body
    if isinstance(body, bytes):
        if _USUAL_HTML.match(body):
            return "html"
        if kind := _binary_kind(body):
            return kind
    head = decode_text(body[:_HEAD_LENGTH], source.content_type)
    prologue = _PROLOGUE.match(head)
    start = head[prologue.end() :] if prologue else head
    if not head or _WHOLE_PAGE.match(start):
        return "html"
    if len(_BINARY.findall(head)) > max(1, _MAX_BINARY_SHARE * len(head)):
        raise unsupported("binary data")
    return _text_kind(source, head, start)


def _binary_kind(body: bytes) -> Kind | None:
    found = file_type(body)
    if found is FileType.ZIP:
        from noxa.extraction.documents.package import package_kind

        return package_kind(body)
    # Readers accept a PDF after some junk, such as a warning from the script that served it.
    if found is FileType.PDF or (
        FileType.PDF.value in body[:1024] and b"startxref" in body[-1024:]
    ):
        return "pdf"
    if found is FileType.OLD_OFFICE:
        if _ENCRYPTED_PACKAGE in body:
            raise Unextractable("unsupported", "The Office file is password-protected.")
        raise unsupported("in an old Office format (.doc, .xls, .ppt)", "save it as DOCX or XLSX")
    if found in _UNREAD_TYPES:
        raise unsupported(_UNREAD_TYPES[found])
    return None


def _text_kind(source: Source, head: str, start: str) -> Kind:
    label = _label(source)
    if label in ("markdown", "csv", "tsv"):
        return label
    if start.startswith(("{", "[")) and (label == "json" or _is_json(source)):
        return "json"
    if label == "code":
        raise unsupported("a script or a stylesheet")
    if tag := _OPENING_TAG.match(start):
        is_declared_xml = label == "xml" or head.lstrip().startswith("<?xml")
        is_foreign = tag[1].lower() in _XML_ROOTS and not (label == "html" and tag[1] == "svg")
        if is_foreign or (is_declared_xml and label != "html"):
            raise unsupported("XML")
        is_prose = label == "text" and not head.rstrip().endswith(">")
        if label == "html" or not (is_prose or _is_markdown_with_tags(head)):
            return "html"
    if label == "html":
        return "html"
    if label == "json" and _is_json(source):
        return "json"
    if label == "text":
        return "text"
    return _unlabelled_kind(head, is_cut=len(source.body) > _HEAD_LENGTH)


def _is_markdown_with_tags(head: str) -> bool:
    """Many a README opens with a centred logo in HTML."""
    return "\n\n#" in head and "<pre" not in head and "<style" not in head


def _unlabelled_kind(head: str, is_cut: bool) -> Kind:
    if head.lstrip().startswith("<!--") and "-->" not in head:
        return "html"
    if _MARKDOWN.search(head):
        return "markdown"
    if _HTML_TAG.search(head):
        return "html"
    from noxa.extraction.documents.delimited import looks_delimited

    return "csv" if looks_delimited(head.rpartition("\n")[0] if is_cut else head) else "text"


def _label(source: Source) -> _Label | None:
    """What the Content-Type and the extension say. Servers default to HTML and plain text."""
    subtype = (media_type(source.content_type) or "").partition("/")[2].strip().removeprefix("x-")
    declared = _MEDIA_SUBTYPES.get(subtype) or _MEDIA_SUBTYPES.get(subtype.rpartition("+")[2])
    path = source.file_name or _BEFORE_AND_AFTER_PATH.sub("", source.url or "")
    named = _EXTENSIONS.get(path.rpartition(".")[2].lower()) if "." in path else None
    if llms_file_name(path):
        named = "markdown"
    if declared == "html":
        # A page that shows a file is often named after it.
        head = decode_text(source.body[:_HEAD_LENGTH])
        return "html" if head.lstrip().startswith("<") or named == "code" else named or "html"
    return named or declared if declared in (None, "text") else declared


def _is_json(source: Source) -> bool:
    try:
        msgspec.json.Decoder(msgspec.Raw).decode_lines(decode_text(source.body))
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return False
    return True
