"""Generated pages, documents and sitemaps for `benchmarks.wide`."""

import csv
import random
from collections.abc import Iterable
from pathlib import Path

import docx
import openpyxl

from benchmarks.peers import CACHE

WORDS = "the a of crawl page table river stone market light number small open write under".split()
HEAD = "<!doctype html><title>Generated</title><style>h2 { color: #b34700 }</style>"


def write_all(scales: Iterable[int]) -> Path:
    folder = CACHE / "sites" / "wide"
    folder.mkdir(parents=True, exist_ok=True)
    for scale in scales:
        if not (folder / f"{scale}-index.xml").exists():
            _write_pages(folder, scale)
            _write_documents(folder, scale)
            _write_sitemaps(folder, scale)
    return folder


def _sentence(draw: random.Random, length: int = 18) -> str:
    return f"{' '.join(draw.choices(WORDS, k=length)).capitalize()}, {draw.randrange(1000)}. "


def _rows(count: int) -> list[list[object]]:
    draw = random.Random(count)
    rows = [[n, draw.choice(WORDS), draw.random() * 100, _sentence(draw, 4)] for n in range(count)]
    return [["Number", "Kind", "Price", "Note"], *rows]


def _section(draw: random.Random, number: int) -> str:
    paragraph = (
        f"<p>{_sentence(draw)}<a href='/{number}'>{_sentence(draw, 3)}</a>{_sentence(draw)}</p>"
    )
    items = "".join(f"<li><b>{n}</b> {_sentence(draw, 8)}</li>" for n in range(4))
    text = "".join(f"<p>{_sentence(draw, 40)}</p>" for _ in range(2))
    code = f"<pre><code>print({number})</code></pre>"
    heading = f"<h2 id='s{number}'>Part {number}</h2>"
    return f"<section>{heading}{paragraph}{text}<ul>{items}</ul>{code}</section>"


def _write_pages(folder: Path, scale: int) -> None:
    draw = random.Random(scale)
    cells = ("".join(f"<td>{cell}</td>" for cell in row) for row in _rows(5000 * scale))
    bodies = {
        "page": "".join(_section(draw, number) for number in range(1800 * scale)),
        "table": f"<table><tr>{'</tr><tr>'.join(cells)}</tr></table>",
        "links": "".join(
            f"<li><a href='1-rows.csv?{n}'>Item {n}</a>" for n in range(10_000 * scale)
        ),
    }
    for name, body in bodies.items():
        (folder / f"{scale}-{name}.html").write_text(f"{HEAD}<main><h1>Generated</h1>{body}</main>")


def _write_documents(folder: Path, scale: int) -> None:
    rows, draw = _rows(10_000 * scale), random.Random(scale)
    with (folder / f"{scale}-rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for row in rows:
        sheet.append(row)
    workbook.save(folder / f"{scale}-rows.xlsx")
    report = docx.Document()
    for number in range(500 * scale):
        report.add_heading(f"Part {number}", 2)
        report.add_paragraph(_sentence(draw, 60))
    report.save(str(folder / f"{scale}-report.docx"))


def _write_sitemaps(folder: Path, scale: int) -> None:
    names = [f"{scale}-map-{number}.xml" for number in range(2 * scale)]
    for name in names:
        entries = (
            f"<url><loc>/{name[:-4]}/item-{n}</loc><lastmod>2026-05-01</lastmod></url>"
            for n in range(50_000)
        )
        (folder / name).write_text(f"<urlset>{''.join(entries)}</urlset>")
    listed = "".join(f"<sitemap><loc>/{name}</loc></sitemap>" for name in names)
    (folder / f"{scale}-index.xml").write_text(f"<sitemapindex>{listed}</sitemapindex>")
