"""The time from HTML text to an article, beside readability-lxml and Readability.js on linkedom.

    uv run python -m benchmarks.readability

Each makes several passes over Mozilla's test pages in one process, and its best pass counts, so
start-up is left out and Node's compiler is warm. Needs node and npm.
"""

import argparse
import json
import os
import subprocess
import time

from benchmarks.peers import CACHE, ROOT, peer_python
from noxa import readability
from training import corpora

URL = "http://fakehost/test/page.html"
READABILITY_LXML = "0.9"
READABILITY_JS = "0.6.0"
LINKEDOM = "0.18.15"


def noxa_seconds(pages: list[str]) -> float:
    start = time.perf_counter()
    for page in pages:
        readability.parse(page, URL)
    return time.perf_counter() - start


def readability_lxml_seconds(job: bytes) -> float:
    python = peer_python("readability-lxml", f"readability-lxml=={READABILITY_LXML}")
    # Without -P, the peer would import this file as `readability`.
    command = [python, "-P", ROOT / "benchmarks" / "readability_peer.py"]
    return float(subprocess.check_output(command, input=job))


def readability_js_seconds(job: bytes) -> float:
    folder = CACHE / "peers" / "readability-js"
    packages = [f"@mozilla/readability@{READABILITY_JS}", f"linkedom@{LINKEDOM}"]
    subprocess.run(["npm", "install", "--silent", "--prefix", folder, *packages], check=True)
    command = ["node", ROOT / "benchmarks" / "readability_peer.cjs"]
    environment = os.environ | {"NODE_PATH": str(folder / "node_modules")}
    return float(subprocess.check_output(command, input=job, env=environment))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passes", type=int, default=3)
    passes = parser.parse_args().passes
    pages = [sample.body().decode() for sample in corpora.readability()]
    job = json.dumps({"pages": pages, "url": URL, "passes": passes}).encode()
    ours = min(noxa_seconds(pages) for _ in range(passes))
    seconds = {
        "noxa.readability": ours,
        f"readability-lxml {READABILITY_LXML}": readability_lxml_seconds(job),
        f"Readability.js {READABILITY_JS} on linkedom {LINKEDOM}": readability_js_seconds(job),
    }
    print(f"| {len(pages)} pages | ms per page | Against noxa |\n|---|---|---|")
    for name, taken in seconds.items():
        print(f"| {name} | {1000 * taken / len(pages):.1f} | {taken / ours:.1f}× |")


if __name__ == "__main__":
    main()
