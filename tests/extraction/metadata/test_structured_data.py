"""JSON-LD as sites serve it."""

import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noxa.core.options import ContentOptions
from noxa.core.source import Source
from noxa.extraction.extract import extract
from noxa.extraction.metadata.loose_json import read_values


def structured_data(text):
    """What a page with this script holds, after it has passed both encoders."""
    html = f'<script type="application/ld+json">{text}</script>'
    page = extract(Source(html), ContentOptions()).page
    for codec in (msgspec.msgpack, msgspec.json):
        assert codec.decode(codec.encode(page))["structured_data"] == page.structured_data
    return page.structured_data


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('[{"a": 1}, {"b": 2}]', [{"a": 1}, {"b": 2}]),
        ('{"a": 1};\n{"b": 2}}', [{"a": 1}, {"b": 2}]),
        ('//<![CDATA[\n{"a": 1}\n//]]>', [{"a": 1}]),
        ('<!-- {"a": 1} -->', [{"a": 1}]),
        ('{"a": [1, 2,], /* c */ "b": "http://x", // d\n}', [{"a": [1, 2], "b": "http://x"}]),
        ('{"a": "two\nlines"}', [{"a": "two\nlines"}]),
        ('{"a": "the "best", they say", "b": 1}', [{"a": 'the "best", they say', "b": 1}]),
        ('{"a": "x"\n"b": "y"}', [{"a": "x", "b": "y"}]),
        (r'{"a": "it\'s \d \x41"}', [{"a": "it's \\d A"}]),
        ("{a: 'it's', '@b': undefined}", [{"a": "it's", "@b": None}]),
        ('{"a": , "b": }', [{"a": None, "b": None}]),
        ('{"a": {"b": "cut', [{"a": {"b": "cut"}}]),
        ("{&quot;a&quot;: 1}", [{"a": 1}]),
        ('{"a": 123456789012345678901234567890}', [{"a": "123456789012345678901234567890"}]),
        ('{"a": 1e999, "b": NaN}', [{"a": "1e999", "b": None}]),
        (r'{"\ud800": "\udc00 \ud83d\ude00 \\ud800"}', [{"\ufffd": "\ufffd 😀 \\ud800"}]),
        ("not data", []),
        ("", []),
    ],
)
def test_untidy_json(text, expected):
    assert structured_data(text) == expected


@pytest.mark.parametrize("depth", [150, 600])
def test_deep_branches_are_cut_and_the_rest_stays(depth):
    [entity] = structured_data('{"name": "kept", "deep": ' + "[" * depth + "]" * depth + "}")
    assert entity["name"] == "kept"
    assert json.dumps(entity).count("[") == 99


def test_a_script_too_deep_to_read_costs_only_itself():
    second = '</script><script type="application/ld+json">{"a": 1}'
    assert structured_data("[" * 50_000 + second) == [{"a": 1}]


KEYS = st.sampled_from(
    """@type @id @graph name author headline image datePublished publisher mainEntity articleBody
    description step url comment""".split()
)
VALUES = st.recursive(
    st.one_of(
        st.none(),
        st.integers(-(2**63), 2**63 - 1),
        st.text(st.characters(categories=("L", "N", "P", "S"), exclude_characters="<"), max_size=8),
        st.sampled_from(["Article", "Recipe", "WebSite", "#a"]),
    ),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
    max_leaves=15,
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.dictionaries(KEYS, VALUES), st.sampled_from(["Article", "Recipe", "Product"]))
def test_valid_json_of_any_shape_is_kept_exactly(entity, kind):
    entity["@type"] = kind
    assert structured_data(json.dumps(entity)) == [entity]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*"{}[]:,\"'\\/* \na1", "\\ud800", "9" * 30])).map("".join))
def test_any_text_gives_values_that_encode(text):
    values = read_values("{" + text)
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(values)) == values
