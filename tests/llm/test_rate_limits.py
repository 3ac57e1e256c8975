"""Limits that last a minute, on a clock that runs fast."""

import time
from types import SimpleNamespace

import pytest

from tests.llm.fakes import Raw, error
from tests.llm.running import run, run_all

SPEED = 40
PAGES = ["Text"] * 20
every_api = pytest.mark.parametrize("provider", ["openai", "ollama", "anthropic"])


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = SimpleNamespace(skipped=0, monotonic=lambda: time.monotonic() * SPEED + clock.skipped)
    monkeypatch.setattr("noxa.llm.rate_limit.time", clock)
    monkeypatch.setattr("noxa.llm.rate_limit._POLL_SECONDS", 0.005)
    return clock


@pytest.fixture
def limit(clock):
    """A reply that refuses for some seconds from its first call."""

    def make(seconds, retry_after=None):
        def respond(call):
            respond.end = respond.end or clock.monotonic() + seconds
            if clock.monotonic() >= respond.end:
                return "Fine."
            respond.refusals += 1
            return error(429, "slow down", retry_after)

        respond.end, respond.refusals = None, 0
        return respond

    return make


@every_api
@pytest.mark.parametrize(("retry_after", "most_refusals"), [(None, 13), ("0", 13), ("60", 4)])
def test_a_minute_of_429_costs_no_page_and_few_calls(
    serve, limit, provider, retry_after, most_refusals
):
    serve(provider, "Fine.", "Fine.", limited := limit(60, retry_after))
    notices = []
    assert {result.summary for result in run_all(PAGES, notices.append)} == {"Fine."}
    assert 1 <= limited.refusals <= most_refusals
    assert ["limits the rate" in notice for notice in notices] == [False, True]


def test_the_wait_is_not_part_of_the_deadline_and_keeps_the_provider(serve, limit, monkeypatch):
    monkeypatch.setenv("NOXA_LLM_TIMEOUT", "1")
    serve("openai", limit(60))
    serve("anthropic")
    assert run().provider == "openai"


def test_a_limit_that_a_slow_call_fills_is_not_taken_for_a_quota(serve, limit):
    serve("openai", "Fine.", lambda call: time.sleep(100 / SPEED) or "Fine.", limit(100))
    assert {result.summary for result in run_all(PAGES)} == {"Fine."}


def test_a_limit_that_never_ends_is_waited_for_once(serve, limit, clock):
    fake = serve("openai", "Fine.", limit(10**6))
    results = run_all(PAGES)
    assert all("HTTP 429: slow down" in result.error for result in results[1:])
    calls = len(fake.calls)
    assert calls <= 16
    assert "HTTP 429" in run().error
    assert len(fake.calls) == calls

    fake.replies = ["Back."]
    clock.skipped += 60
    assert {result.summary for result in run_all(PAGES)} == {"Back."}


def test_a_later_limit_is_waited_for_afresh(serve, limit, clock):
    fake = serve("openai", error(429, retry_after="3600"))
    assert run().error
    fake.replies = [limit(5)]
    clock.skipped += 3600
    assert run().summary == "Fine."


@pytest.mark.parametrize(
    "reply",
    [
        error(429, retry_after="3600"),
        Raw({"error": {"message": "Pay up", "code": "insufficient_quota"}}, 429),
        Raw({"error": {"message": "Spent"}}, 429, {"x-should-retry": "false"}),
    ],
)
def test_a_quota_that_has_run_out_is_not_waited_for(serve, reply):
    fake = serve("openai", reply)
    serve("anthropic")
    assert {result.provider for result in run_all(PAGES)} == {"anthropic"}
    assert len(fake.calls) == 1
