import shutil
import subprocess

import pytest

from tests.processes import descendants, kill_all, start_noxa
from tests.servers import free_port, wait_for_port


class Redis:
    """A server on loopback that saves nothing, so a restart empties it."""

    def __init__(self, folder, certificate=None, password=None):
        self.port = free_port()
        self._command = ["redis-server", "--bind", "127.0.0.1", "--save", "", "--dir", folder]
        if certificate:
            certificate.private_key_and_cert_chain_pem.write_to_path(pem := folder / "redis.pem")
            self._command += ["--port", "0", "--tls-port", str(self.port)]
            self._command += ["--tls-cert-file", pem, "--tls-key-file", pem]
            self._command += ["--tls-auth-clients", "no"]
        else:
            self._command += ["--port", str(self.port)]
        if password:
            self._command += ["--requirepass", password]
        login = f":{password}@" if password else ""
        self.url = f"{'rediss' if certificate else 'redis'}://{login}127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        wait_for_port(self.port)

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def make_redis(tmp_path):
    if not shutil.which("redis-server"):
        pytest.skip("Redis is not installed")
    servers = []

    def make(**options):
        servers.append(Redis(tmp_path, **options))
        return servers[-1]

    yield make
    for server in servers:
        server.stop()


@pytest.fixture
def redis_server(make_redis):
    return make_redis()


@pytest.fixture
def broker(redis_server):
    return redis_server.url


@pytest.fixture
def start_worker():
    workers = []

    def start(broker, *flags):
        workers.append(start_noxa("worker", "--broker", broker, "--workers", 1, *flags))
        assert b"waiting for crawls" in workers[-1].stderr.readline()
        return workers[-1]

    yield start
    for worker in workers:
        kill_all([worker, *descendants(worker)])
        worker.communicate()
