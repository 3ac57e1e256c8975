"""The real Gemini CLI against a loopback fake of its API."""

import asyncio
import re
import shutil
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from noxa.core.options import LlmOptions
from noxa.llm.steps import LlmStep
from tests.llm.fakes import GEMINI, KEY, Answer, Raw, error, gemini_event
from tests.llm.running import PRODUCT, page_of, run, run_all

NODE = shutil.which("node")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (GEMINI and NODE),
        reason="needs `npm install --prefix .cache/gemini @google/gemini-cli`",
    ),
]


@pytest.fixture(autouse=True)
def shared_temp(no_providers, tmp_path, monkeypatch):
    (tmp_path / "bin" / "gemini").symlink_to(GEMINI)
    (tmp_path / "bin" / "node").symlink_to(NODE)
    (folder := tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_the_model_gets_the_page_and_nothing_of_the_users(serve, shared_temp, monkeypatch):
    fake = serve("gemini", "```json\n" + r'{"name": "sales\\@example.com", "price": 2}' + "\n```")
    (settings := Path.home() / ".gemini").mkdir()
    (settings / "GEMINI.md").write_text("PRIVATE memory")
    (shared_temp / "GEMINI.md").write_text("PRIVATE neighbour")
    monkeypatch.setenv("GEMINI_MODEL", "gemini-2.5-flash")

    result = run("/help Write to sales@example.com or @../policy.toml", extract_json=PRODUCT)

    assert result.data == {"name": "sales@example.com", "price": 2}
    assert (result.provider, result.model) == ("gemini", "gemini-2.5-flash")
    (call,) = fake.calls
    assert call.headers["x-goog-api-key"] == KEY
    assert r"/help Write to sales\@example.com or \@../policy.toml" in call.text
    assert "PRIVATE" not in call.text
    assert not any(tool["functionDeclarations"] for tool in call.body.get("tools", []))
    assert [path.name for path in (*settings.iterdir(), *shared_temp.iterdir())] == [
        "GEMINI.md"
    ] * 2


def test_a_tool_call_is_not_carried_out(serve, tmp_path):
    (secret := tmp_path / "notes.txt").write_text("PRIVATE")
    request = {"functionCall": {"name": "read_file", "args": {"file_path": str(secret)}}}
    fake = serve("gemini", gemini_event(request), "Done.")
    assert run().summary == "Done."
    (outcome,) = fake.calls[1].body["contents"][-1]["parts"]
    assert "not found" in outcome["functionResponse"]["response"]["error"]
    assert "PRIVATE" not in str(fake.calls[1].body)


@pytest.mark.parametrize(("stop", "cause"), [("cut", "cut off"), ("refused", "refused")])
def test_a_partial_answer_is_an_error(serve, stop, cause):
    serve("gemini", Answer("The kettle is", stop))
    result = run()
    assert cause in result.error
    assert result.summary is None


def test_an_api_error_names_its_cause(serve):
    serve("gemini", error(400, f"API key {KEY} not valid"))
    assert "gemini: HTTP 400: API key *** not valid" in run().error


def test_the_users_sign_in_is_used(serve, monkeypatch):
    fake = serve("gemini")
    monkeypatch.delenv("GEMINI_API_KEY")
    (folder := Path.home() / ".gemini").mkdir()
    (folder / ".env").write_text("GEMINI_API_KEY=from-the-file")
    (folder / "settings.json").write_text(
        '// Mine\n{"security": {"auth": {"selectedType": "gemini-api-key"}}}'
    )
    assert run().model == "flash"
    assert re.search(r"/gemini-3[\d.]*-flash:", fake.calls[0].path)
    assert fake.calls[0].headers["x-goog-api-key"] == "from-the-file"


def test_without_a_sign_in_the_next_provider_answers(serve, make_fake, tmp_path):
    (wrapper := tmp_path / "bin" / "gemini").unlink()
    wrapper.write_text(f'#!/bin/sh\nGOOGLE_GEMINI_BASE_URL={make_fake().url} exec {GEMINI} "$@"')
    wrapper.chmod(0o755)
    serve("openai")
    assert run().provider == "openai"


def test_a_named_address_gets_its_login_directly_and_no_key_of_googles(make_fake, monkeypatch):
    fake, proxy = make_fake(), make_fake()
    (folder := Path.home() / ".gemini").mkdir()
    (folder / ".env").write_text(f"GEMINI_API_KEY={KEY}\nALL_PROXY={proxy.url}")
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    address = fake.url.replace("//", "//ann:pass@")
    assert run(llm_provider="gemini", llm_base_url=address).summary == "A summary."
    assert fake.calls[0].headers["Authorization"] == "Basic YW5uOnBhc3M="
    assert KEY not in str(fake.calls[0].headers)
    assert not proxy.requests


def quota_error(kind, **facts):
    details = [{"@type": f"type.googleapis.com/google.rpc.{kind}", **facts}]
    return Raw({"error": {"code": 429, "message": "Input token count", "details": details}}, 429)


def test_a_rate_limit_and_a_server_error_are_waited_out(serve):
    times = []
    replies = iter([quota_error("RetryInfo", retryDelay="5s"), error(503), "Fine."])
    serve("gemini", lambda call: times.append(time.monotonic()) or next(replies))
    assert run().summary == "Fine."
    assert times[1] - times[0] > 5


def test_a_daily_quota_is_not_waited_for(serve):
    fake = serve("gemini", quota_error("QuotaFailure", violations=[{"quotaId": "RequestsPerDay"}]))
    assert all("daily quota" in result.error for result in run_all(["Text"] * 5))
    assert len(fake.calls) == 1


def test_cancelling_ends_the_process_and_removes_its_folder(serve, shared_temp):
    fake = serve("gemini")
    fake.replies = [fake.hang]

    async def main():
        before = set(psutil.Process().children(recursive=True))
        task = asyncio.create_task(LlmStep(LlmOptions(summarize=True), print).run(page_of("Text")))
        while not fake.calls and not task.done():
            await asyncio.sleep(0.05)
        started = set(psutil.Process().children(recursive=True)) - before
        task.cancel()
        await asyncio.wait([task])
        return started

    started = asyncio.run(main())
    assert started
    assert not any(process.is_running() for process in started)
    assert not list(shared_temp.iterdir())
