import os
import socket
from collections import defaultdict

import pytest

from noxa.llm.endpoints import SERVICES
from noxa.llm.rate_limit import RateLimit
from tests.llm.fakes import PROVIDER_PREFIXES, FakeModel


@pytest.fixture(autouse=True)
def no_providers(monkeypatch, tmp_path):
    """No key, no `gemini`, an empty home, and every provider at a closed port of ours."""
    for name in list(os.environ):
        if name.startswith(PROVIDER_PREFIXES) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setattr("noxa.llm.chain._slow_until", {})
    monkeypatch.setattr("noxa.llm.providers.base._rate_limits", defaultdict(RateLimit))
    for folder in ("bin", "home"):
        (tmp_path / folder).mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        for service in SERVICES.values():
            monkeypatch.setattr(service, "default_address", address)
        yield


@pytest.fixture
def make_fake():
    fakes = []

    def make(*replies):
        fakes.append(fake := FakeModel())
        fake.replies = list(replies) or fake.replies
        return fake

    yield make
    for fake in fakes:
        fake.close()


@pytest.fixture
def serve(make_fake, monkeypatch):
    """Start a fake with these replies in the place of a provider's own API, and set its key.

    Gemini CLI has its own idea of the default address, so it gets the variable.
    """

    def start(provider, *replies):
        fake, service = make_fake(*replies), SERVICES[provider]
        for name, value in fake.environment(provider).items():
            if name == service.address_variable and provider != "gemini":
                monkeypatch.setattr(service, "default_address", value)
            else:
                monkeypatch.setenv(name, value)
        return fake

    return start
