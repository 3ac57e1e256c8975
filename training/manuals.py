"""Pages of software manuals that Debian packages, labelled by their generators' own markup.

The corpora have few plain, long or index-like pages, and manuals are full of them.
"""

import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

from lxml.cssselect import CSSSelector

from benchmarks.peers import CACHE
from noxa.core.decoding import decode
from noxa.extraction.html.parsing import parse_html
from training.corpora import Sample, lines_of, words

_PAGES_PER_MANUAL = 22
_MAX_PAGE_BYTES = 200_000
_MIN_WORDS = 25
_DOCBOOK = "body", ".navheader, .navfooter"

# Package: the element that holds the content, and what in it is not content.
MANUALS = {
    "apache2-doc": ("#page-content", ".toplang, #quickview, .top, .outofdate"),
    "debian-reference-ja": _DOCBOOK,
    "diffutils-doc": ("body", "div.header"),
    "git-doc": ("body", "#footer"),
    "libcommons-lang3-java-doc": ("main", "nav"),
    "libjsoncpp-doc": ("body", "#top, .summary, .footer"),
    "maint-guide-ru": _DOCBOOK,
    "mkdocs-doc": ("[role=main]", "nav"),
    "nodejs-doc": ("#apicontent", "nav"),
    "python-django-doc": ("#yui-main", "nav"),
    "python-scrapy-doc": ("[role=main]", "nav"),
    "sqlite3-doc": ("body", "body > .nosearch:first-child"),
}


def manuals() -> Iterator[Sample]:
    for package, (content, clutter) in MANUALS.items():
        folder = _unpacked(package)
        paths = sorted(path for path in folder.rglob("*.html") if not path.is_symlink())
        random.Random(package).shuffle(paths)
        count = 0
        for path in paths:
            text = _content(path, content, clutter)
            if len(words(text)) >= _MIN_WORDS:
                name = str(path.relative_to(folder.parent))
                url = f"https://example.com/{path.name}"
                yield Sample("manuals", name, path, url, package, "documentation", text)
                if (count := count + 1) == _PAGES_PER_MANUAL:
                    break


def _content(path: Path, content: str, clutter: str) -> str:
    if path.stat().st_size > _MAX_PAGE_BYTES:
        return ""
    found = CSSSelector(content)(parse_html(decode(path.read_bytes())))
    if not found:
        return ""
    for element in CSSSelector(f"{clutter}, script, style")(found[0]):
        element.clear(keep_tail=True)
    return lines_of(found[0])


def _unpacked(package: str) -> Path:
    folder = CACHE / "manuals" / package
    if not (folder / "usr").exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, check=True)
        subprocess.run(["dpkg", "-x", next(folder.glob("*.deb")), folder], check=True)
    return folder
