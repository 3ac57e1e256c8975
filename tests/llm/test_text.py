import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noxa.llm.answers import read_json, without_reasoning
from noxa.llm.schemas import partial_schema
from noxa.llm.tokens import count_tokens, fitting_end

seeded = settings(derandomize=True, deadline=None, max_examples=100)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**62), 2**62) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@seeded
@given(st.text(), st.integers(4, 40))
def test_pieces_fit_and_lose_nothing(text, tokens):
    start = 0
    while start < len(text):
        end = fitting_end(text, tokens, start)
        assert end > start
        assert count_tokens(text[start:end]) <= tokens
        start = end


@pytest.mark.parametrize(("character", "cost"), [("e", 3), ("😀", 64), ("Z", 16)])
def test_a_long_text_costs_the_sum_of_its_characters(character, cost):
    assert count_tokens(character * 200_000) == 10_000 * cost


@seeded
@given(
    st.dictionaries(st.text(), values, max_size=3),
    st.sampled_from(["%s", "```json\n%s\n```", "Here [1] it is: %s. Enjoy!"]),
)
def test_json_is_found_in_any_wrapping(value, wrapping):
    assert read_json(wrapping % json.dumps(value)) == value


@pytest.mark.parametrize("text", ['{"a": NaN}', '{"a": [1, 2], "b":', '[{"a": 1}, {"a"', "No [1]."])
def test_broken_json_yields_no_fragment(text):
    with pytest.raises(ValueError, match="no JSON"):
        read_json(text)


@pytest.mark.parametrize(
    "text", ["<think>a</think>Yes.", "a\n</think>\nYes.", "<THINK>a</THINK>Yes.<think>b</think>"]
)
def test_reasoning_is_removed(text):
    assert without_reasoning(text, "A page").strip() == "Yes."


def test_a_tag_quoted_in_data_is_data():
    data = {"opens": "<think>", "closes": "</think>"}
    for reasoning in ("", "<think>Hm.</think>"):
        answer = without_reasoning(reasoning + json.dumps(data), "A page about <think> tags")
        assert read_json(answer) == data


def test_a_property_named_like_a_keyword_stays():
    schema = {"properties": {"required": {"type": "boolean"}}, "required": ["required"]}
    assert partial_schema(schema) == {"properties": {"required": {"type": "boolean"}}}
