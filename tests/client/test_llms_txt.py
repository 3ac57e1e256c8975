import random

import pytest
from markdown_it import MarkdownIt

import noxa
from noxa.core.page import Metadata, Page
from tests.processes import run_noxa
from tests.servers import html, reply

SITE = "https://tides.test"


def page(path, title=None, description=None, *, depth=1, outcome="ok", site_name=None):
    url = path if "://" in path else SITE + path
    made = Page.without_content(url, outcome, None)
    made.metadata = Metadata(title, description, url=url, site_name=site_name)
    made.depth = depth
    return made


def headings(pages, **options):
    return [line for line in noxa.llms_txt(pages, **options).splitlines() if line[:1] == "#"]


def test_the_index_is_the_same_in_any_order():
    pages = [
        page("/docs/", "Tides", "Tide tables.", depth=0),
        page("/docs/about/", "About | Docs | Tides", "Who we are."),
        page("/docs/ports.html", "All harbours | Docs | Tides", "Sea."),
        page("/docs/ports/pier-10", "Pier 10 - North | Docs | Tides", "Sea."),
        page("/docs/ports/pier-2", "Pier 2 | Docs | Tides", "Sea."),
        page("/docs/how_to/read%20a-table.pdf", None, "Tide tables."),
        page("/docs/gone", "Not found", outcome="http_error"),
        page("/docs/index.html", "Tides", outcome="duplicate"),
    ]
    pages[-1].duplicate_of = f"{SITE}/docs/"
    expected = f"""# Tides

> Tide tables.

## Pages

- [Tides]({SITE}/docs/)
- [About]({SITE}/docs/about/): Who we are.

## How to

- [Read a table]({SITE}/docs/how_to/read%20a-table.pdf)

## All harbours

- [All harbours]({SITE}/docs/ports.html)
- [Pier 2]({SITE}/docs/ports/pier-2)
- [Pier 10 - North]({SITE}/docs/ports/pier-10)
"""
    for seed in range(10):
        random.Random(seed).shuffle(pages)
        assert noxa.llms_txt(pages) == expected


def test_the_name_of_the_site():
    root, guide = page("/", "Tides"), page("/guide/", "Overview", depth=0)
    assert headings([page("/", "Start", depth=0, site_name="Tides Ltd")])[0] == "# Tides Ltd"
    assert headings([root, guide])[0] == "# Tides"
    assert headings([guide, page("/faq", "FAQ")])[0] == "# tides.test"
    listed = [page("/", "Tides", depth=0), page("/a/b", "Brest", depth=0)]
    assert headings(listed)[0] == "# Tides"
    assert headings(listed, start="tides.test/a/b")[0] == "# Brest"


def test_a_start_page_that_is_a_duplicate_leads_to_its_original():
    start = page("/a/index.html", depth=0, outcome="duplicate")
    start.duplicate_of = f"{SITE}/a/"
    text = noxa.llms_txt([page("/", "Root"), start, page("/a/", "Tides", "Tables.")])
    assert text.startswith("# Tides\n\n> Tables.\n")


def test_an_ending_that_tells_pages_apart_stays():
    titles = ["Install - Linux", "Upgrade - Linux", "Install - Mac"]
    text = noxa.llms_txt(page(f"/{number}", title) for number, title in enumerate(titles))
    assert all(f"[{title}]" in text for title in titles)


def test_headings_and_link_texts_tell_their_pages_apart():
    pages = [page("/", "Tides", depth=0), page("https://blog.tides.test/", "Blog")]
    for folder in ("/east", "/west", "/optional", "https://blog.tides.test/news"):
        pages += [page(f"{folder}/", "List"), page(f"{folder}/2", "List")]
    assert headings(pages)[1:] == [
        f"## {name}"
        for name in (
            *("Pages", "East", "Optional pages", "West"),
            *("blog.tides.test", "blog.tides.test: List"),
        )
    ]
    assert f"- [List (/east/2)]({SITE}/east/2)" in noxa.llms_txt(pages)


@pytest.mark.parametrize(
    "text",
    [
        "a](http://other.test) [b",
        "one\n\n## Two\r\n- [x](y)\u2028three",
        "<script>x</script> <!-- c",
        "# *bold* `code` &amp; #",
        "ends in \\",
        "[!NOTE]",
        "[x]: y",
        "1. ![i](j) _k_",
    ],
)
def test_page_text_stays_text(text):
    url = f"{SITE}/a/b_(c)/[d]?e=)&copy;"
    pages = [page("/", text, text, depth=0), page("/a/", text), page(url, f"{text}!", f"{text}.")]
    tokens = MarkdownIt().parse(noxa.llms_txt(pages))
    lines = [token.children for token in tokens if token.type == "inline"]
    plain = " ".join(text.split())
    assert ["".join(part.content for part in line) for line in lines] == [
        *(plain, plain, "Pages", plain, plain, plain),
        f"{plain}!: {plain}.",
    ]
    kinds = [part.type for line in lines for part in line if part.type != "text"]
    assert kinds == ["link_open", "link_close"] * 3
    assert lines[-1][0].attrs["href"] == MarkdownIt().normalizeLink(url)


def test_no_page_gives_no_index_and_changes_are_refused():
    assert noxa.llms_txt([page("/", outcome="failed")]) == ""
    changed = page("/")
    changed.change = "changed"
    with pytest.raises(noxa.UsageError, match="only changes"):
        noxa.llms_txt([changed])


def test_the_command_line_writes_it_from_a_crawl_a_batch_and_a_job(site, tmp_path):
    head = '<meta name="description" content="Tide tables.">'
    site["/"] = html("Home.", ["/ports/brest", "/gone"], "Tides", head)
    site["/ports/brest"] = html("High water.", title="Brest")
    expected = noxa.llms_txt(noxa.crawl(site.url()))
    assert expected.endswith(f"## Ports\n\n- [Brest]({site.url('/ports/brest')})\n")
    assert run_noxa(site.url(), site.url("/ports/brest"), "-f", "llms-txt").stdout == expected

    crawl, file = ["crawl", site.url(), "-f", "llms-txt"], tmp_path / "llms.txt"
    result = run_noxa(*crawl, "--output-dir", tmp_path)
    assert (result.returncode, result.stdout, file.read_text()) == (0, "", expected)

    run_noxa("crawl", site.url(), "--job", tmp_path / "job")
    site["/"] = reply(status=404)
    assert run_noxa(*crawl, "--job", tmp_path / "job").stdout == expected
    assert run_noxa(*crawl, "-o", file).returncode == 1
    assert file.read_text() == expected
