"""A PDF file to a Document."""

from __future__ import annotations

import logging
import re
from collections import Counter
from contextlib import suppress
from io import BytesIO
from itertools import groupby
from typing import Any

from pypdf import PageObject, PdfReader
from pypdf.errors import LimitReachedError, PyPdfError

from noxa.core.page import Metadata
from noxa.core.source import Source, Unextractable
from noxa.extraction.documents.document import Document, corrupt, telling
from noxa.extraction.documents.pdf.annotations import annotated
from noxa.extraction.documents.pdf.blocks import write_blocks
from noxa.extraction.documents.pdf.boilerplate import Sheet, drop_boilerplate
from noxa.extraction.documents.pdf.columns import in_regions
from noxa.extraction.documents.pdf.continuation import join_tables
from noxa.extraction.documents.pdf.drawing import Drawing, Interpreter, entry, turned
from noxa.extraction.documents.pdf.fonts import UNKNOWN
from noxa.extraction.documents.pdf.headings import Outline, heading_levels
from noxa.extraction.documents.pdf.lines import Phrase, in_rows, read_phrases
from noxa.extraction.documents.pdf.paragraphs import Gatherer, Region, is_mono
from noxa.extraction.documents.pdf.rules import Frame, Rules
from noxa.extraction.documents.pdf.tables import Framed, with_framed_tables, with_tables
from noxa.extraction.documents.pdf.wording import learn_habits
from noxa.extraction.documents.spans import first_heading
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.nodes import Block, PageStart

_DATE = re.compile(r"(?:D:)?(\d{4})(0[1-9]|1[0-2])([0-3]\d)")
_DIGITS = re.compile(r"\d+")
_SCAN_SHARE = 0.7
_MAX_STAMP_LENGTH = 50
_SCANNED = "no text layer"
_UNMAPPED = "fonts that do not say which letters they draw"
_DAMAGED = "damaged content"

# pypdf logs each flaw that it works around, which would reach the terminal unasked.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def read_pdf(source: Source) -> Document:
    assert isinstance(source.body, bytes)
    try:
        reader = _open(source.body)
        pages = _Pages(UrlResolver(source.url, len(source.body)))
        for page in reader.pages:
            pages.read(page)
    except LimitReachedError as error:
        raise Unextractable("too_large", f"The PDF is over a limit: {error}") from error
    if pages.is_stamped_scan or not any(sheet.phrases for sheet in pages.sheets):
        raise _why_no_text(pages)
    blocks = pages.blocks(_outline(reader))
    return Document(blocks, _metadata(reader, blocks), "application/pdf", pages.warning())


def _open(body: bytes) -> PdfReader:
    # Offsets in the file count from its header.
    reader = PdfReader(BytesIO(body[max(0, body.find(b"%PDF-", 0, 1024)) :]))
    # Many files are encrypted only to restrict printing, and open with an empty password.
    if reader.is_encrypted and not reader.decrypt(""):
        raise Unextractable("unsupported", "The PDF is password-protected.")
    return reader


class _Pages:
    def __init__(self, resolver: UrlResolver) -> None:
        self._interpreter = Interpreter()
        self._resolver = resolver
        self.sheets: list[Sheet] = []
        # For each page, the text that runs in other directions than most of it.
        self._asides: list[list[list[Phrase]]] = []
        self._frames: list[list[Frame]] = []
        # The numbers of the pages that gave no text, by cause.
        self.unread: dict[str, list[int]] = {}
        # The pages that are a picture with a few words on it, such as a scanner's stamp.
        self.stamped: list[int] = []

    @property
    def is_stamped_scan(self) -> bool:
        stamps = {_DIGITS.sub("", " ".join(p.text for p in s.phrases)) for s in self.sheets}
        return 1 < len(self.stamped) == len(self.sheets) and len(stamps) == 1

    def read(self, page: PageObject) -> None:
        try:
            drawing = self._interpreter.draw(page)
            drawing.runs[0] = annotated(drawing.runs.get(0, []), page, self._resolver)
            cause = _why_unread(drawing)
        except LimitReachedError:
            raise
        except (PyPdfError, LookupError, AttributeError, TypeError, ValueError):
            cause = _DAMAGED
        if cause:
            self.unread.setdefault(cause, []).append(len(self.sheets) + 1)
            drawing = Drawing({0: []})
        runs = drawing.runs
        turns = sorted(runs, key=lambda turn: -sum(len(run.text) for run in runs[turn]))
        main, *others = (read_phrases(runs[t], Rules() if t else drawing.rules) for t in turns)
        left, low, right, high = map(float, page.mediabox if "/MediaBox" in page else [0] * 4)
        (x, y), (far_x, far_y) = turned(left, low, turns[0]), turned(right, high, turns[0])
        self.sheets.append(Sheet(main, min(-y, -far_y), max(-y, -far_y), (x + far_x) / 2))
        self._asides.append(others)
        self._frames.append([] if turns[0] else list(drawing.rules.frames()))
        is_covered = drawing.image_area > _SCAN_SHARE * abs((right - left) * (high - low))
        if is_covered and sum(len(phrase.text) for phrase in main) < _MAX_STAMP_LENGTH:
            self.stamped.append(len(self.sheets))

    def blocks(self, outline: Outline) -> list[Block]:
        sizes: Counter[float] = Counter()
        mono_length = 0
        for phrase in (phrase for sheet in self.sheets for phrase in sheet.phrases):
            sizes[round(phrase.size, 1)] += len(phrase.text)
            mono_length += len(phrase.text) * is_mono(phrase)
        body_size, has_listings = _body_size(sizes), mono_length < 0.8 * sizes.total()
        drop_boilerplate(self.sheets, body_size)
        regions = self._regions(has_listings)
        join_tables(regions, self.sheets)
        lines = (line for region in regions for line in region.items if isinstance(line, Phrase))
        habits = learn_habits(lines, has_listings)
        items = Gatherer(regions, has_listings).gather()
        if len(self.sheets) == 1:
            items = [item for item in items if not isinstance(item, PageStart)]
        return write_blocks(items, heading_levels(items, outline, body_size), habits)

    def _regions(self, has_listings: bool) -> list[Region]:
        regions = []
        for number, (sheet, asides) in enumerate(zip(self.sheets, self._asides, strict=True), 1):
            phrases = with_framed_tables(sheet.phrases, self._frames[number - 1])
            for rows in [*in_regions(phrases), *map(in_rows, filter(None, asides))]:
                # The gaps in a listing line up too, but it is no table.
                stretches = groupby(rows, lambda row: has_listings and all(map(_is_code, row)))
                region = Region(number, [])
                for is_code, stretch in stretches:
                    region.items += (
                        map(Phrase.joining, stretch) if is_code else with_tables(list(stretch))
                    )
                regions.append(region)
        return regions

    def warning(self) -> str | None:
        notes = [f"{_page_list(numbers)} ({cause})" for cause, numbers in self.unread.items()]
        sentences = [f"No text could be read from {' or '.join(notes)}."] if notes else []
        if self.stamped:
            sentences.append(f"The picture that fills {_page_list(self.stamped)} is not read.")
        return " ".join(sentences) or None


def _is_code(phrase: Phrase) -> bool:
    return type(phrase) is not Framed and is_mono(phrase)


def _body_size(sizes: Counter[float]) -> float:
    """The largest size that much text has: tables and notes in small type may outweigh it."""
    most = max(sizes.values())
    return max(size for size, length in sizes.items() if length == most or length > most / 2 > 200)


def _why_unread(drawing: Drawing) -> str | None:
    text = "".join(run.text for runs in drawing.runs.values() for run in runs)
    if not text:
        return _SCANNED if drawing.image_area else None
    return _UNMAPPED if text.count(UNKNOWN) * 2 > len(text) else None


def _why_no_text(pages: _Pages) -> Unextractable:
    if _UNMAPPED in pages.unread:
        return Unextractable("unsupported", f"The PDF has {_UNMAPPED}; it needs OCR.")
    if _DAMAGED in pages.unread or not pages.sheets:
        return corrupt("PDF", "no page can be read")
    if _SCANNED in pages.unread or pages.stamped:
        return Unextractable("unsupported", f"The PDF is a scan with {_SCANNED}; it needs OCR.")
    return Unextractable("empty", "The PDF has no text.")


def _page_list(numbers: list[int]) -> str:
    stretches = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    ranges = [[number for _, number in stretch] for _, stretch in stretches]
    listed = ", ".join(f"{r[0]}-{r[-1]}" if len(r) > 1 else str(r[0]) for r in ranges)
    return f"page {listed}" if len(numbers) == 1 else f"pages {listed}"


def _outline(reader: PdfReader) -> Outline:
    outline: Outline = {}

    def visit(entries: list[Any], depth: int) -> None:
        for item in entries:
            if isinstance(item, list):
                visit(item, depth + 1)
            elif (index := reader.get_destination_page_number(item)) is not None:
                outline.setdefault(index + 1, []).append((str(item.title), depth))

    # A broken outline costs only the levels of the headings.
    with suppress(Exception):
        visit(reader.outline, 1)
    return outline


def _metadata(reader: PdfReader, blocks: list[Block]) -> Metadata:
    def text(*path: str) -> str | None:
        with suppress(PyPdfError):
            return value if isinstance(value := entry(reader.trailer, *path), str) else None
        return None

    date = _DATE.match(text("/Info", "/CreationDate") or "")
    metadata = Metadata(
        title=telling(text("/Info", "/Title")),
        description=telling(text("/Info", "/Subject")),
        author=telling(text("/Info", "/Author")),
        published_date="-".join(date.groups()) if date else None,
        language=text("/Root", "/Lang"),
    )
    if not metadata.title:
        with suppress(Exception):
            _fill_from_xmp(metadata, reader)
    metadata.title = metadata.title or first_heading(blocks)
    return metadata


def _fill_from_xmp(metadata: Metadata, reader: PdfReader) -> None:
    """PDF 2.0 keeps these only as XMP."""
    if xmp := reader.xmp_metadata:
        metadata.title = telling(next(iter((xmp.dc_title or {}).values()), None))
        metadata.author = metadata.author or telling(", ".join(xmp.dc_creator or ()))
        if not metadata.published_date and (created := xmp.xmp_create_date):
            metadata.published_date = created.date().isoformat()
