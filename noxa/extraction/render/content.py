"""Blocks to the Content of a Page: every format that was asked for, from the same blocks."""

from __future__ import annotations

from noxa.core.options import ContentOptions
from noxa.core.page import Content, Metadata
from noxa.extraction.nodes import Block
from noxa.extraction.render.markdown import write_markdown
from noxa.extraction.render.text import TextWriter
from noxa.extraction.render.word_count import count_words


def write_content(blocks: list[Block], metadata: Metadata, options: ContentOptions) -> Content:
    """Render the blocks, and set `metadata.word_count`, which the `llm` header repeats."""
    writer = TextWriter()
    text = writer.blocks(blocks)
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

        content.chunks = write_chunks(blocks, metadata, options.chunk_size)
    return content
