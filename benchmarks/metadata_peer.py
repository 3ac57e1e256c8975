"""Runs in the peers' own environment: trafilatura's metadata for the pages listed on stdin."""

import gzip
import json
import sys
from pathlib import Path

import trafilatura


def read(path, url):
    body = Path(path).read_bytes()
    found = trafilatura.extract_metadata(
        gzip.decompress(body) if path.endswith(".gz") else body, url
    )
    return {"title": found.title, "author": found.author, "date": found.date}


if __name__ == "__main__":
    json.dump([read(path, url) for path, url in json.load(sys.stdin)], sys.stdout)
