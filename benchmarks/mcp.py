"""The MCP server against a cold command line, and its memory over many calls.

uv run python -m benchmarks.mcp [--calls 5000]
"""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path

from tests.mcp.serving import Agent, Site, connect, html

COLD_RUNS = 10
WARM_RUNS = 200
SAMPLES = 10


def small_page(path: str) -> str:
    """About 4 KB, with words that no other page has, so that the index grows as in real use."""
    name = path.strip("/")
    sections = (
        f"<h2>Part {part}</h2><p>{f'Page {name}x{part} says a few plain things. ' * 20}</p>"
        for part in range(5)
    )
    return html(f"Page {name}", "".join(sections))


def median_ms(action, runs: int) -> float:
    action()
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds) * 1000


def compare_with_cold(agent: Agent, url: str) -> None:
    command = [Path(sys.executable).with_name("noxa"), url]
    cold = median_ms(lambda: subprocess.run(command, check=True, capture_output=True), COLD_RUNS)
    warm = median_ms(lambda: agent.call("scrape", url=url), WARM_RUNS)
    print(f"cold `noxa URL`  {cold:7.1f} ms (median of {COLD_RUNS})")
    print(f"warm `scrape`    {warm:7.1f} ms (median of {WARM_RUNS}), {warm / cold:.3f} of cold")


def watch_memory(agent: Agent, site: Site, calls: int) -> None:
    print("calls  proportional MB (server + children)  open files")
    for number in range(1, calls + 1):
        agent.call("scrape", url=f"{site.url}/{number}")
        if number % max(calls // SAMPLES, 1) == 0:
            tree = [agent.process, *agent.process.children(recursive=True)]
            sizes = [process.memory_full_info().pss / 2**20 for process in tree]
            parts = " + ".join(f"{size:.1f}" for size in sizes)
            files = sum(process.num_fds() for process in tree)
            print(f"{number:5}  {sum(sizes):6.1f} ({parts})  {files}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=5000, help="scrapes, each of a new URL")
    calls = parser.parse_args().calls
    with Site() as site, connect({"NOXA_ALLOW_PRIVATE": "1"}) as agent:
        site.fallback = small_page
        compare_with_cold(agent, f"{site.url}/0")
        watch_memory(agent, site, calls)
        site.shutdown()


if __name__ == "__main__":
    main()
