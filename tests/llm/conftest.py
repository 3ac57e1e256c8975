import os
import socket

import pytest

from tests.llm.fakes import PROVIDER_PREFIXES, FakeModel


@pytest.fixture(autouse=True)
def no_providers(monkeypatch, tmp_path):
    """No key, no `gemini`, an empty home, and Ollama at a port of ours that accepts nothing."""
    for name in list(os.environ):
        if name.startswith(PROVIDER_PREFIXES) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setattr("noxa.llm.chain._slow_until", {})
    for folder in ("bin", "home"):
        (tmp_path / folder).mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{closed.getsockname()[1]}")
        yield


@pytest.fixture
def serve(monkeypatch):
    """Start a fake with these replies, and configure a provider to use it."""
    fakes = []

    def start(provider, *replies):
        fakes.append(fake := FakeModel())
        fake.replies = list(replies) or fake.replies
        for name, value in fake.environment(provider).items():
            monkeypatch.setenv(name, value)
        return fake

    yield start
    for fake in fakes:
        fake.close()
