"""The entry point: modes, selectors, outcomes, and input that must never crash it."""

import json
import random
import re

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noxa.core.errors import UsageError
from noxa.core.options import ContentOptions
from noxa.core.source import Source
from noxa.extraction.extract import extract
from noxa.extraction.html.css import check_selector
from tests.extraction.render.helpers import GFM, URL, markdown_of, page_of

MODES = ["auto", "article", "full"]
PROSE = "The tide comes in twice a day, and the boats in the harbour rise and fall with it. " * 4
SITE = (
    "<title>Tides</title><nav><a href=/>Home</a> <a href='/about#us'>About</a></nav>"
    f"<main><h1>Tides</h1><p class=lead>{PROSE}</p><p>Before <span class=ad>advert</span> after. "
    f"{PROSE}</p></main><footer>Imprint</footer>"
)


@pytest.mark.parametrize("mode", MODES)
def test_modes(mode):
    page = page_of(SITE, mode=mode)
    assert (page.outcome, page.error, page.content_type) == ("ok", None, "text/html")
    assert f"# Tides\n\n{PROSE.strip()}" in page.content.markdown
    assert ("Imprint" in page.content.markdown) == (mode == "full")


@pytest.mark.parametrize("mode", MODES)
def test_selectors_in_every_mode(mode):
    assert markdown_of(SITE, mode=mode, include=("footer", "h1")) == "# Tides\n\nImprint"
    assert "Before after." in markdown_of(SITE, mode=mode, exclude=(".ad",))
    assert markdown_of(SITE, mode=mode, include=("main", "h1"), exclude=("p",)) == "# Tides"
    main = markdown_of(SITE, mode=mode, only_main_content=True)
    assert main.startswith("# Tides")
    assert "Imprint" not in main


@pytest.mark.parametrize("mode", ["auto", "article"])
@pytest.mark.parametrize(
    "html",
    [
        "<nav>Home</nav><h1>Hours</h1><p>Closed.</p><footer>Imprint</footer>",
        "<header>Shop</header><h1>Hours</h1><main>Closed.</main><aside>Advert</aside>",
    ],
)
def test_tiny_page_loses_its_frame_and_nothing_else(html, mode):
    assert markdown_of(html, mode=mode) == "# Hours\n\nClosed."


def test_only_main_content_without_a_main_keeps_the_page():
    assert markdown_of("<main></main><p>a", only_main_content=True) == "a"
    assert markdown_of("<p>a</p><article>b</article>c", only_main_content=True) == "b"


def test_included_element_is_read_even_if_hidden():
    assert markdown_of("<p>a<div id=x hidden>b</div>", include=("#x",)) == "b"


def test_include_that_matches_nothing_is_empty_and_says_so():
    page = page_of(SITE, include=(".nope",))
    assert (page.outcome, page.content.markdown) == ("empty", "")
    assert page.error == "The include selector '.nope' matches nothing."


@pytest.mark.parametrize("options", [{"include": ("h1", ".nope")}, {"exclude": (".nope",)}])
def test_other_idle_selectors_leave_the_page_ok_and_say_so(options):
    page = page_of(SITE, **options)
    assert page.outcome == "ok"
    assert "'.nope' matches nothing" in page.error


def test_excluding_everything_is_empty():
    assert page_of(SITE, exclude=("html",)).error == "The selectors leave no text."


@pytest.mark.parametrize("css", ["", "div[", "a::text", "svg|a", "p:nope"])
def test_bad_selector_is_a_usage_error(css):
    with pytest.raises(UsageError, match="CSS selector"):
        check_selector(css)


def test_links_are_of_the_whole_document_and_only_on_request():
    source, options = Source(SITE, URL), ContentOptions(include=("h1",))
    assert extract(source, options).links == []
    assert extract(source, options, with_links=True).links == [
        "https://example.com/",
        "https://example.com/about",
    ]


def test_refresh_is_reported():
    source = Source("<meta http-equiv=refresh content='0; url=/new'>", URL)
    assert extract(source, ContentOptions()).refresh == "https://example.com/new"


APP = "<script src=/app.js></script>"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("html", "outcome"),
    [
        ("<p>Hi", "ok"),
        (f"<h1>Closed</h1><p>Back on Monday.{APP}", "ok"),
        (f"<h1>Loading docks</h1>{APP}", "ok"),
        (f"<h1>Status</h1><p>All good</p><noscript>Enable JavaScript</noscript>{APP}", "ok"),
        ("<img src=comic.png>", "ok"),
        (f"<div style=display:none><h1>T</h1><p>{PROSE}</div>{APP}", "ok"),
        ("", "empty"),
        ("<html><title>T</title><body> </body></html>", "empty"),
        (f"<div id=root></div>{APP}", "needs_js"),
        (f"<div id=app>Loading...</div>{APP}", "needs_js"),
        (f"<nav><a href=/>Home</a></nav><div id=root></div>{APP}", "needs_js"),
        (f"<p>You need to enable JavaScript to run this app.</p>{APP}", "needs_js"),
        ("<body><noscript>This site requires JavaScript.</noscript>", "needs_js"),
        (f"<nav>{'<a href=/>Shoes</a> ' * 40}</nav><div id=root></div>{APP}", "needs_js"),
        ("<title>Just a moment...</title><p>Checking your browser", "blocked"),
    ],
)
def test_outcomes(html, outcome, mode):
    page = page_of(html, mode=mode)
    assert page.outcome == outcome
    assert (page.error is None) == bool(page.content.markdown) == (outcome == "ok")


def next_data(text):
    data = json.dumps({"props": {"pageProps": {"post": {"body": text}}}})
    return f"<script id=__NEXT_DATA__ type=application/json>{data}</script>"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("menu", ["", f"<nav>{'<a href=/>Shoes</a> ' * 40}</nav>"], ids=len)
def test_islands_fill_a_page_without_text(mode, menu):
    html = f"{menu}<h1>Tides</h1><div id=__next>Loading…</div>{next_data(PROSE)}"
    assert markdown_of(html, mode=mode).endswith(f"# Tides\n\n{PROSE.strip()}")


def test_islands_stay_out_of_a_page_with_text():
    assert "island" not in markdown_of(SITE + next_data("An island far away. " * 50))


def test_unsupported_content():
    image = Source(b"\x89PNG\r\n\x1a\n" + bytes(100), URL, "image/png")
    page = extract(image, ContentOptions()).page
    assert (page.outcome, page.content_type) == ("unsupported", "image/png")


@pytest.mark.parametrize(
    "value",
    [r'"a\u009b\u007f"', r'"\ud800"', "1" * 30, "1e999", "[" * 900 + "]" * 900, "[" * 5000],
    ids=len,
)
def test_structured_data_can_be_stored_and_shown(value):
    page = page_of(f'<script type=application/ld+json>{{"name": {value}}}</script><p>Text.')
    assert page.ok
    assert not CONTROL.search(msgspec.json.encode(page).decode())


def test_markdown_file_passes_through_and_gives_its_links():
    text = "# Title\n\n*  odd   [spacing](/a#b)\n\n\n```js\nx\n```\n"
    extraction = extract(Source(text, URL, "text/markdown"), ContentOptions(), with_links=True)
    assert extraction.page.content.markdown == text
    assert extraction.links == ["https://example.com/a"]


TAGS = """a a b blockquote br button caption code dd details div div dl dt em h1 h2 hr html body img
input li main math mfrac mi mover msup noscript ol p p pre q script span span sub summary sup sup
svg table td td template th thead tr tr ul""".split()
ATTRIBUTES = [
    *[""] * 12,
    *"hidden id=a id=fn1 id=B:0 name=a href=#a href=#fn1 href=# href=/x href=javascript:x".split(),
    *"src=a.png srcset=, alt=\\frac{ colspan=3 rowspan=0 start=-1 value=x reversed".split(),
    *"class=sidenote class=katex class=note class=line class=block class=sig role=heading".split(),
    *"class=headerlink class=cm-content class=flex type=math/tex display=block data-as=p".split(),
    *"role=table role=row role=cell open".split(),
    "hidden id=S:0",
    "src=mathjax.js",
    "style=white-space:pre",
    "type=checkbox disabled",
    "href='\x9b\x7f' alt='\x9b&#27;' id='\x9b' src='\x9b'",
]
TEXTS = [
    "",
    "",
    " ",
    "\n",
    "1",
    "[1]",
    "²",
    "Word.",
    "a b",
    "$x$",
    "\\[",
    "&lt;i&gt;",
    "\x9b",
    "\r",
]
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def tag_soup(seed):
    pick = random.Random(seed)
    parts = ["<!doctype html><body>", f"<p>{PROSE}</p>" * (seed % 2)]
    open_tags = []
    for _ in range(pick.randint(1, 60)):
        if open_tags and pick.random() < 0.4:
            parts.append(f"</{open_tags.pop()}>")
        else:
            open_tags.append(pick.choice(TAGS))
            parts.append(f"<{open_tags[-1]} {pick.choice(ATTRIBUTES)}>")
        parts.append(pick.choice(TEXTS))
    return "".join(parts)


def strings_in(value):
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings_in(part)
    elif isinstance(value, str):
        yield value


def check_tag_soup(seed):
    options = ContentOptions(
        mode=MODES[seed % 3], format=["llm", "html"][seed % 2], chunks=True, chunk_size=60
    )
    page = extract(Source(tag_soup(seed), URL if seed % 5 else None), options).page
    assert not any(map(CONTROL.search, strings_in(page.to_dict())))
    assert all(len(chunk.text) <= 60 for chunk in page.content.chunks or [])
    assert not re.search("<i>|=.javascript:", GFM.render(page.content.markdown))


def test_tag_soup_never_crashes_or_leaks_markup():
    for seed in range(900):
        check_tag_soup(seed)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(
    st.binary() | st.text(st.characters()),
    st.sampled_from([None, "text/html", "text/html; charset=utf-16", "text/html; charset=nope"]),
)
def test_any_input_gives_a_page_that_can_be_stored(body, content_type):
    page = extract(Source(body, URL, content_type), ContentOptions(chunks=True)).page
    assert msgspec.json.decode(msgspec.json.encode(page))["outcome"] == page.outcome
    assert page.ok or page.error
