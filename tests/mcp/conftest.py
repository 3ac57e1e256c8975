import pytest

from tests.llm.fakes import FakeModel
from tests.mcp.serving import Site, connect


@pytest.fixture
def site():
    with Site() as site:
        yield site
        site.shutdown()


@pytest.fixture(scope="module")
def model():
    yield (fake := FakeModel())
    fake.close()


@pytest.fixture(scope="module")
def serper():
    with Site() as site:
        yield site
        site.shutdown()


@pytest.fixture(scope="module")
def agent(model, serper):
    environment = {
        **model.environment("openai"),
        "NOXA_LLM_PROVIDER": "openai",
        "NOXA_ALLOW_PRIVATE": "1",
        "SERPER_API_KEY": "key",
        "SERPER_BASE_URL": serper.url,
    }
    with connect(environment) as agent:
        yield agent
