"""Fails when extraction gets worse.

The shipped model was fitted to the corpora, so these floors catch regressions and are no estimate
of quality. `benchmarks/quality.py` gives that.
"""

from itertools import compress
from pathlib import Path

import pytest

from benchmarks.quality import plain_text, scores
from noxa.core.decoding import decode
from noxa.extraction.html.parsing import parse_html, text_of
from noxa.extraction.metadata.declared import Declared
from noxa.extraction.selection.choose import choose_content
from noxa.extraction.selection.outline import read_outline
from tests.corpora import needs_corpora
from training.corpora import samples

FLOORS = {
    "wcxb": 0.905,
    "wcxb: article": 0.962,
    "wcxb: documentation": 0.91,
    "wcxb: forum": 0.835,
    "wcxb: product": 0.69,
    "wcxb: collection": 0.81,
    "wcxb: listing": 0.82,
    "wcxb: service": 0.885,
    "multilingual": 0.948,
    "readability": 0.945,
    "markdown": 0.945,
}


@needs_corpora
def test_no_corpus_and_no_type_of_page_gets_worse():
    pages = samples()[::2]
    measured = scores(pages, {page.key: plain_text(page) for page in pages})
    assert {row: measured[row] for row, floor in FLOORS.items() if measured[row] < floor} == {}


@pytest.mark.parametrize(
    ("manual", "content", "navigation"),
    [
        ("postgresql-doc-15", "body/div[not(starts-with(@class, 'nav'))]", {"Prev", "Up", "Next"}),
        ("python3.11", ".//div[@role='main']", {"Previous topic", "Navigation", "Report a Bug"}),
    ],
)
def test_manuals_that_the_model_never_saw_keep_their_text_and_lose_their_bars(
    manual, content, navigation
):
    paths = sorted(Path("/usr/share/doc", manual, "html").rglob("*.html"))[::10]
    if not paths:
        pytest.skip(f"Debian's {manual} manual is not installed")
    with_holes, with_bars = [], []
    for path in paths:
        root = parse_html(decode(path.read_bytes()))
        draft = choose_content(Declared(root, None), text_of(root.find(".//title"))).draft
        chosen = compress(draft.outline.texts, draft.kept[draft.tree.is_block])
        kept = {" ".join(text.split()) for text in chosen}
        wanted = {
            " ".join(text.split())
            for element in root.xpath(content)
            for text in read_outline(element).texts
        }
        if wanted - kept - {""}:
            with_holes.append(path.name)
        if navigation & (kept - wanted):
            with_bars.append(path.name)
    assert len(with_holes) <= 0.04 * len(paths), with_holes
    assert len(with_bars) <= 0.02 * len(paths), with_bars
