import subprocess
import sys
import threading

import pytest

from noxa.core.errors import UsageError
from noxa.core.options import LlmOptions
from tests.llm.fakes import KEY, Answer, error
from tests.llm.running import check_ready, run, run_all


def test_providers_are_asked_in_order(serve):
    order = []
    for provider in ("anthropic", "ollama", "openai"):
        serve(provider, lambda call: order.append(call.provider) or error(401))
    message = run().error
    assert order == ["openai", "ollama", "anthropic"]
    assert all(f"{provider}: HTTP 401" in message for provider in order)


def test_a_failing_provider_is_waited_on_for_one_page_only(serve):
    failing = serve("openai", error(500))
    serve("anthropic")
    assert {result.provider for result in run_all(["Text"] * 12)} == {"anthropic"}
    assert len(failing.calls) == 3


def test_the_next_run_does_not_wait_for_a_provider_that_hung(serve, monkeypatch):
    monkeypatch.setenv("NOXA_LLM_TIMEOUT", "1")
    hanging = serve("openai")
    hanging.replies = [hanging.hang]
    serve("anthropic")
    assert [run().provider, run().provider] == ["anthropic"] * 2
    assert len(hanging.calls) == 1


def test_the_only_provider_gets_another_chance_but_not_for_ever(serve):
    fake = serve("openai", *[error(503)] * 3, "Back.")
    assert [result.summary for result in run_all(["Text"] * 3)] == [None, "Back.", "Back."]
    fake.replies, fake.calls = [error(503)], []
    assert all("HTTP 503" in result.error for result in run_all(["Text"] * 20))
    assert len(fake.calls) == 9


def test_a_forced_provider_has_no_fallback(serve):
    serve("anthropic", error(401))
    other = serve("openai")
    assert "anthropic: HTTP 401" in run(summarize=True, llm_provider="Anthropic").error
    assert not other.calls


def test_each_provider_is_announced_once_before_it_gets_a_page(serve):
    first, second = serve("openai", "Fine.", error(401, f"bad key {KEY}")), serve("anthropic")
    notices = []
    run_all(["Text"] * 9, lambda text: notices.append((text, len(first.calls), len(second.calls))))
    (start, *calls_at_start), (fallback, _, calls_at_fallback) = notices
    assert start == f"Sending pages to openai: model gpt-5.4-mini at {first.url}/v1."
    assert fallback == (
        "The LLM provider openai failed (HTTP 401: bad key ***). "
        f"Sending pages to anthropic: model claude-haiku-5-5 at {second.url}."
    )
    assert [*calls_at_start, calls_at_fallback] == [0, 0, 0]


def test_an_absent_ollama_is_not_announced(serve):
    serve("anthropic")
    notices = []
    run(notify=notices.append)
    assert [notice.partition(":")[0] for notice in notices] == ["Sending pages to anthropic"]


def test_a_refusal_fails_one_page_and_keeps_the_provider(serve):
    serve("openai", Answer("No", "refused"), "Fine.")
    other = serve("anthropic")
    assert [result.summary for result in run_all(["One", "Two"])] == [None, "Fine."]
    assert not other.calls


def test_four_pages_are_in_flight_at_most(serve):
    barrier, waiting, counts = threading.Barrier(4, timeout=20), [], []

    def together(call):
        waiting.append(call)
        barrier.wait()
        counts.append(len(waiting))
        waiting.remove(call)
        return "Fine."

    serve("openai", "Fine.", together)
    assert {result.summary for result in run_all(["Text"] * 13)} == {"Fine."}
    assert max(counts) == 4


def test_without_a_provider_the_error_says_how_to_get_one():
    with pytest.raises(
        UsageError, match=r"(?s)gemini-cli.*OPENAI_API_KEY.*ollama serve.*ANTHROPIC_"
    ):
        check_ready(LlmOptions(summarize=True))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"summarize": True, "extract_prompt": "x"}, "Choose one"),
        ({"extract_prompt": " "}, "empty"),
        ({"summarize": True, "llm_provider": "gpt"}, "choose from gemini, openai"),
        ({"summarize": True, "llm_provider": "anthropic"}, "ANTHROPIC_API_KEY"),
        ({"summarize": True, "llm_base_url": "localhost:8080"}, "http or https URL"),
        ({"summarize": True, "llm_base_url": "http://localhost/?key=k"}, "no query"),
        ({"extract_json": {"type": "text"}}, r"invalid at \$.type"),
        ({"extract_json": {"name": "string"}}, "no JSON Schema keyword"),
        ({"extract_json": {"items": {"$ref": "#/$defs/gone"}}}, "points to nothing"),
        ({"extract_json": {"pattern": "("}}, "regex"),
        ({"extract_json": {"$ref": "#"}}, "refers to itself"),
    ],
)
def test_bad_options_are_refused(serve, options, cause):
    serve("openai")
    with pytest.raises(UsageError, match=cause):
        check_ready(LlmOptions(**options))


def test_a_remote_reference_is_refused(serve):
    schema = {"properties": {"a": {"$ref": f"{serve('openai').url}/schema.json"}}}
    with pytest.raises(UsageError, match="fetches no other schema"):
        check_ready(LlmOptions(extract_json=schema))


def test_the_check_imports_no_sdk(serve):
    serve("anthropic")
    program = (
        "import sys; from tests.llm.running import *; check_ready(LlmOptions(summarize=True));"
        "print({'openai', 'anthropic', 'httpx2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
