"""What a job costs, how quick a sync is, and whether memory stays flat.

uv run python -m benchmarks.jobs
"""

import shutil
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measure import NOXA, Timing, compile_noxa, print_table, run, side_by_side
from benchmarks.sites import POSTGRESQL_MANUAL, heavy_site, light_site, served


def crawl(url: str, *flags: str | Path, watch_memory: bool = False) -> Timing:
    command = [NOXA, "crawl", url, "--depth", "99", "-f", "jsonl", *flags]
    return run(command, watch_memory=watch_memory)


def new_job(url: str, job: Path, watch_memory: bool = False) -> Timing:
    shutil.rmtree(job, ignore_errors=True)
    return crawl(url, "--job", job, watch_memory=watch_memory)


def speed_row(title: str, root: Path, start: str, job: Path) -> list[str]:
    with served(root) as (origin,):
        url = f"{origin}/{start}"
        runs = {
            "plain": partial(crawl, url),
            "job": partial(new_job, url, job),
            "sync": partial(crawl, url, "--job", job, "--sync"),
        }
        timings = side_by_side(runs, rounds=5)
    assert timings["sync"].lines == 0, "the site has not changed"
    plain, kept, sync = (timing.seconds for timing in timings.values())
    cost, gain = f"{kept / plain - 1:+.0%}", f"{kept / sync:.1f}×"
    return [title, f"{plain:.2f}", f"{kept:.2f} ({cost})", f"{sync:.2f} ({gain} faster)"]


def memory_row(pages: int, job: Path) -> list[str]:
    with served(light_site(pages)) as (origin,):
        timing = new_job(f"{origin}/0.html", job, watch_memory=True)
    return [f"{timing.lines:,}", f"{timing.seconds:.1f}", f"{timing.megabytes:.0f}"]


def main() -> None:
    compile_noxa()
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder, "job")
        rows = [
            speed_row("Heavy", heavy_site(), "0.html", job),
            speed_row("PostgreSQL manual", POSTGRESQL_MANUAL, "index.html", job),
        ]
        print_table(("Site", "Crawl, s", "With `--job`, s", "Unchanged `--sync`, s"), rows)
        rows = [memory_row(pages, job) for pages in (10_000, 100_000)]
        print_table(("Pages in the job", "Seconds", "Peak MB"), rows)


if __name__ == "__main__":
    main()
