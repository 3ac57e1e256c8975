"""`noxa worker`: a Celery worker whose tasks run the ordinary engine."""

from __future__ import annotations

import logging
import os
import signal
import socket
import threading
import warnings
from typing import Any

import msgspec
from celery import Celery
from celery.exceptions import SecurityWarning
from celery.signals import worker_shutting_down
from msgspec.structs import replace
from redis import ResponseError

from noxa.client.process import CrawlerProcess
from noxa.client.run import Run
from noxa.cluster.broker import TASK_NAME, check_reachable, make_app
from noxa.core.messages import RunRequest
from noxa.core.spawn import debugging
from noxa.terminal.console import say

# Slices at once. Their threads only wait: the crawler process and its pool do the work.
_SLICES_AT_ONCE = 16
# How long the slices under way may take once the worker is told to end. Others redo the rest.
_GRACE_SECONDS = 10


def serve(broker: str, workers: int | None, process: CrawlerProcess, quiet: bool) -> int:
    app = make_app(broker)
    check_reachable(app, broker)
    # Celery's threads would otherwise make an application of their own from CELERY_LOADER.
    app.set_default()
    _keep_results_until_stored(app)

    @app.task(name=TASK_NAME)
    def visit_slice(request_json: str) -> str:
        request = msgspec.json.decode(request_json, type=RunRequest)
        request.kind, request.options = "slice", replace(request.options, workers=workers)
        run: Run[Any] = Run(process, request)
        with run:
            return msgspec.json.encode(next(run)).decode()

    name = f"noxa-{os.getpid()}@{socket.gethostname()}"
    if not quiet:
        say(f"Worker {name} is waiting for crawls.")
    # Celery installs its own handlers, which finish the slices under way.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    worker_shutting_down.connect(_end_soon)
    # It refuses root only because of pickle, which is switched off.
    os.environ["C_FORCE_ROOT"] = "1"
    warnings.simplefilter("ignore", SecurityWarning)
    worker = app.Worker(
        hostname=name,
        pool="threads",
        concurrency=_SLICES_AT_ONCE,
        loglevel="INFO" if debugging() else "ERROR",
        quiet=True,
        without_mingle=True,
        without_gossip=True,
    )
    worker.start()
    return int(worker.exitcode or 0)


def _keep_results_until_stored(app: Celery) -> None:
    """A task whose result Celery gives up on counts as running for ever, and is never redone."""
    app.conf.update(
        result_backend_always_retry=True,
        result_backend_max_sleep_between_retries_ms=1000,
        # Such as a Redis that is full, or read-only during a failover.
        result_backend_transport_options={"additional_connection_errors": [ResponseError]},
    )
    # It has a line for each attempt of each thread. The consumer reports the outage once.
    logging.getLogger("celery.backends.redis").setLevel(logging.CRITICAL)


def _end_soon(**details: object) -> None:
    """Celery's own shutdown talks to the broker, and may wait for ever if that has gone."""
    timer = threading.Timer(_GRACE_SECONDS, os._exit, [1])
    timer.daemon = True
    timer.start()
