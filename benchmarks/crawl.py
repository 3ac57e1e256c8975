"""Whole crawls beside Scrapy with trafilatura, and crawlberg.

uv run python -m benchmarks.crawl [ROUNDS]

The light site takes little time and varies more, so it gets twice the rounds, and one.
"""

import sys
from functools import partial
from pathlib import Path

from benchmarks.measure import NOXA, compile_noxa, print_table, run, side_by_side
from benchmarks.peers import peer_python
from benchmarks.sites import POSTGRESQL_MANUAL, heavy_site, served

RIVALS = Path(__file__).parent / "rivals"


def crawlers_python() -> Path:
    return peer_python("crawlers", "scrapy==2.20.*", "trafilatura==2.4.*", "crawlberg==1.12.*")


def compare(title: str, root: Path, start: str, rounds: int) -> None:
    python = crawlers_python()
    sizes = [path.stat().st_size for path in root.glob("*.html")]
    print(f"{title}: {len(sizes):,} files of {sum(sizes) / len(sizes) / 1000:.0f} KB on average\n")
    with served(root) as (origin,):
        url = f"{origin}/{start}"
        commands = {
            "noxa": [NOXA, "crawl", url, "--depth", "99", "-f", "jsonl"],
            "crawlberg": [python, RIVALS / "crawlberg_crawl.py", url],
            "Scrapy with trafilatura": [python, RIVALS / "scrapy_trafilatura.py", url],
        }
        memory = {name: run(argv, watch_memory=True).megabytes for name, argv in commands.items()}
        timings = side_by_side({n: partial(run, argv) for n, argv in commands.items()}, rounds)
    # noxa also writes a line for each frame that is missing, which is no page.
    pages = {name: min(timing.lines, len(sizes)) for name, timing in timings.items()}
    rates = {name: pages[name] / timing.seconds for name, timing in timings.items()}
    rows = [
        (
            name,
            pages[name],
            f"{rate:.0f}",
            " to ".join(f"{pages[name] / s:.0f}" for s in reversed(timings[name].spread)),
            f"{rates['noxa'] / rate:.2f}×",
            f"{memory[name]:.0f}",
        )
        for name, rate in rates.items()
    ]
    print_table(("Crawler", "Pages", "Pages per second", "Range", "noxa's lead", "Peak MB"), rows)


def main() -> None:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 5
    compile_noxa()
    compare("Heavy site", heavy_site(), "0.html", rounds)
    compare("PostgreSQL manual", POSTGRESQL_MANUAL, "index.html", 2 * rounds + 1)


if __name__ == "__main__":
    main()
