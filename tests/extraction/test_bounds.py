"""Memory grows with the job, and what is too large is refused by name."""

import subprocess
import sys

import pytest

from noxa import readability
from noxa.core import limits
from noxa.core.source import Source
from noxa.extraction.documents import parts
from noxa.extraction.documents.word import read as word
from noxa.extraction.html import long_tables, parsing
from noxa.extraction.survey import survey
from tests.extraction.documents.helpers import fixture, page_of, unzipped, zipped

URL = "https://a.example/"
LONG = "x" * 100_000
W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
PARAGRAPH = "<w:p><w:r><w:t>High water</w:t></w:r></w:p>"
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def html(body):
    return f"<!doctype html>{body}".encode()


def table(cell, rows, end="</tr>\n"):
    lines = ("<tr>" + cell.format(n=n) * 4 + end for n in range(rows))
    return f"<table><tr>{'<th>Level</th>' * 4}</tr>{''.join(lines)}</table>"


def docx(body, **other_parts):
    document = f'<w:document xmlns:w="{W}"><w:body>{body}</w:body></w:document>'
    return zipped(unzipped(fixture("guide.docx")) | {"word/document.xml": document} | other_parts)


def xlsx(rows, shared="x"):
    sheet = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    strings = f"<sst>{f'<si><t>{shared}</t></si>' * 200}</sst>"
    changed = {"xl/worksheets/sheet1.xml": sheet, "xl/sharedStrings.xml": strings}
    return zipped(unzipped(fixture("dues.xlsx")) | changed)


def in_process(tmp_path, body, script):
    """Runs the script after a first extraction, which loads the libraries, and gives its lines."""
    (tmp_path / "body").write_bytes(body)
    prologue = f"""
import resource, sys
from noxa.core.options import ContentOptions
from noxa.core.source import Source
from noxa.extraction.extract import extract

def status(name):
    line = next(line for line in open("/proc/self/status") if line.startswith(name))
    return int(line.split()[1]) * 1024

def run(body):
    return extract(Source(body, "{URL}"), ContentOptions(), with_links=True).page

import noxa.extraction.documents.markdown, noxa.extraction.documents.sheets.read
run(b"<!doctype html>" + b"<p>Some words of a page that is long enough to be scored.</p>" * 300)
body = open(sys.argv[1], "rb").read()
"""
    command = [sys.executable, "-c", prologue + script, tmp_path / "body"]
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True
    ).stdout.splitlines()


@pytest.mark.parametrize(
    "page",
    [
        table("<td>{n}</td>", 300),
        table("<td>{n}", 300, end=""),
        table('<td class="a"><a href="/{n}">é &lt;{n}</a><br><b>m</b></td>', 300).upper(),
        table("<td rowspan=3>{n}</td>", 300),
        f"<form>{table('<td><p>{n}<p>more</td>', 300)}</form>",
        f"<table><tr><td><h1>Levels</h1><td>{table('<td>{n}</td>', 300)}</table>",
        f"<pre>{table('<td>{n}</td>', 300)}</pre>",
        f"<p>Text</p><!-- {table('<td>{n}</td>', 300)} -->",
        f"<p>Text</p><script>rows = `{table('<td>{n}</td>', 300)}`</script><p>More</p>",
    ],
    ids=range(9),
)
@pytest.mark.parametrize("mode", ["auto", "full"])
def test_a_table_read_in_batches_gives_the_same_page(monkeypatch, page, mode):
    def results():
        whole = page_of(html(page), url=URL, mode=mode, format="llm", chunks=True)
        return whole, survey(Source(html(page), URL)).links

    expected = results()
    monkeypatch.setattr(long_tables, "MIN_PAGE_BYTES", 0)
    monkeypatch.setattr(long_tables, "BATCH_BYTES", 1000)
    assert long_tables.set_rows_aside(html(page))[1] > 5
    assert results() == expected


@pytest.mark.parametrize("name", ["guide.docx", "dues.xlsx"])
def test_an_office_file_reads_the_same_in_pieces_of_any_size(monkeypatch, name):
    expected = page_of(fixture(name))
    monkeypatch.setattr(parts, "_READ_BYTES", 7)
    assert page_of(fixture(name)) == expected


@needs_proc
@pytest.mark.parametrize(
    ("make", "megabytes"),
    [
        # A tenth of the 60 MB that must take under 1.5 GB.
        (lambda: html(table("<td>{n}</td>", 95_000)), 120),
        (lambda: html(table('<td><a href="/{n}">{n}</a></td>', 45_000)), 140),
        (lambda: docx(PARAGRAPH * 100_000), 45),
        (lambda: docx(f"<w:tbl>{f'<w:tr><w:tc>{PARAGRAPH}</w:tc></w:tr>' * 50_000}</w:tbl>"), 45),
    ],
)
def test_peak_memory(tmp_path, make, megabytes):
    script = 'before = status("VmRSS"); print(run(body).outcome); print(status("VmHWM") - before)'
    outcome, growth = in_process(tmp_path, make(), script)
    assert outcome == "ok"
    assert int(growth) < megabytes * limits.MEGABYTE


@pytest.mark.parametrize(
    "make",
    [
        lambda: html(f'<base href="/{LONG}/">' + "".join(f"<a href={n}>a</a>" for n in range(999))),
        lambda: html(f"<table><tr><th colspan=999>{LONG}<th>b<tr>{'<td>1' * 1000}</table>"),
        lambda: html(
            f"<table><tr><th>a<th>b<tr><td rowspan=0><a href=/{LONG}>a</a>{'<td>1<tr>' * 999}"
        ),
        lambda: html(f'<meta property="og:title" content="{LONG}">' + "<h2>a</h2>b" * 999),
        lambda: html(f"<table><tr><th>{LONG}<th>b{'<tr><td>1<td>2' * 999}</table>"),
        lambda: xlsx('<row><c t="s"><v>0</v></c></row>' * 9999, shared=LONG[:9999]),
        lambda: docx(
            f'<w:p><w:fldSimple w:instr="HYPERLINK {URL}{LONG[:4000]}">'
            + "<w:r><w:t>a</w:t></w:r><w:hyperlink><w:r><w:t>b</w:t></w:r></w:hyperlink>" * 9999
            + "</w:fldSimple></w:p>"
        ),
    ],
)
def test_a_small_source_cannot_multiply_its_text(make):
    page = page_of(make(), url=URL, mode="full", chunks=True)
    assert page.outcome == "too_large"
    assert "repeat more text than the limit" in page.error


def test_too_many_elements_are_refused_before_a_tree_is_built(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TREE_NODES", 5000)
    monkeypatch.setattr(parsing, "MAX_TREE_NODES", 5000)
    sentence = "The content is over the limit of 5,000 elements and attributes."
    page = html("<p a b c>x" * 2000)
    for body in (page, docx(f"<w:p>{'<w:r/>' * 6000}</w:p>"), xlsx(f"<row>{'<c/>' * 6000}</row>")):
        refused = page_of(body)
        assert (refused.outcome, refused.error) == ("too_large", sentence)
    assert survey(Source(page)).page.error == sentence
    with pytest.raises(readability.TooManyElementsError, match="5,000"):
        readability.parse(page)


def test_what_is_read_in_pieces_has_a_limit_too(monkeypatch):
    monkeypatch.setattr(long_tables, "MAX_STREAMED_ELEMENTS", 1000)
    monkeypatch.setattr(word, "MAX_STREAMED_ELEMENTS", 1000)
    for body in (html(table("<td>{n}</td>", 90_000)), docx(PARAGRAPH * 400)):
        assert "limit of 1,000 elements" in page_of(body).error


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.md"])
def test_too_many_lines(name):
    page = page_of(b"1\n" * (limits.MAX_LINES + 1), name)
    assert page.outcome == "too_large"
    assert "4,000,000 lines" in page.error


@needs_proc
@pytest.mark.parametrize(
    "make",
    [
        lambda: html("".join(f"<p>The level on day {n}.</p>" for n in range(20_000))),
        lambda: html(table("<td>{n}</td>", 20_000)),
        lambda: b"a,b\n" + b"".join(b"%d,x\n" % n for n in range(100_000)),
        lambda: b"# Levels\n\n" + b"- *High* water\n" * 10_000,
        lambda: docx(f"<w:p>{'<w:r><w:t>word </w:t></w:r>' * 50_000}</w:p>"),
        lambda: xlsx(f"<row>{'<c><v>12</v></c>' * 9}</row>" * 8000),
    ],
)
def test_running_out_of_memory_is_too_large_and_never_a_shorter_page(tmp_path, make):
    script = """
for megabytes in (1, 2, 4, 8, 16, 32, 64, 1000):
    resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + (megabytes << 20), -1))
    page = run(body)
    print(page.outcome, page.metadata.word_count if page.ok else page.error)
    if page.ok:
        break
"""
    body = make()
    *refused, last = in_process(tmp_path, body, script)
    assert set(refused) == {f"too_large {limits.out_of_memory()}"}
    assert last == f"ok {page_of(body).metadata.word_count}"
