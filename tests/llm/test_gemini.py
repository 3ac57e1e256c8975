"""The real Gemini CLI against a loopback fake of its API."""

import asyncio
import shutil
import tempfile
from pathlib import Path

import psutil
import pytest

from noxa.core.options import LlmOptions
from noxa.llm.steps import LlmStep
from tests.llm.fakes import GEMINI, KEY, Answer, error, gemini_event
from tests.llm.running import PRODUCT, page_of, run

NODE = shutil.which("node")
pytestmark = pytest.mark.skipif(
    not (GEMINI and NODE), reason="needs `npm install --prefix .cache/gemini @google/gemini-cli`"
)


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
    assert "gemini: API key *** not valid" in run().error


def test_the_users_sign_in_is_used(serve, monkeypatch):
    fake = serve("gemini")
    monkeypatch.delenv("GEMINI_API_KEY")
    (folder := Path.home() / ".gemini").mkdir()
    (folder / ".env").write_text("GEMINI_API_KEY=from-the-file")
    (folder / "settings.json").write_text(
        '// Mine\n{"security": {"auth": {"selectedType": "gemini-api-key"}}}'
    )
    assert run().model == "gemini-2.5-pro"
    assert fake.calls[0].headers["x-goog-api-key"] == "from-the-file"


def test_without_a_sign_in_the_next_provider_answers(serve, monkeypatch):
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", serve("openai").url)
    assert run().provider == "openai"


def test_cancelling_ends_the_process_and_removes_its_folder(serve, shared_temp):
    fake = serve("gemini")
    fake.replies = [fake.hang]

    async def main():
        before = set(psutil.Process().children(recursive=True))
        task = asyncio.create_task(LlmStep(LlmOptions(summarize=True)).run(page_of("Text")))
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
