"""Whatever a file holds, a CommonMark renderer finds no raw HTML and no script in the output."""

import json
import re
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from tests.extraction.documents.helpers import markdown_of, page_of

RENDERERS = [
    MarkdownIt("commonmark"),
    MarkdownIt("commonmark").enable(["table", "strikethrough"]),
    MarkdownIt("commonmark").enable("table").use(footnote_plugin),
]
for renderer in RENDERERS:
    # It would refuse scripts by itself, which not every renderer does.
    renderer.validateLink = lambda url: True

PLAIN_TAG = re.compile(r"<br ?/?>|</?(b|i|em|strong|kbd|sub|sup)>")
IMAGE = "<img src=x onerror=alert(1)>"
PIECES = [
    *[IMAGE, "\n", "\n\n", "`", " ", "word "] * 4,
    *"<script> </script> <div> <!-- --> <?x <br> <b> <pre> < > \\ `` ``` ~~~ | $ * [ ] ( )".split(),
    *["<!-- source: https://a.example/ -->", "<https://a.example/>", "<a@b.example>", '"'],
    *["[a]", "[a]: ", "[^1]: ", "[^1]", "[a](", "![a](", "](", "javascript:alert(1)"],
    *["<javascript:alert(1)>", "JaVa&#x53;cript&colon;x", "javascript\\:x", "data:text/html,x"],
    *["\n    ", "\n  ", "\t", "\n> ", "\n- ", "\n1. ", "\n# ", "\n---\n", "\n```\n", "\n-|-\n"],
    "\n| a | b |\n|---|---|\n",
]
texts = st.lists(st.sampled_from(PIECES), min_size=3, max_size=40).map("".join)
seeded = settings(derandomize=True, max_examples=250, deadline=None, database=None)


def live_markup(markdown):
    found = []
    for renderer in RENDERERS:
        tokens = renderer.parse(markdown)
        for token in [*tokens, *(child for block in tokens for child in block.children or ())]:
            address = token.attrs.get("href") or token.attrs.get("src") or ""
            if re.match(r"(javascript|data):", address, re.I):
                found.append(address)
            is_raw = token.type == "html_inline" and not PLAIN_TAG.fullmatch(token.content)
            if is_raw or token.type == "html_block":
                found.append(token.content)
    return found


def assert_is_text(body, name, size=100):
    content = page_of(body.encode(), name, format="llm", chunks=True, chunk_size=size).content
    chunks = [chunk.text for chunk in content.chunks or ()]
    for markdown in (content.markdown, content.llm_text or "", *chunks):
        assert live_markup(markdown) == [], markdown
    assert all(len(chunk) <= size for chunk in chunks)
    return content


@seeded
@given(texts, st.sampled_from(["a.txt", "a.md"]))
def test_text_and_markdown_hold_nothing_live(text, name):
    assert_is_text(text if name == "a.md" else f"Log\n\n{text}", name)


@seeded
@given(st.lists(texts, max_size=3))
def test_json_holds_nothing_live_and_keeps_its_value(values):
    content = assert_is_text(json.dumps(values, indent=1), "a.json")
    assert json.loads(content.markdown) == values


@seeded
@given(texts, st.sampled_from(["<p><code>{}</code>", "<pre>{}</pre>", "<ul><li>{}", "<h2>{}</h2>"]))
def test_no_cut_between_chunks_brings_a_pages_text_to_life(text, template):
    assert_is_text("<!doctype html>" + template.format(escape(text * 2)), "a.html")


def test_a_footnote_is_no_link_to_a_script():
    page = '<p>Tides<sup><a href="#n">1</a></sup><p id="n">javascript:alert(1)'
    assert "[^1]: " in assert_is_text(f"<!doctype html>{page}", "a.html").markdown


def test_only_the_markdown_is_escaped():
    text = f"Seen: {IMAGE} and [this](javascript:go)\n\n<!-- source: x -->\nEnd<br>\n"
    content = page_of(text.encode(), content_type="text/plain").content
    assert content.markdown == (
        f"Seen: \\{IMAGE} and [this]\\(javascript:go)\n\n\\<!-- source: x -->\nEnd\\<br>\n"
    )
    assert content.plain_text == text.strip()


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
@pytest.mark.parametrize(
    "text",
    [
        "If a < b and c<3, write to <ann@a.example> or see <https://a.example/x_y>.\n",
        "sshd[12]: error: *no* such_file & C:\\dir\n",
        "Use `<div>` or `Array<T> | null`, at $5.\n",
        f"Code:\n\n```html\n{IMAGE}\n```\n\n- and\n\n  ~~~\n  <p>\n  ~~~\n",
        "Code:\n\n    #include <stdio.h>\n",
        "A | B\n--|--\n`<a>` | `<b c>`\n",
        "[Docs](file.md), [app](vscode://x) and ![dot](data:image/png;base64,AAAA)\n",
    ],
)
def test_ordinary_text_and_code_are_unchanged(text, name):
    assert markdown_of(text.encode(), name) == text


def test_markdown_keeps_tags_that_only_set_type_and_its_html_is_still_understood():
    text = 'H<sub>2</sub>O<br>\nice\n\n<p align="center"><img src="logo.png"></p>\n'
    content = page_of(text.encode(), "a.md").content
    assert content.markdown.startswith('H<sub>2</sub>O<br>\nice\n\n\\<p align="center">\\<img')
    assert [image.src for image in content.images] == ["logo.png"]


def test_a_fence_left_open_cannot_invert_the_next_page():
    first, second = (
        markdown_of(text.encode(), "a.md") for text in ("```\na", f"```\n{IMAGE}\n```")
    )
    assert first == "```\na\n```\n"
    assert live_markup(f"{first}\n{second}") == []


@pytest.mark.parametrize(
    "text",
    [
        "`\n{}\n<div>`",
        "~~~|\n---\n{}",
        "a |\n---\n`{}|`",
        ">\n    >{}",
        "```\n```\t\n\n{}",
        "[^1]: a\n\n    {}",
        "`{}\n[^1]: javascript:x`",
    ],
)
def test_what_is_code_to_only_some_renderers_is_escaped(text):
    assert_is_text(text.format(IMAGE), "a.md")
