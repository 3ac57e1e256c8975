"""Every `python` and `sh` example in the README and the manual runs, against a loopback site."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.processes import BIN
from tests.servers import html, reply

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```$", re.M | re.S)
ARTICLE = html(
    "A paragraph that is long enough to be an article, with commas, and more. " * 12,
    ["/docs/"],
    "An example",
)


def examples():
    for page in PAGES:
        for number, (language, code) in enumerate(EXAMPLE.findall(page.read_text()), 1):
            yield pytest.param(language, code, id=f"{page.stem}-{number}")


@pytest.mark.parametrize(("language", "code"), list(examples()))
def test_example(language, code, site, tmp_path):
    site["/robots.txt"] = reply(status=404)
    site["/sitemap.xml"] = f"<urlset><url><loc>{site.url('/docs/')}</loc></url></urlset>"
    site.fallback = ARTICLE
    (tmp_path / "page.html").write_text(ARTICLE)
    runner = [sys.executable, "-c"] if language == "python" else ["bash", "-euo", "pipefail", "-c"]
    result = subprocess.run(
        [*runner, code.replace("https://example.com", site.origin)],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode == 0, result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
