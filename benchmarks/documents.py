"""Time noxa and markitdown on small and large documents: `python -m benchmarks.documents`.

Each conversion runs in a process of its own, from bytes to markdown, after a small file of the same
kind has warmed it up. Large files come in two sizes, which shows how time and memory grow.
"""

import argparse
import csv
import json
import random
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import docx
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from pypdf import PdfReader, PdfWriter

from benchmarks.peers import CACHE, CORPORA, ROOT, peer_python

PEER = "markitdown[pdf,docx,xlsx]==0.1.9"
SAMPLES = CORPORA / "documents"
WARM_UP = {
    ".pdf": "masterformat_partial_numbering.pdf",
    ".docx": "equations.docx",
    ".xlsx": "test.xlsx",
    ".csv": "test_mskanji.csv",
}
WORDS = "tide harbour vessel anchor channel pilot current morning northern shallow quay".split()


def write_pdf(path, pages):
    """A real page of a paper, over and over."""
    page, writer = PdfReader(SAMPLES / "test.pdf").pages[0], PdfWriter()
    for _ in range(pages):
        writer.add_page(page)
    writer.write(path)


def write_docx(path, paragraphs):
    chance, document = random.Random(0), docx.Document()
    for number in range(paragraphs):
        if number % 20 == 0:
            document.add_heading(f"Section {number}")
        paragraph = document.add_paragraph(" ".join(chance.choices(WORDS, k=50)))
        paragraph.add_run(" in bold").bold = True
    document.save(path)


def records(count):
    chance = random.Random(0)
    yield ["id", "name", "place", "day", "amount", "boats"]
    for number in range(count):
        name, place = " ".join(chance.choices(WORDS, k=3)), chance.choice(WORDS)
        day = date(2020, 1, 1) + timedelta(chance.randrange(2000))
        yield [number, name, place, day, chance.randrange(10**7) / 100, chance.randrange(100)]


def write_xlsx(path, rows):
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for record in records(rows):
        record[4] = WriteOnlyCell(sheet, record[4])
        record[4].number_format = "#,##0.00"
        sheet.append(record)
    workbook.save(path)


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(records(rows))


LARGE = [
    (write_pdf, "pages.pdf", 300),
    (write_docx, "paragraphs.docx", 10_000),
    (write_xlsx, "rows.xlsx", 100_000),
    (write_csv, "rows.csv", 100_000),
]


def large_files(divisors):
    folder = CACHE / "documents"
    folder.mkdir(parents=True, exist_ok=True)
    for write, name, size in LARGE:
        for divisor in divisors:
            path = folder / f"{size // divisor}-{name}"
            if not path.exists():
                write(path, size // divisor)
            yield path


def measure(python, tool, path):
    script = Path(__file__).with_name("documents_worker.py")
    command = [python, "-P", script, tool, SAMPLES / WARM_UP[path.suffix], path]
    return json.loads(subprocess.check_output(command, cwd=ROOT))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="leave out the largest files")
    divisors = [10] if parser.parse_args().quick else [10, 1]
    peer = peer_python("markitdown", PEER)
    small = sorted(path for path in SAMPLES.iterdir() if path.suffix in WARM_UP)
    print("| File | noxa ms | markitdown ms | Times as fast | noxa MB | markitdown MB | Words |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | --- |")
    for path in [*small, *large_files(divisors)]:
        ours, theirs = measure(sys.executable, "noxa", path), measure(peer, "markitdown", path)
        print(
            f"| {path.name} | {ours['ms']:,.1f} | {theirs['ms']:,.1f} "
            f"| {theirs['ms'] / ours['ms']:.1f} | {ours['mb']:.0f} | {theirs['mb']:.0f} "
            f"| {ours['words']:,} / {theirs['words']:,} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
