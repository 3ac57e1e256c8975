import os

import pytest

from tests.servers import Site


@pytest.fixture
def make_site():
    sites = []

    def make(*arguments, **options):
        sites.append(Site(*arguments, **options))
        return sites[-1]

    yield make
    for site in sites:
        site.close()


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call():
    # It differs for each test, and noxa starts a new crawler process for a new environment.
    os.environ.pop("PYTEST_CURRENT_TEST", None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("NOXA_NO_SKIPS") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"Skipped, which CI forbids: {report.longrepr}"
    return report
