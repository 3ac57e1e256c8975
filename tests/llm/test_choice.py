"""Who gets the pages when the user has named a model or an address."""

import pytest

from noxa.core.errors import UsageError
from noxa.core.options import LlmOptions
from noxa.llm.choice import choose
from noxa.llm.endpoints import SERVICES, endpoint_of
from noxa.llm.steps import check_options
from tests.llm.fakes import error
from tests.llm.running import run

# Nothing is sent to it: choosing asks no server.
OWN = "http://own.test"


@pytest.fixture
def options_with(monkeypatch):
    """Takes variables and options in one mapping. Both hosted providers have a key."""

    def make(settings):
        settings = {"OPENAI_API_KEY": "key", "ANTHROPIC_API_KEY": "key", **settings}
        for name in filter(str.isupper, list(settings)):
            default = SERVICES["openai"].default_address
            monkeypatch.setenv(name, settings.pop(name).replace("DEFAULT", default))
        return LlmOptions(summarize=True, **settings)

    return make


@pytest.mark.parametrize(
    ("settings", "providers"),
    [
        ({}, "gemini openai ollama anthropic"),
        ({"OLLAMA_HOST": " ", "NOXA_LLM_TIMEOUT": "9"}, "gemini openai ollama anthropic"),
        ({"OPENAI_BASE_URL": OWN}, "openai"),
        ({"OPENAI_MODEL": "any"}, "openai"),
        ({"OLLAMA_HOST": "0.0.0.0"}, "ollama"),
        ({"OLLAMA_MODEL": "any", "OLLAMA_HOST": OWN}, "ollama"),
        ({"ANTHROPIC_BASE_URL": OWN}, "anthropic"),
        ({"ANTHROPIC_MODEL": "any"}, "anthropic"),
        ({"GOOGLE_GEMINI_BASE_URL": OWN}, "gemini"),
        ({"GEMINI_MODEL": "any"}, "gemini"),
        ({"NOXA_LLM_PROVIDER": "ollama", "OPENAI_BASE_URL": OWN}, "ollama"),
        ({"NOXA_LLM_BASE_URL": OWN}, "openai"),
        ({"NOXA_LLM_MODEL": "llama3.2"}, "ollama"),
        ({"llm_base_url": OWN, "OLLAMA_HOST": OWN, "llm_model": "claude-x"}, "openai"),
        ({"llm_provider": "anthropic", "OLLAMA_HOST": OWN, "OPENAI_MODEL": "any"}, "anthropic"),
        ({"llm_model": "llama3.2"}, "ollama"),
        ({"llm_model": "llama3.2", "OPENAI_MODEL": "gpt-5"}, "ollama"),
        ({"llm_model": "llama3.2", "OPENAI_BASE_URL": "DEFAULT"}, "ollama"),
        ({"llm_model": "llama3.2", "OPENAI_BASE_URL": OWN}, "openai"),
        ({"llm_model": "gpt-oss"}, "ollama"),
        ({"llm_model": "olmo2"}, "ollama"),
        ({"llm_model": "gemini-3-flash:cloud"}, "ollama"),
        ({"llm_model": "gpt-5.4"}, "openai"),
        ({"llm_model": "o4-mini", "ANTHROPIC_MODEL": "any"}, "openai"),
        ({"llm_model": "gemini-2.5-pro"}, "gemini"),
        ({"llm_model": "claude-x"}, "anthropic"),
        ({"llm_model": "claude-x", "ANTHROPIC_BASE_URL": OWN, "OLLAMA_HOST": OWN}, "anthropic"),
        ({"llm_model": "claude-x", "OPENAI_BASE_URL": OWN, "ANTHROPIC_API_KEY": ""}, "openai"),
    ],
)
def test_the_providers_that_may_get_a_page(options_with, settings, providers):
    chosen = choose(options_with(settings)).endpoints
    assert [endpoint.provider for endpoint in chosen] == providers.split()


@pytest.mark.parametrize(
    "settings",
    [
        {"OPENAI_BASE_URL": OWN, "OLLAMA_HOST": OWN},
        {"OLLAMA_MODEL": "any", "ANTHROPIC_MODEL": "any"},
        {"llm_model": "llama3.2", "OPENAI_BASE_URL": OWN, "OLLAMA_HOST": OWN},
        {"llm_model": "llama3.2", "ANTHROPIC_BASE_URL": OWN},
        {"llm_model": "gpt-5.4", "OLLAMA_HOST": OWN},
        {"llm_model": "claude-x", "OPENAI_BASE_URL": OWN},
    ],
)
def test_an_ambiguous_choice_is_a_usage_error(options_with, settings):
    with pytest.raises(UsageError, match=r"not clear.*`llm_provider`"):
        check_options(options_with(settings))


def test_a_region_of_openais_is_not_a_server_of_the_users(options_with, monkeypatch):
    monkeypatch.setattr(SERVICES["openai"], "default_address", "https://api.vendor.test/v1")
    settings = {"llm_model": "llama3.2", "OPENAI_BASE_URL": "https://eu.api.vendor.test/v1"}
    assert [each.provider for each in choose(options_with(settings)).endpoints] == ["ollama"]


def test_an_option_for_another_provider_sets_the_usual_model_and_address_aside(options_with):
    usual = {"NOXA_LLM_MODEL": "llama3.2", "NOXA_LLM_BASE_URL": OWN}
    (same,) = choose(options_with({**usual, "llm_provider": "openai"})).endpoints
    (other,) = choose(options_with({**usual, "llm_provider": "anthropic"})).endpoints
    assert (same.model, same.address) == ("llama3.2", OWN)
    assert (other.model, other.is_default) == (None, True)


def test_a_local_models_name_never_reaches_a_hosted_provider(serve):
    hosted = [serve("openai"), serve("anthropic")]
    with pytest.raises(UsageError, match=r"no server answers.*`llm_provider`"):
        run(llm_model="llama3.2")
    ollama = serve("ollama", error(400), "Fine.")
    with pytest.raises(UsageError, match=r"no model 'llama3\.2'.*`llm_provider`"):
        run(llm_model="llama3.2")
    ollama.ollama_models.append("llama3.2:latest")
    assert "ollama: HTTP 400" in run(llm_model="llama3.2").error
    assert run(llm_model="llama3.2").summary == "Fine."
    assert not any(fake.requests for fake in hosted)


@pytest.mark.parametrize("provider", ["openai", "ollama", "anthropic"])
def test_an_address_in_a_variable_has_no_fallback(serve, make_fake, monkeypatch, provider):
    others = [serve(name) for name in ("openai", "ollama", "anthropic")]
    for name, value in make_fake(error(401)).environment(provider).items():
        monkeypatch.setenv(name, value)
    assert f"({provider}: HTTP 401: it broke)" in run().error
    assert not any(fake.requests for fake in others)


def test_a_cloud_model_of_ollamas_is_used_only_by_name(serve):
    fake = serve("ollama")
    fake.ollama_cloud_models, fake.ollama_models = ["helper:latest"], ["nomic-embed-text"]
    with pytest.raises(UsageError, match="no local chat model"):
        run()
    fake.ollama_models.append("wordcloud")
    assert run().model == "wordcloud"
    notices = []
    assert run(llm_model="helper", notify=notices.append).model == "helper"
    assert "passes them on to https://cloud.test" in notices[0]


@pytest.mark.parametrize(
    ("typed", "address", "is_loopback"),
    [
        ("0.0.0.0", "http://0.0.0.0:11434", True),
        (":9000", "http://127.0.0.1:9000", True),
        ("::1", "http://[::1]:11434", True),
        ("[::ffff:127.0.0.1]:9000", "http://[::ffff:7f00:1]:9000", True),
        ("http://LOCALHOST/", "http://localhost", True),
        ("127.1", "http://127.0.0.1:11434", True),
        ("ann:pass@gpu.test/ollama/", "http://gpu.test:11434/ollama", False),
        ("https://localhost.test", "https://localhost.test", False),
    ],
)
def test_the_forms_of_ollamas_address(monkeypatch, typed, address, is_loopback):
    monkeypatch.setenv("OLLAMA_HOST", typed)
    endpoint = endpoint_of("ollama")
    assert (endpoint.address, endpoint.is_loopback) == (address, is_loopback)
