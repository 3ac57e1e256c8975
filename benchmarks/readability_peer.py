"""Runs in readability-lxml's own environment: the seconds for one pass over the pages on stdin."""

import json
import sys
import time

from readability import Document


def one_pass(pages, url):
    start = time.perf_counter()
    for page in pages:
        document = Document(page, url=url)
        document.summary()
        document.short_title()
    return time.perf_counter() - start


if __name__ == "__main__":
    job = json.load(sys.stdin)
    print(min(one_pass(job["pages"], job["url"]) for _ in range(job["passes"])))
