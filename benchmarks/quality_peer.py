"""Runs in the peers' own environment: `quality_peer.py PEER text|time`, with pages on stdin."""

import gzip
import json
import sys
import time
from pathlib import Path

import rs_trafilatura
import trafilatura


def run_trafilatura(body, url, markdown):
    output_format = "markdown" if markdown else "txt"
    return trafilatura.extract(body, url=url, include_comments=False, output_format=output_format)


def run_rs_trafilatura(body, url, markdown):
    return rs_trafilatura.extract_bytes(body, url=url, output_markdown=markdown).main_content


def main():
    peer, task = sys.argv[1:]
    run = {"trafilatura": run_trafilatura, "rs-trafilatura": run_rs_trafilatura}[peer]
    results = []
    for path, url in json.load(sys.stdin):
        body = Path(path).read_bytes()
        body = gzip.decompress(body) if path.endswith(".gz") else body
        start = time.process_time()
        try:
            text = run(body, url, markdown=task == "time")
        except Exception:  # A peer that fails on a page has extracted nothing from it.
            text = ""
        results.append(time.process_time() - start if task == "time" else text or "")
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()
