"""Pages whose content is data in their scripts."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noxa.core.options import ContentOptions
from noxa.core.source import Source
from noxa.extraction.extract import extract

TEXT = "The tide comes in twice a day, and the boats rise with it."
OTHER = "Something went wrong on our side, so please try again later."
POST = {"id": "a1", "slug": "spring-tides", "title": "Spring tides", "body": TEXT}


def page_of(scripts):
    html = f'<div id="root"></div>{scripts}<script src="/app.js"></script>'
    return extract(Source(html, "https://example.com/"), ContentOptions()).page


def markdown(scripts):
    return page_of(scripts).content.markdown


def script(value, kind="application/json"):
    return f'<script type="{kind}">{json.dumps(value).replace("</", "<" + chr(92) + "/")}</script>'


def streamed(payload, size=25):
    chunks = (payload[start : start + size] for start in range(0, len(payload), size))
    return "".join(f"<script>self.__next_f.push({json.dumps([1, c])})</script>" for c in chunks)


def element(name, children=None, **props):
    return ["$", name, None, {"children": children, **props}]


@pytest.mark.parametrize(
    "scripts",
    [
        script({"props": {"pageProps": {"post": POST, "messages": {"a": OTHER}}}, "buildId": "b"}),
        script({"status": 200, "statusText": "OK", "body": json.dumps(POST)}),
        script([POST, POST, {"css": "a { color: red; } b { color: blue; }", "id": "a b c"}]),
        f"<script>window.__INITIAL_STATE__ = {json.dumps(POST)}; start()</script>",
        f"<script>window.__DATA__ = JSON.parse({json.dumps(json.dumps(POST))})</script>",
        f"<script>var pageData = {{title: 'Spring tides', open: true, body: '{TEXT}'}}</script>",
        script({"@type": "Article", "headline": "Spring tides", "articleBody": TEXT}, "ld+json"),
        streamed(f"0:{json.dumps(element('$L5', post=POST))}\n"),
    ],
)
def test_each_kind_of_script_gives_the_post(scripts):
    assert markdown(scripts) == f"# Spring tides\n\n{TEXT}"


def test_fields_may_hold_html_or_markdown():
    assert markdown(script({"a": f"<h2>Why</h2><p>{TEXT}</p>"})) == f"## Why\n\n{TEXT}"
    assert markdown(script({"a": f"## Why\n\n{TEXT}"})) == f"## Why\n\n{TEXT}"


def test_the_post_with_the_pages_title_is_taken_from_among_others():
    posts = [{"title": "Neap tides", "body": OTHER}, {**POST, "body": TEXT * 20}]
    found = markdown("<title>Spring tides | Sea</title>" + script(posts))
    assert found.endswith(f"# Spring tides\n\n{TEXT * 20}")
    assert OTHER not in found


@pytest.mark.parametrize(
    "key", ["mainMenu", "site_footer", "promoBanners", "relatedPosts", "authors"]
)
def test_the_frame_of_the_site_is_left_out(key):
    assert markdown(script({key: {"text": OTHER}, "post": POST})) == f"# Spring tides\n\n{TEXT}"


def test_such_a_key_is_content_where_the_title_says_so():
    assert TEXT in markdown("<title>Lunch menu</title>" + script({"menus": [TEXT]}))
    assert TEXT in markdown("<title>Spring tides</title>" + script({"globalContent": POST}))


def test_a_text_that_comes_in_two_forms_is_given_once():
    assert markdown(script({"html": f"<p>{TEXT}</p><p>{OTHER}</p>", "excerpt": TEXT})) == (
        f"{TEXT}\n\n{OTHER}"
    )


def test_plain_text_stays_text():
    text = "Write <img src=x> in the page, and the picture shows."
    assert page_of(script({"a": text})).content.plain_text == text


def test_prose_without_spaces_counts():
    text = "潮は一日に二度満ちて、船はそれとともに浮かび上がります。"
    assert markdown(script({"a": text})) == text


def test_contentful_rich_text():
    def node(kind, *content, **data):
        return {"nodeType": kind, "content": content, "data": data}

    def text(value, *marks):
        return {"nodeType": "text", "value": value, "marks": [{"type": mark} for mark in marks]}

    document = node(
        "document",
        node("heading-2", text("Why")),
        node("paragraph", text("See", "bold"), text(" "), node("hyperlink", text("it"), uri="/a")),
        node("unordered-list", node("list-item", node("paragraph", text("Neap")))),
    )
    expected = "## Why\n\n**See** [it](https://example.com/a)\n\n- Neap"
    assert markdown(script({"body": document})) == expected


def test_portable_text():
    def block(text, **fields):
        return {"_type": "block", "children": [{"text": text, "marks": []}], **fields}

    blocks = [
        block("Why", style="h2"),
        block("a", listItem="number"),
        block("b", listItem="number"),
    ]
    assert markdown(script({"body": blocks})) == "## Why\n\n1. a\n2. b"


def test_streamed_rows_are_put_together_in_page_order():
    long_text = "Ebbe und Flut über\nNacht."
    main = element("main", ["$L2", element("p", "$3"), element("p", "$$5")], className="wide")
    root = element("$L1", main, notFound=element("p", OTHER))
    payload = (
        f'1:I[7,["chunk.js"],"Router"]\n3:T{len(long_text.encode()):x},{long_text}'
        f"2:{json.dumps(element('h1', ['Tides', '$2']))}\n0:{json.dumps(root)}\n"
    )
    assert page_of(streamed(payload)).content.plain_text.split("\n\n") == [
        "Tides",
        "Ebbe und Flut über Nacht.",
        "$5",
    ]


def test_questions_and_recipes_in_json_ld():
    question = {"@type": "Question", "name": "When?", "acceptedAnswer": {"text": TEXT}}
    faq = script({"@type": "FAQPage", "mainEntity": [question]}, "application/ld+json")
    assert markdown(faq) == f"# When?\n\n{TEXT}"
    recipe = {
        "name": "Tea",
        "recipeIngredient": ["Leaves"],
        "recipeInstructions": [{"text": "Boil"}],
    }
    assert (
        markdown(script({"@type": "Recipe", **recipe}, "ld+json")) == "# Tea\n\n- Leaves\n\n1. Boil"
    )


def test_settings_and_translations_are_no_content():
    data = {"i18n": {"error": OTHER}, "apiUrl": "https://example.com/api", "name": "My App"}
    assert page_of(script(data)).outcome == "needs_js"


KEYS = "nodeType content _type children marks title data href code listItem markDefs".split()
VALUES = st.recursive(
    st.sampled_from([None, 1, "$", "$0", "p", "text", "block", "embedded-asset-block", TEXT]),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4)
        | st.builds(element, inner, inner)
    ),
    max_leaves=20,
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(VALUES)
def test_data_of_any_shape_gives_a_page(value):
    page = page_of(script(value) + streamed(f"0:{json.dumps(value)}\n", size=500))
    assert page.outcome == ("ok" if page.content.markdown else "needs_js")


def test_deep_data_and_long_chains_of_rows_do_no_harm():
    rows = "".join(f"{n:x}:{json.dumps(element('div', f'${n + 1:x}'))}\n" for n in range(2000))
    deep = '<script type="application/json">' + '{"a":' * 500 + "1" + "}" * 500 + "</script>"
    assert TEXT in markdown(streamed(rows, size=5000) + deep + script(POST))
