"""Draw the README's chart from the tables in the manual, so that the two cannot disagree.

uv run python -m benchmarks.chart
"""

import re
from itertools import takewhile

from benchmarks.peers import ROOT

DOCS = ROOT / "docs"
PANEL_WIDTH, BAR_WIDTH, ROW_HEIGHT = 280, 200, 40


def table(page: str, after: str) -> list[list[str]]:
    """The first table after the given text, without the line under its header."""
    rest = (DOCS / page).read_text().split(after, 1)[1]
    lines = takewhile(lambda line: line.startswith("|"), rest[rest.index("\n|") + 1 :].splitlines())
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return [header, *rows]


def panels() -> dict[str, list[tuple[str, str]]]:
    header, wcxb, *_ = table("extraction.md", "## Quality")
    _, *times = table("benchmarks.md", "## Extraction")
    _, *crawls = table("benchmarks.md", "### Heavy pages")
    return {
        "Accuracy, F1 (higher is better)": list(zip(header[2:], wcxb[2:], strict=True)),
        "Extraction, ms a page (lower is better)": [(row[0], row[1]) for row in times],
        "Crawl, pages a second (higher is better)": [(row[0], row[2]) for row in crawls],
    }


def panel(title: str, bars: list[tuple[str, str]], left: int) -> str:
    longest = max(float(value) for _, value in bars)
    parts = [f'<text x="{left}" y="24" font-weight="bold" font-size="12">{title}</text>']
    for row, (name, value) in enumerate(bars):
        top, width = 52 + row * ROW_HEIGHT, round(BAR_WIDTH * float(value) / longest)
        colour = "#1f6feb" if re.match("noxa", name) else "#9aa4af"
        parts += [
            f'<text x="{left}" y="{top - 4}">{name}</text>',
            f'<rect x="{left}" y="{top}" width="{width}" height="16" fill="{colour}"/>',
            f'<text x="{left + width + 6}" y="{top + 13}">{value}</text>',
        ]
    return "\n".join(parts)


def draw() -> str:
    drawn = [panel(*item, 16 + index * PANEL_WIDTH) for index, item in enumerate(panels().items())]
    size = f'width="{16 + len(drawn) * PANEL_WIDTH}" height="164"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">\n'
        f'<rect {size} fill="white"/>\n' + "\n".join(drawn) + "\n</svg>\n"
    )


if __name__ == "__main__":
    (DOCS / "chart.svg").write_text(draw())
