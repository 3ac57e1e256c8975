"""The connection to Redis: TLS, passwords, Celery's own variables, and restarts."""

import time

import pytest
import trustme

import noxa
from noxa.cluster import dispatcher
from tests.processes import is_alive, json_lines, run_noxa, start_noxa
from tests.servers import free_port, html, reply, wait_until

PASSWORD = "s3cret;word"


@pytest.fixture
def authority(tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    return authority


@pytest.fixture
def crawl(site, tmp_path):
    """The arguments of a crawl, up to the broker's URL."""
    site["/"] = html()
    return ["crawl", site.url(), "-f", "jsonl", "--job", tmp_path / "job", "--broker"]


def outcomes(output):
    return [page["outcome"] for page in json_lines(output)]


@pytest.mark.parametrize("has_query", [False, True])
def test_a_crawl_over_tls_logs_no_password(
    make_redis, authority, start_worker, crawl, tmp_path, monkeypatch, has_query
):
    url = make_redis(certificate=authority.issue_cert("127.0.0.1"), password=PASSWORD).url
    if has_query:
        monkeypatch.delenv("SSL_CERT_FILE")
        url += f"?ssl_ca_certs={tmp_path}/authority.pem"
    worker = start_worker(url, "-v")
    result = run_noxa(*crawl, url, "-v")
    assert outcomes(result.stdout) == ["ok"]
    worker.terminate()
    log = worker.communicate()[1].decode()
    assert "visit_slice" in log
    assert PASSWORD not in log + result.stderr
    assert not any(PASSWORD.encode() in file.read_bytes() for file in (tmp_path / "job").iterdir())


@pytest.mark.parametrize("query", ["", "?ssl_cert_reqs=CERT_REQUIRED"])
@pytest.mark.parametrize("fault", ["authority", "name"])
def test_a_wrong_certificate_is_refused(make_redis, authority, fault, query):
    certificate = {
        "authority": trustme.CA().issue_cert("127.0.0.1"),
        "name": authority.issue_cert("other.test"),
    }[fault]
    url = make_redis(certificate=certificate).url + query
    with pytest.raises(noxa.EngineError, match="CERTIFICATE_VERIFY_FAILED"):
        dispatcher.Dispatcher(url, print).connect()


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("amqp://:{}@127.0.0.1:{}", "must be a Redis URL"),
        ("redis://:{}@127.0.0.1:{}x", "must be a Redis URL"),
        ("redis://:{}@127.0.0.1:{}/queue", "must be a Redis URL"),
        ("redis://:{}@127.0.0.1:{}000", "must be a Redis URL"),
        ("redis://:1/{}@127.0.0.1:{}", "Percent-encode"),
        ("redis://127.0.0.1:{1}?password={0}", "before the host"),
        ("redis://:{}@127.0.0.1:{}?ssl_ca_certs=ca.pem", "rediss://"),
        ("rediss://:{}@127.0.0.1:{}?ssl_cert_reqs=none", "SSL_CERT_FILE"),
        ("rediss://:{}@127.0.0.1:{}?ssl_check_hostname=false", "SSL_CERT_FILE"),
    ],
)
def test_a_bad_url_is_refused_without_its_password(url, cause):
    with pytest.raises(noxa.UsageError, match=cause) as caught:
        dispatcher.Dispatcher(url.format(PASSWORD, free_port()), print)
    assert PASSWORD not in str(caught.value)


@pytest.mark.parametrize("is_up", [False, True])
def test_an_unusable_broker_is_reported_without_its_password(make_redis, crawl, is_up):
    port = make_redis(password="another").port if is_up else free_port()
    for command in (crawl, ["worker", "--broker"]):
        result = run_noxa(*command, f"redis://:{PASSWORD}@127.0.0.1:{port}", "-v")
        assert result.returncode == 1
        assert "cannot be reached" in result.stderr
        assert PASSWORD not in result.stderr


def test_the_settings_of_another_celery_project_are_ignored(
    broker, start_worker, crawl, monkeypatch
):
    for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
        monkeypatch.setenv(f"CELERY_{name}", f"redis://127.0.0.1:{free_port()}")
    for name in ("CELERY_CONFIG_MODULE", "CELERY_LOADER", "DJANGO_SETTINGS_MODULE"):
        monkeypatch.setenv(name, "another_project.settings")
    start_worker(broker)
    assert outcomes(run_noxa(*crawl, broker).stdout) == ["ok"]


def test_a_busy_worker_and_its_crawl_outlast_a_restart(
    make_site, make_redis, start_worker, tmp_path
):
    server = make_redis(password=PASSWORD)
    sites = [make_site(f"127.0.0.{number}") for number in range(2, 22)]
    expected = [url for site in sites for url in site.add_tree(12, wait=0.3)]
    worker = start_worker(server.url)
    flags = ["-f", "jsonl", "--job", tmp_path / "job", "--broker", server.url]
    crawl = start_noxa("crawl", *(site.url() for site in sites), *flags, encoding="utf-8")
    # Whether a lost connection ends a worker depends on what it was doing, so there are two.
    for seconds in (0, 4):
        fetched = sum(len(site.paths) for site in sites)
        wait_until(lambda: sum(len(site.paths) for site in sites) > fetched + 30)  # noqa: B023
        server.stop()
        time.sleep(seconds)
        server.start()
    output, errors = crawl.communicate(timeout=90)
    assert is_alive(worker), worker.communicate()[1].decode()
    assert crawl.returncode == 0, errors
    assert sorted(page["url"] for page in json_lines(output)) == sorted(expected)
    assert errors.count("stopped answering") == 1
    worker.terminate()
    log = worker.communicate()[1].decode()
    assert "Traceback" not in log
    assert PASSWORD not in log + errors


@pytest.mark.slow
def test_a_broker_that_stays_away_ends_the_run(site, redis_server, start_worker, crawl):
    worker = start_worker(redis_server.url)
    site["/"] = reply(html(), wait=1)
    first = start_noxa(*crawl, redis_server.url, encoding="utf-8")
    wait_until(lambda: site.requests("/"))
    redis_server.stop()
    errors = first.communicate(timeout=90)[1]
    assert first.returncode == 1
    assert "the same command continues" in errors
    redis_server.start()
    assert outcomes(run_noxa(*crawl, redis_server.url).stdout) == ["ok"]
    assert is_alive(worker)
