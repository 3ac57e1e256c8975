"""Crawl Debian's PostgreSQL and Python manuals with an installed `noxa`, from outside the checkout.

python -m tests.crawl_manuals PATH/TO/noxa

The pages must be exactly those that a walk of the files with the standard library reaches.
"""

import subprocess
import sys
import tempfile
from html.parser import HTMLParser
from urllib.parse import unquote, urljoin, urlsplit

from benchmarks.sites import POSTGRESQL_MANUAL, PYTHON_MANUAL, served
from tests.processes import json_lines


class Anchors(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.hrefs = set()
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        if tag == "a" and (href := dict(attributes).get("href")):
            self.hrefs.add(href.strip().partition("#")[0])


def reachable(root):
    found, pending = {"/index.html"}, ["/index.html"]
    while pending:
        path = pending.pop()
        for href in Anchors((root / path[1:]).read_text()).hrefs:
            target = urlsplit(urljoin(path, href))
            linked = unquote(target.path)
            is_page = (
                not target.scheme and linked.endswith(".html") and (root / linked[1:]).exists()
            )
            if is_page and linked not in found:
                found.add(linked)
                pending.append(linked)
    return found


def crawled(noxa, root):
    with served(root) as (origin,), tempfile.TemporaryDirectory() as folder:
        command = [noxa, "crawl", f"{origin}/index.html", "--depth", "99", "-f", "jsonl"]
        output = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout
    pages = [page for page in json_lines(output.decode()) if page["outcome"] == "ok"]
    return [
        page["url"].removeprefix(origin) for page in pages if page["content_type"] == "text/html"
    ]


if __name__ == "__main__":
    for manual in (POSTGRESQL_MANUAL, PYTHON_MANUAL):
        paths, expected = crawled(sys.argv[1], manual), reachable(manual)
        print(f"{manual}: {len(paths)} pages crawled, {len(expected)} reachable")
        if sorted(paths) != sorted(expected):
            sys.exit(f"They differ in {sorted(set(paths) ^ expected)[:20]}")
