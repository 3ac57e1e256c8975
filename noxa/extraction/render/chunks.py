"""Blocks as chunks: each within one section, under a size, and citable."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from itertools import pairwise
from urllib.parse import quote

from msgspec import Struct

from noxa.core.page import Chunk, Metadata
from noxa.extraction.bounds import RepeatBudget
from noxa.extraction.nodes import Block, Heading, PageStart, Rule, Table, Verbatim
from noxa.extraction.render.splitting import split_safely
from noxa.extraction.render.text import plain_line

_FRAGMENT_PUNCTUATION = "!$&'()*+,/:;=?@%"


class _Section(Struct):
    heading_path: list[str]
    fragment: str | None
    blocks: list[Block]

    def take_label(self, heading: Heading) -> list[Block]:
        return [self.blocks.pop()] if heading.has_label and self.blocks else []


def write_chunks(
    blocks: list[Block], metadata: Metadata, size: int, budget: RepeatBudget
) -> list[Chunk]:
    chunks: list[Chunk] = []
    occurrences: Counter[str] = Counter()
    for section in _sections(list(_cut_at_pages(blocks))):
        url = _cited_url(metadata.url, section.fragment)
        citation_length = sum(map(len, [url or "", metadata.title or "", *section.heading_path]))
        while section.blocks and type(section.blocks[-1]) is Rule:
            section.blocks.pop()
        for text in split_safely(section.blocks, size, budget):
            budget.spend(citation_length)
            # The id covers the citation too, so that an index never keeps a stale one.
            identity = "\0".join([url or "", *section.heading_path, text])
            occurrences[first_id := _digest(f"1\0{identity}")] += 1
            count = occurrences[first_id]
            chunk_id = first_id if count == 1 else _digest(f"{count}\0{identity}")
            chunks.append(Chunk(chunk_id, url, metadata.title, list(section.heading_path), text))
    return chunks


def _digest(text: str) -> str:
    """128 bits in hexadecimal, which stores that demand a UUID accept too."""
    return blake2b(text.encode("utf-8", "replace"), digest_size=16).hexdigest()


def _cited_url(url: str | None, fragment: str | None) -> str | None:
    """A source with no URL is cited by the fragment alone."""
    if not fragment:
        return url
    return f"{(url or '').partition('#')[0]}#{quote(fragment, safe=_FRAGMENT_PUNCTUATION)}"


def _cut_at_pages(blocks: list[Block]) -> Iterator[Block]:
    """The blocks, with a table that runs over several pages as one table for each."""
    for block in blocks:
        if type(block) is not Table or not block.page_starts:
            yield block
            continue
        header = block.rows[: 1 if block.has_header else 0]
        starts = sorted({len(header), *(row for row in block.page_starts if row > len(header))})
        for start, end in pairwise([*starts, len(block.rows)]):
            if start in block.page_starts:
                yield PageStart(block.page_starts[start])
            yield Table([*header, *block.rows[start:end]], block.has_header)


def _sections(blocks: list[Block]) -> Iterator[_Section]:
    """Cut at each heading and PDF page. A heading with no text of its own leads its first child."""
    path: list[Heading] = []
    page: str | None = None
    section = _Section([], None, [])
    has_text = False
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        heading = block.heading if type(block) is Verbatim else block
        if type(block) is PageStart:
            page = f"page={block.number}"
            opening: list[Block] = []
            stays = not has_text
        elif type(heading) is Heading:
            opening = [*section.take_label(heading), block]
            stays = not has_text and (not path or path[-1].level < heading.level)
            path = [*(above for above in path if above.level < heading.level), heading]
        else:
            section.blocks.append(block)
            is_label = type(following) is Heading and following.has_label
            has_text = has_text or not (is_label or _is_blank(block))
            continue
        if not stays:
            yield section
        anchor = next((above.anchor for above in reversed(path) if above.anchor), None)
        names = [plain_line(above.children) for above in path]
        section = _Section(names, page or anchor, section.blocks + opening if stays else opening)
        has_text = False
    yield section


def _is_blank(block: Block) -> bool:
    return type(block) is Rule or (type(block) is Verbatim and block.source.isspace())
