"""One page, whole process: beside trafilatura's command, and a bare Scrapy download.

uv run python -m benchmarks.startup
"""

from functools import partial

from benchmarks.crawl import RIVALS, crawlers_python
from benchmarks.measure import NOXA, compile_noxa, print_table, run, side_by_side
from benchmarks.sites import heavy_site, served

ROUNDS = 15


def main() -> None:
    compile_noxa()
    python, root = crawlers_python(), heavy_site()
    by_size = sorted(root.glob("*.html"), key=lambda path: path.stat().st_size)
    page = by_size[len(by_size) // 2]
    print(f"The heavy site's median page, {page.stat().st_size / 1000:.0f} KB\n")
    rows = []
    with served(root) as (origin,):
        url = f"{origin}/{page.name}"
        pairs = {
            ("noxa --file", "trafilatura --markdown"): (
                partial(run, [NOXA, "--file", page]),
                partial(run, [python.with_name("trafilatura"), "--markdown"], stdin=page),
            ),
            ("noxa URL", "Scrapy, download only"): (
                partial(run, [NOXA, url]),
                partial(run, [python, RIVALS / "scrapy_download.py", url]),
            ),
        }
        for names, runs in pairs.items():
            ours, theirs = side_by_side(dict(zip(names, runs, strict=True)), ROUNDS).values()
            times = [f"{timing.seconds * 1000:.0f}" for timing in (ours, theirs)]
            ratio = f"{ours.seconds / theirs.seconds:.2f}"
            rows.append((f"`{names[0]}`", times[0], names[1], times[1], ratio))
    print_table(("Command", "ms", "Beside", "ms", "Ratio of times"), rows)


if __name__ == "__main__":
    main()
