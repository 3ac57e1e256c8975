"""Whether a crawl gives each real page of a site once, on sites made by real generators.

    uv run python -m benchmarks.coverage [-v] [SITE...]
    uv run python -m benchmarks.coverage --serve SITE

A wanted page is found if it comes from one of its own URLs, with its current text. Listings, such
as a blog's tag pages, count neither way the first time. Every other `ok` page is unwanted, and so
is a second copy. The percentage is of the found and the unwanted pages together.

Needs npm, micromamba (for mdBook) and these Debian packages: nginx apache2 hugo mediawiki dokuwiki
php-cgi php-cli php-sqlite3. The first run builds the sites in .cache/sites/generated.
"""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from benchmarks.generators import scripts, static, wikis
from benchmarks.generators.site import Site
from benchmarks.measure import NOXA, print_table

SITES = {
    "mediawiki": wikis.mediawiki,
    "mediawiki-short": partial(wikis.mediawiki, short_urls=True),
    "mkdocs": static.mkdocs,
    "docusaurus": static.docusaurus,
    "mdbook": static.mdbook,
    "sessions-php": partial(scripts.sessions, "php"),
    "sessions-sid": partial(scripts.sessions, "sid"),
    "sessions-jsessionid": partial(scripts.sessions, "jsessionid"),
    "calendar": scripts.calendar,
    "sphinx": static.sphinx,
    "hugo": static.hugo,
    "dokuwiki": wikis.dokuwiki,
    "dokuwiki-new": partial(wikis.dokuwiki, is_new=True),
    "autoindex": static.autoindex,
}


@dataclass
class Crawl:
    # The path, after redirects, and the text of each `ok` page. A map gives no text.
    pages: list[tuple[str, str | None]]
    requests: int
    stderr: str
    # None if the crawl had to be stopped.
    status: int | None


@dataclass
class Score:
    missed: list[str]
    unwanted: list[str]
    listings: int


def crawl(site: Site, noxa: str, seconds: float) -> Crawl:
    with tempfile.TemporaryDirectory() as folder:
        log, output, errors = (Path(folder, name) for name in ("log", "output", "errors"))
        with site.serve(log) as origin, output.open("w") as stdout, errors.open("w") as stderr:
            command = [noxa, site.command, origin + site.start]
            if site.command == "crawl":
                command += ["--scope", site.scope, "--depth", "all", "-f", "jsonl"]
            with subprocess.Popen(command, stdout=stdout, stderr=stderr, process_group=0) as child:
                status = wait_or_kill(child, seconds)
        # What follows the last newline was cut short.
        lines = output.read_text(errors="replace").split("\n")[:-1]
        if site.command == "map":
            pages = [(url, None) for url in lines]
        else:
            given = [page for page in map(json.loads, lines) if page["outcome"] == "ok"]
            pages = [(page["metadata"]["url"], page["content"]["markdown"]) for page in given]
        return Crawl(
            [(url.removeprefix(origin), text) for url, text in pages],
            log.read_bytes().count(b"\n"),
            errors.read_text(),
            status,
        )


def wait_or_kill(process: subprocess.Popen[bytes], seconds: float) -> int | None:
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        # As with Ctrl-C, so that it writes what it has.
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(10)
        return None
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)


def score(site: Site, pages: list[tuple[str, str | None]]) -> Score:
    by_path = {path: page for page in site.wanted for path in page.paths}
    missing, listed, unwanted = set(site.wanted), set(), []
    for given, text in pages:
        path = unquote(re.sub(site.session_id, "", given))
        page = by_path.get(path)
        if page in missing and (text is None or page.marker in text):
            missing.remove(page)
        elif path in site.listings and path not in listed:
            listed.add(path)
        elif page in missing:
            unwanted.append(f"{given} (without its text)")
        else:
            unwanted.append(f"{given} (again)" if page or path in listed else given)
    return Score(sorted(page.paths[0] for page in missing), sorted(unwanted), len(listed))


def measure(name: str, noxa: str, seconds: float, *, verbose: bool) -> list[object]:
    site = SITES[name]()
    result = crawl(site, noxa, seconds)
    scored = score(site, result.pages)
    if verbose:
        print(f"## {name}")
        for label, paths in (("missed", scored.missed), ("unwanted", scored.unwanted)):
            for path in paths:
                print(f"{label}: {path}")
        print(result.stderr, flush=True)
    found, unwanted = len(site.wanted) - len(scored.missed), len(scored.unwanted)
    return [
        name,
        f"{found} of {len(site.wanted)}",
        f"{unwanted} ({unwanted / max(found + unwanted, 1):.0%})",
        scored.listings,
        result.requests,
        f"stopped after {seconds:g} s" if result.status is None else f"exit {result.status}",
    ]


def serve(site: Site) -> None:
    with tempfile.NamedTemporaryFile() as log, site.serve(Path(log.name)) as origin:
        print(origin + site.start, flush=True)
        print(f"Access log: {log.name}", file=sys.stderr)
        signal.pause()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sites", nargs="*", metavar="SITE", help=f"of: {', '.join(SITES)}")
    parser.add_argument("-v", "--verbose", action="store_true", help="list the wrong URLs")
    parser.add_argument("--serve", choices=SITES, metavar="SITE", help="only serve this site")
    parser.add_argument("--noxa", default=NOXA, help="the executable to measure")
    parser.add_argument("--seconds", type=float, default=120, help="the limit for each crawl")
    options = parser.parse_args()
    if unknown := set(options.sites) - set(SITES):
        parser.error(f"no such site: {', '.join(sorted(unknown))}")
    # So that the servers are stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        if options.serve:
            serve(SITES[options.serve]())
            return
        verbose = options.verbose or bool(options.sites)
        rows = [
            measure(name, options.noxa, options.seconds, verbose=verbose)
            for name in options.sites or SITES
        ]
        print_table(["Site", "Wanted found", "Unwanted", "Listings", "Requests", "End"], rows)


if __name__ == "__main__":
    main()
