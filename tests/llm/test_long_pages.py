import re

import pytest

from noxa.llm.tokens import count_tokens
from tests.llm.fakes import Answer, error
from tests.llm.running import run

MARKS = [f"M{number}X" for number in range(300)]
LONG = "\n\n".join(
    f"Item {mark} is described here at some length. " + "word " * 30 for mark in MARKS
)
CATALOGUE = {
    "type": "object",
    "properties": {"shop": {"type": "string"}, "items": {"type": "array"}},
    "required": ["shop", "items"],
}


def marks(text):
    return re.findall(r"M\d+X", text)


def echo(call):
    return " ".join(marks(call.text))


def test_every_part_reaches_the_summary(serve):
    fake = serve("ollama", echo)
    assert marks(run(LONG).summary) == MARKS
    assert len(fake.calls) > 3
    for call in fake.calls:
        sizes = call.body["options"]
        assert count_tokens(call.text) + sizes["num_predict"] <= sizes["num_ctx"]


@pytest.mark.parametrize(
    ("provider", "message"),
    [
        ("openai", "This model's maximum context length is 3000 tokens."),
        ("openai", "request (9000 tokens) exceeds the available context size"),
        ("anthropic", "prompt is too long: 9000 tokens > 3000 maximum"),
        ("ollama", "the input length exceeds the context length"),
    ],
)
def test_a_context_smaller_than_assumed_is_found(serve, provider, message):
    serve(provider, lambda call: error(400, message) if len(call.text) > 9000 else echo(call))
    assert marks(run(LONG).summary) == MARKS


def test_a_server_that_cuts_silently_is_caught(serve):
    def cutting(call):
        read = call.text[-4096 * 4 :]
        return Answer(" ".join(marks(read)), tokens_read=len(read) // 4)

    serve("openai", cutting)
    assert marks(run(LONG).summary) == MARKS


def test_lists_are_joined_and_a_field_may_come_from_any_part(serve):
    def extract(call):
        found = marks(call.text)
        return {"items": found, "shop": "Pots" if "M150X" in found else None}

    fake = serve("ollama", extract)
    assert run(LONG, extract_json=CATALOGUE).data == {"items": MARKS, "shop": "Pots"}
    assert all("required" not in call.body["format"] for call in fake.calls)


def test_the_model_settles_only_what_the_parts_disagree_on(serve):
    def extract(call):
        if "disagree" in call.text:
            return {"shop": marks(call.text)[-1]}
        return {"items": marks(call.text), "shop": marks(call.text)[-1]}

    fake = serve("ollama", extract)
    assert run(LONG, extract_json=CATALOGUE).data == {"items": MARKS, "shop": MARKS[-1]}
    assert "M0X" not in fake.calls[-1].text


def test_a_rule_for_the_whole_page_is_met_after_merging(serve):
    serve("ollama", lambda call: marks(call.text)[:2])
    assert run(LONG, extract_json={"type": "array", "maxItems": 2}).data == MARKS[:2]


def test_a_failed_part_fails_the_page(serve):
    serve("ollama", "One.", Answer("Tw", "cut"), "Three.")
    assert "cut off" in run(LONG).error


def test_a_page_of_too_many_parts_is_refused_before_any_call(serve):
    fake = serve("ollama")
    assert "more than 200 calls" in run(LONG * 100).error
    assert not fake.calls


def test_a_context_that_holds_nothing_is_an_error(serve):
    serve("openai", error(400, "context length exceeded"))
    assert "context is too small" in run(LONG).error
