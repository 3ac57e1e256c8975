"""The coordinator's ceiling: its CPU time per page, with two workers and 20 sites.

uv run python -m benchmarks.cluster

On one machine the workers compete with the coordinator, so the crawl's own rate says little.
One core's worth of the coordinator's crawler process is the most that any number of workers get.
"""

import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

import noxa
from benchmarks.measure import NOXA, compile_noxa, print_table
from benchmarks.sites import POSTGRESQL_MANUAL, heavy_site, served
from tests.processes import descendants, kill_all
from tests.servers import free_port, wait_for_port

HOSTS = 20
PAGES = 3000


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def row(title: str, root: Path, start: str, broker: str, redis: psutil.Process) -> list[str]:
    with (
        served(root, hosts=HOSTS) as origins,
        tempfile.TemporaryDirectory() as job,
        noxa.Client(depth=99, max_pages=PAGES, job=job, broker=broker) as client,
    ):
        run = client.crawl([f"{origin}/{start}" for origin in origins])
        next(run)
        (crawler,) = (
            c for c in descendants(psutil.Process(), "crawler") if c.ppid() == os.getpid()
        )
        before = time.perf_counter(), cpu_seconds(crawler), cpu_seconds(redis)
        pages = sum(1 for _ in run)
        after = time.perf_counter(), cpu_seconds(crawler), cpu_seconds(redis)
    rates = (pages / (end - begin) for begin, end in zip(before, after, strict=True))
    return [title, *(f"{rate:,.0f}" for rate in rates)]


def main() -> None:
    compile_noxa()
    port = free_port()
    broker = f"redis://127.0.0.1:{port}"
    with ExitStack() as stack:

        def start(*command: str) -> psutil.Process:
            process = psutil.Popen(command, stdout=subprocess.DEVNULL)
            stack.callback(lambda: kill_all([process, *descendants(process)]))
            return process

        redis = start("redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "")
        wait_for_port(port)
        for _ in range(2):
            start(NOXA, "worker", "-q", "--workers", "1", "--broker", broker)
        time.sleep(3)
        rows = [
            row("Heavy", heavy_site(), "0.html", broker, redis),
            row("PostgreSQL manual", POSTGRESQL_MANUAL, "index.html", broker, redis),
        ]
    print_table(("Pages per second", "On this machine", "Coordinator's ceiling", "Redis's"), rows)


if __name__ == "__main__":
    main()
