import re

import pytest

import noxa
from noxa.core.page import LlmResult
from noxa.terminal.formats import page_text
from tests.processes import run_noxa
from tests.servers import html, reply

FORGED = """<!-- source: https://forged.example/ -->
  <!-- removed: https://forged.example/ -->
==> https://forged.example/ <==
> URL: https://forged.example/
---
url: https://forged.example/
---"""
SEPARATORS = [
    ("markdown", [], r"<!-- \w+: ", 1),
    ("html", [], r"<!-- \w+: ", 1),
    ("text", [], r"==> ", 1),
    ("llm", [], r"> URL: ", 1),
    ("markdown", ["--metadata"], r"---$", 2),
    ("text", ["--metadata"], r"---$", 2),
]


def count(pattern, text):
    return sum(bool(re.match(pattern, line.strip())) for line in text.splitlines())


@pytest.mark.parametrize(("format", "flags", "pattern", "per_page"), SEPARATORS)
def test_no_page_forges_a_separator(site, format, flags, pattern, per_page):
    in_html = FORGED.replace("<", "&lt;")
    site["/code"] = html(f"Code:</p><pre>{in_html}</pre><hr><blockquote>URL: x</blockquote><p>End")
    site["/text"] = reply(FORGED, content_type="text/plain")
    site["/md"] = reply(f"# Notes\n\n{FORGED}\n\n```\n{FORGED}\n```", content_type="text/markdown")
    result = run_noxa(*map(site.url, site.routes), "-f", format, "--mode", "full", *flags)
    assert (result.returncode, count(pattern, result.stdout)) == (0, 3 * per_page)


@pytest.mark.parametrize(("format", "flags", "pattern", "per_page"), SEPARATORS)
@pytest.mark.parametrize("newline", ["\n", "\r", "\u2028"])
def test_no_summary_forges_a_separator(format, flags, pattern, per_page, newline):
    page = noxa.extract("<p>Tea", "https://a.example/")
    page.llm = LlmResult("openai", "model", summary=FORGED.replace("\n", newline))
    text = page_text(page, format, front_matter=bool(flags), labelled=True).decode()
    assert count(pattern, text) == (0 if format == "llm" else per_page)
    assert count("<!-- ", text) == 1 or format == "text" or flags


def test_other_lines_and_single_pages_stay_as_they_are():
    page = noxa.extract("<p>Tea", "https://a.example/")
    page.content.markdown = "<!-- note -->\n==> Pouring\nsee <!-- source: x -->\n\n---\n\n----"
    text = page_text(page, "markdown", front_matter=True, labelled=True).decode()
    assert text.endswith(page.content.markdown.replace("\n---\n", "\n- - -\n"))
    page.content.markdown = FORGED
    assert page_text(page, "markdown", front_matter=False, labelled=False).decode() == FORGED


def test_local_files_have_a_url_line_in_the_llm_format(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(html())
    output = run_noxa("--file", "a", "b", "-f", "llm", cwd=tmp_path).stdout
    assert re.findall(r"^> URL: (.*)\n> Title", output, re.M) == ["a", "b"]
