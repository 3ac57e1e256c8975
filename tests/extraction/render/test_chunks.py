import re
from collections import Counter

import pytest

from noxa.core.options import ContentOptions
from noxa.core.page import Metadata
from noxa.core.source import Source
from noxa.extraction import nodes
from noxa.extraction.bounds import RepeatBudget
from noxa.extraction.extract import extract
from noxa.extraction.render.chunks import write_chunks
from noxa.extraction.render.markdown import write_markdown
from tests.extraction.render.helpers import GFM, URL, page_of
from tests.extraction.render.strategies import Documents


def chunks_of(html, size=2000):
    return page_of(f"<title>Guide</title>{html}", format="chunks", chunk_size=size).content.chunks


def chunk_blocks(blocks, size):
    return write_chunks(blocks, Metadata(url=URL), size, RepeatBudget())


def paragraphs(numbers):
    return "".join(
        f"<p>Paragraph {n} says a little{' more' * (n % 7)} about it.</p>" for n in numbers
    )


def test_chunks_follow_sections_and_cite_them():
    chunks = chunks_of(
        "<h1>Guide</h1><p>Intro.</p><h2 id=install>Install</h2><h3 id='on linux'>Linux</h3>"
        "<p>Use apt.</p><h3>Mac</h3><p>Use brew.</p><section id=use><h2>Use</h2>Run it.</section>"
    )
    assert [(c.url, c.heading_path, c.text) for c in chunks] == [
        (URL, ["Guide"], "# Guide\n\nIntro."),
        (f"{URL}#on%20linux", ["Guide", "Install", "Linux"], "## Install\n\n### Linux\n\nUse apt."),
        (f"{URL}#install", ["Guide", "Install", "Mac"], "### Mac\n\nUse brew."),
        (f"{URL}#use", ["Guide", "Use"], "## Use\n\nRun it."),
    ]
    assert {chunk.title for chunk in chunks} == {"Guide"}


def test_chunks_are_made_only_when_asked_for():
    assert page_of("<p>Text.</p>").content.chunks is None
    assert len(page_of("<p>Text.</p>", chunks=True).content.chunks) == 1


@pytest.mark.parametrize(
    "heading",
    [
        "<h2 id=x>Title</h2>",
        "<h2><a name=x></a>Title</h2>",
        "<h2><span id=x>Title</span></h2>",
        "<a name=x></a><h2>Title</h2>",
        "<h2>Title<a href=#x>¶</a></h2>",
        "<div><h2>Title</h2><a id=user-content-x href=#x></a></div>",
        "<div id=x><div><div><h2>Title</h2></div></div></div>",
    ],
)
def test_anchor_is_found_wherever_generators_put_it(heading):
    assert chunks_of(f"<p>Before.</p>{heading}<p>Text.</p>")[-1].url == f"{URL}#x"


def test_label_stays_with_the_heading_below_it():
    chunks = chunks_of("<h2>One</h2><p>Text.</p><div><p>New</p><h2>Two</h2><p>More.</p></div>")
    assert [chunk.text for chunk in chunks] == ["## One\n\nText.", "New\n\n## Two\n\nMore."]


def test_pdf_pages_are_cited():
    blocks = [
        *(nodes.PageStart(1), nodes.Heading(1, ["Report"]), nodes.Paragraph(["First."])),
        *(nodes.PageStart(2), nodes.Paragraph(["Second."])),
    ]
    assert [(c.url, c.heading_path, c.text) for c in chunk_blocks(blocks, 2000)] == [
        (f"{URL}#page=1", ["Report"], "# Report\n\nFirst."),
        (f"{URL}#page=2", ["Report"], "Second."),
    ]


def test_ids_are_unique_for_repeated_text():
    chunks = chunks_of("<h2>Notes</h2><p>Same.</p>" * 3)
    assert len({chunk.id for chunk in chunks}) == 3


def test_an_edit_changes_only_the_id_of_its_own_section():
    html = "<h2>A</h2><p>{}</p><h2>B</h2><p>Stays.</p>"
    before, after = chunks_of(html.format("Old.")), chunks_of(html.format("New."))
    assert before[0].id != after[0].id
    assert before[1].id == after[1].id


@pytest.mark.parametrize("position", [0, 77, 150])
def test_an_insertion_in_a_long_section_leaves_the_rest_of_it_alone(position):
    numbers = list(range(300))
    before = {chunk.id for chunk in chunks_of(paragraphs(numbers), 500)}
    numbers.insert(position, 1000)
    after = {chunk.id for chunk in chunks_of(paragraphs(numbers), 500)}
    assert len(before) > 30
    assert 1 <= len(after - before) <= 3


def test_code_that_fits_is_never_split():
    code = "\n".join(f"line_{n}()" for n in range(18))
    chunks = chunks_of(
        f"<h2>A fairly long heading</h2>{paragraphs(range(3))}<pre>{code}</pre>", 200
    )
    assert any(f"```\n{code}\n```" in chunk.text for chunk in chunks)


def test_long_code_is_split_between_lines_and_stays_fenced():
    code = "\n".join(f"    line_{n}()" for n in range(100))
    chunks = chunks_of(f"<pre class=language-python>{code}</pre>", 200)
    fences = [GFM.parse(chunk.text) for chunk in chunks]
    assert {(token.type, token.info) for (token,) in fences} == {("fence", "python")}
    assert "".join(token.content for (token,) in fences) == code + "\n"


def test_split_table_repeats_its_header():
    rows = "".join(f"<tr><td>item {n}<td>{n}" for n in range(100))
    chunks = chunks_of(f"<table><tr><th>Name<th>Count{rows}</table>", 200)
    assert all(chunk.text.startswith("| Name | Count |\n| --- | --- |\n") for chunk in chunks)
    body = [line for chunk in chunks for line in chunk.text.split("\n")[2:]]
    assert body == [f"| item {n} | {n} |" for n in range(100)]


def test_row_that_cannot_fit_keeps_its_column_names():
    chunks = chunks_of(f"<table><tr><th>Name<th>Story<tr><td>Ann<td>{'word ' * 60}</table>", 200)
    assert re.search(r"Name: Ann\s+Story: word", " ".join(chunk.text for chunk in chunks))


def test_markdown_files_are_split_like_pages():
    code = "".join(f"call({n})\n" for n in range(40))
    table = "| a | b |\n|---|---|\n" + "| 1 | 2 |\n" * 40
    blocks = [nodes.Verbatim(f"~~~js\n{code}~~~\n\n", ""), nodes.Verbatim(table, "")]
    kinds = [GFM.parse(chunk.text)[0].type for chunk in chunk_blocks(blocks, 120)]
    assert len(kinds) > 6
    assert set(kinds) == {"fence", "table_open"}


def test_code_inside_a_markdown_list_stays_fenced():
    text = "1. Run:\n\n   ```sh\n" + "   make all\n" * 40 + "   ```\n"
    options = ContentOptions(format="chunks", chunk_size=120)
    chunks = extract(Source(text, URL, "text/markdown"), options).page.content.chunks
    tokens = [token for chunk in chunks for token in GFM.parse(chunk.text)]
    assert "".join(t.content for t in tokens if t.type == "fence") == "make all\n" * 40


def test_long_paragraph_is_cut_between_sentences_and_never_inside_a_link():
    sentence = "Read <a href=/a>the first part. And the rest</a> before you go on. "
    for chunk in chunks_of(f"<p>{sentence * 20}</p>", 200):
        assert chunk.text.startswith("Read [")
        assert chunk.text.endswith("go on.")


def test_numbered_list_keeps_its_numbers():
    items = "".join(f"<li>Step number {n}</li>" for n in range(1, 41))
    lines = "\n".join(chunk.text for chunk in chunks_of(f"<ol>{items}</ol>", 100)).split("\n")
    assert lines == [f"{n}. Step number {n}" for n in range(1, 41)]


@pytest.mark.parametrize("size", [1, 20, 50, 120, 400])
def test_no_chunk_is_over_the_size_and_no_letter_is_lost(size):
    for seed in range(120):
        blocks = Documents(seed).blocks()
        texts = [chunk.text for chunk in chunk_blocks(blocks, size)]
        assert all(0 < len(text) <= size for text in texts), seed
        letters = Counter(re.findall("[éw語d]", write_markdown(blocks)))
        assert letters <= Counter("".join(texts)), seed


def test_rows_of_a_table_that_runs_over_pages_are_cited_by_their_own_page():
    rows = [[["Name"]], [["a"]], [["b"]], [["c"]]]
    blocks = [nodes.PageStart(1), nodes.Table(rows, page_starts={3: 2}), nodes.PageStart(2)]
    metadata = page_of("<p>x").metadata
    assert [
        (chunk.url, chunk.text) for chunk in write_chunks(blocks, metadata, 500, RepeatBudget())
    ] == [
        (f"{URL}#page=1", "| Name |\n| --- |\n| a |\n| b |"),
        (f"{URL}#page=2", "| Name |\n| --- |\n| c |"),
    ]
