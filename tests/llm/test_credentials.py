"""Keys, passwords and pages go only where the user sent them."""

import pytest

from noxa.llm.endpoints import SERVICES, Endpoint
from tests.llm.fakes import KEY, Raw, error
from tests.llm.running import run
from tests.processes import run_noxa
from tests.servers import free_port, html

PASSWORD = "hunter2"
every_api = pytest.mark.parametrize("provider", ["openai", "ollama", "anthropic"])


def address_of(fake, provider):
    return fake.environment(provider)[SERVICES[provider].address_variable]


def headers_seen(fake):
    return "".join(str(headers) for _, headers in fake.requests)


@every_api
def test_a_key_goes_only_to_the_address_that_it_was_set_for(
    serve, make_fake, monkeypatch, provider
):
    own, other = serve(provider), make_fake(error(401), "Fine.")
    monkeypatch.setenv("OLLAMA_API_KEY", KEY)
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", f"X-Gateway: {KEY}\nx-api-key: {KEY}")
    elsewhere = {"llm_provider": provider, "llm_base_url": address_of(other, provider)}

    assert run(llm_provider=provider, llm_base_url=address_of(own, provider)).summary
    assert KEY in headers_seen(own)
    assert "set NOXA_LLM_API_KEY" in run(**elsewhere).error
    monkeypatch.setenv("NOXA_LLM_API_KEY", "key-for-the-other")
    assert run(**elsewhere).summary
    assert run(llm_provider=provider).summary
    assert "key-for-the-other" in headers_seen(other)
    assert KEY not in headers_seen(other)
    assert "key-for-the-other" not in headers_seen(own)


def test_the_key_of_the_usual_address_does_not_follow_an_option(make_fake, monkeypatch):
    usual, other = make_fake(), make_fake()
    monkeypatch.setenv("NOXA_LLM_BASE_URL", f"{usual.url}/v1")
    monkeypatch.setenv("NOXA_LLM_API_KEY", KEY)
    assert run().summary == run(llm_base_url=f"{other.url}/v1").summary == "A summary."
    assert KEY in headers_seen(usual)
    assert KEY not in headers_seen(other)


def test_anthropics_token_is_sent_as_a_bearer(serve, monkeypatch):
    fake = serve("anthropic")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    run()
    headers = fake.calls[0].headers
    assert (headers["Authorization"], headers["X-Api-Key"]) == (f"Bearer {KEY}", None)


@every_api
def test_a_redirect_is_not_followed(serve, make_fake, provider):
    other = make_fake()
    serve(provider, lambda call: Raw("", 307, {"Location": other.url + call.path}))
    assert "HTTP 307" in run().error
    assert not other.requests


@every_api
def test_a_call_to_this_machine_skips_the_proxy(serve, make_fake, monkeypatch, provider):
    serve(provider)
    proxy = make_fake()
    for name in ("HTTP_PROXY", "all_proxy"):
        monkeypatch.setenv(name, proxy.url)
    assert run(llm_provider=provider).summary == "A summary."
    assert not proxy.requests


def test_a_call_to_another_machine_uses_the_proxy(serve, make_fake, monkeypatch):
    direct, proxy = serve("openai"), make_fake(error(403, "not through me"))
    monkeypatch.setattr(Endpoint, "is_loopback", False)
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    assert "not through me" in run(llm_provider="openai").error
    assert not direct.requests


@every_api
def test_a_password_is_sent_and_never_shown(make_fake, site, provider):
    site["/"] = html()
    fake = make_fake(lambda call: error(401, f"{call.headers['Authorization']} is {PASSWORD}"))
    address = address_of(fake, provider).replace("//", f"//ann:{PASSWORD}@")
    variables = {SERVICES[provider].address_variable: address}
    result = run_noxa(site.url(), "--summarize", "-v", env=variables)
    assert "HTTP 401: Basic *** is ***" in result.stderr
    assert PASSWORD not in result.stdout + result.stderr
    assert {headers["Authorization"] for _, headers in fake.requests} == {"Basic YW5uOmh1bnRlcjI="}


@pytest.mark.parametrize(
    ("provider", "address", "cause"),
    [
        ("openai", "http://ann:{}/x@127.0.0.1:{}/v1", "connection to http://127.0.0.1"),
        ("openai", "ann:{}@127.0.0.1:{}", "--llm-base-url must be"),
        ("openai", "http://ann:1/{}@127.0.0.1:{}", "--llm-base-url must be"),
        ("ollama", "http://ann:{}@127.0.0.1:{}", "no server answers at http://127.0.0.1"),
    ],
)
def test_an_unusable_address_is_reported_without_its_password(provider, address, cause):
    flags = ["--llm-provider", provider, "--llm-base-url", address.format(PASSWORD, free_port())]
    result = run_noxa("--stdin", "--summarize", "-v", *flags, input=html())
    assert cause in result.stderr
    assert PASSWORD not in result.stdout + result.stderr
