"""What must hold on real pages."""

import re
from collections import Counter

import pytest
from markdown_it.tree import SyntaxTreeNode

from tests.corpora import CORPORA, needs_corpora, read_page
from tests.extraction.render.helpers import DIALECT, page_of

pytestmark = needs_corpora

OUR_TAGS = {"<sup>", "</sup>", "<sub>", "</sub>", "<br>"}


def corpus_pages(pattern):
    return sorted({str(path).removesuffix(".gz") for path in CORPORA.glob(f"{pattern}.html*")})


def letters(text):
    """Digits are left out, since plain text raises them and has no list numbers."""
    return Counter(re.findall(r"[^\W\d_⁰¹²³⁴-⁹]", text))


def marks(text):
    return Counter(re.findall(r"[*_`\[\]<>#~]", re.sub(r"\[![A-Z]+\]|\[[ x]\]", "", text)))


def read_back(node):
    if node.type in ("html_inline", "html_block"):
        assert node.content in OUR_TAGS
    if node.type in ("html_inline", "image") or (node.type == "link" and node.markup):
        return ""
    return "".join(map(read_back, node.children)) if node.children else node.content


def check_page(path):
    content = page_of(read_page(path), format="chunks", chunk_size=600).content
    text = "".join(map(read_back, SyntaxTreeNode(DIALECT.parse(content.markdown)).children))
    chunks = [chunk.text for chunk in content.chunks or []]
    # An alert's marker stands for a title that only names its kind.
    written = re.sub(r"(?im)^(note|tip|important|warning|caution)$", "", content.plain_text)
    assert letters(written) <= letters(text), path
    assert marks(written) == marks(text), path
    assert letters(written) <= letters("".join(chunks)), path
    assert all(len(chunk) <= 600 for chunk in chunks), path


@pytest.mark.parametrize(("pattern", "step"), [("markdown/*", 1), ("wcxb/dev/html/*", 60)])
def test_markdown_reads_back_and_chunks_hold_it_all(pattern, step):
    paths = corpus_pages(pattern)[::step]
    assert len(paths) > 10
    for path in paths:
        check_page(path)


def test_every_highlighter_gives_the_code_that_was_expected():
    paths = corpus_pages("markdown/codeblocks*")
    assert len(paths) > 5
    for path in paths:
        expected = DIALECT.parse(read_page(path.removesuffix("html") + "md").decode())
        fences = [t for t in expected if t.type == "fence" and t.info != "json"]
        blocks = page_of(read_page(path)).content.code_blocks
        assert [(b.language or "", b.code + "\n") for b in blocks] == [
            (fence.info, fence.content) for fence in fences
        ], path
