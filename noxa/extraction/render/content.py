"""Blocks to the Content of a Page: every format that was asked for, from the same blocks."""

from __future__ import annotations

from noxa.core.options import ContentOptions
from noxa.core.page import Content, Metadata
from noxa.core.word_count import count_words
from noxa.extraction.bounds import RepeatBudget
from noxa.extraction.nodes import Block
from noxa.extraction.render.markdown import write_markdown
from noxa.extraction.render.text import TextWriter


def write_content(
    blocks: list[Block], metadata: Metadata, options: ContentOptions, source_size: int = 0
) -> Content:
    """Render the blocks, and set `metadata.word_count`, which the `llm` header repeats."""
    writer = TextWriter()
    text = writer.blocks(blocks)
    # Many nodes may share one long address, which each format then writes out for each.
    budget = RepeatBudget(source_size)
    budget.spend(sum([len(link.href) for link in writer.links]))
    budget.spend(sum([len(image.src) + len(image.alt) for image in writer.images]))
    metadata.word_count = count_words(text)
    content = Content(write_markdown(blocks), text, writer.links, writer.images, writer.code_blocks)
    if options.format == "html":
        from noxa.extraction.render.html import write_html

        content.html = write_html(blocks)
    if options.format == "llm":
        from noxa.extraction.render.llm import write_llm

        content.llm_text = write_llm(blocks, metadata)
    if options.format == "chunks" or options.chunks:
        from noxa.extraction.render.chunks import write_chunks

        content.chunks = write_chunks(blocks, metadata, options.chunk_size, budget)
    return content
