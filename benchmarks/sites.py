"""Sites for the benchmarks, served by nginx on loopback."""

import gzip
import random
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.peers import CACHE, CORPORA
from tests.servers import free_port, wait_for_port

POSTGRESQL_MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")
PYTHON_MANUAL = Path("/usr/share/doc/python3.11/html")
HEAVY_PAGES = 1000

_LINK = re.compile(
    rb"""(<a(?:rea)?\s(?:"[^"]*"|'[^']*'|[^>"'])*?(?<![\w-])href\s*=\s*)("[^"]*"|'[^']*'|[^\s>]+)""",
    re.I,
)
# These would lead a crawler elsewhere, or make it skip the page.
_DIRECTIONS = re.compile(
    rb"<base\b[^>]*>|<link\b[^>]*>|<meta\b[^>]*(?:refresh|robots)[^>]*>|\bnofollow\b", re.I
)
_CONFIG = """
daemon off; master_process off; pid {folder}/pid; error_log /dev/null;
events {{ worker_connections 4096; }}
http {{
    types {{ text/html html; text/plain txt py; text/xml xml; }}
    access_log off; sendfile on; keepalive_requests 1000000; client_body_temp_path {folder};
    {limit}
    server {{ {listen} root {root}; {rules} }}
}}
"""


@contextmanager
def served(root: Path, *, hosts: int = 1, rules: str = "", rate: int = 0) -> Iterator[list[str]]:
    """The origins at which `root` is served, each on a loopback address of its own.

    With `rate`, nginx refuses more requests a second than that.
    """
    port = free_port()
    addresses = [f"127.0.0.{number + 1}:{port}" for number in range(hosts)]
    listen = " ".join(f"listen {address};" for address in addresses)
    limit = f"limit_req_zone all zone=z:1m rate={rate}r/s; limit_req zone=z;" if rate else ""
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "nginx.conf")
        config.write_text(
            _CONFIG.format(folder=folder, listen=listen, root=root, rules=rules, limit=limit)
        )
        server = subprocess.Popen(["nginx", "-e", "/dev/null", "-c", config])
        try:
            wait_for_port(port)
            yield [f"http://{address}" for address in addresses]
        finally:
            server.terminate()
            server.wait()


def heavy_site() -> Path:
    """Raw corpus pages whose links all point at each other."""
    folder = CACHE / "sites" / "heavy"
    if not (folder / f"{HEAVY_PAGES - 1}.html").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for number, page in zip(range(HEAVY_PAGES), _raw_pages(), strict=False):
            (folder / f"{number}.html").write_bytes(_relinked(page, number))
    return folder


def light_site(pages: int) -> Path:
    """A tree of short pages, ten links wide."""
    folder = CACHE / "sites" / f"light-{pages}"
    if not (folder / f"{pages - 1}.html").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for number in range(pages):
            children = range(10 * number + 1, min(10 * number + 11, pages))
            menu = "".join(f'<a href="/{child}.html">Page {child}</a> ' for child in children)
            text = f"<p>This is page {number}, which says the same thing several times.</p>" * 8
            page = f"<title>Page {number}</title><nav>{menu}</nav><main>{text}</main>"
            (folder / f"{number}.html").write_text(page)
    return folder


def _raw_pages() -> Iterator[bytes]:
    """All of `multilingual`, then the pages of `wcxb` that still have their scripts."""
    for part in ("multilingual", "wcxb"):
        for path in sorted((CORPORA / part).rglob("*.html*")):
            page = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            if part == "multilingual" or (b"<script" in page and len(page) < 400_000):
                yield page


def _relinked(page: bytes, number: int) -> bytes:
    draw = random.Random(number)
    page = _LINK.sub(
        lambda match: b'%s"/%d.html"' % (match[1], draw.randrange(HEAVY_PAGES)),
        _DIRECTIONS.sub(b"", page),
    )
    # So that every page is reached, however few links the others have.
    onward = b'<a href="/%d.html">Next</a></body>' % ((number + 1) % HEAVY_PAGES)
    return page.replace(b"</body>", onward, 1)
