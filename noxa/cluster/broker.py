"""The Celery application that a coordinator and its workers share."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING

from noxa.core.errors import EngineError, UsageError
from noxa.core.urls import split_user_info

if TYPE_CHECKING:
    from celery import Celery

QUEUE = "noxa"
# The name changes with the messages, so that releases that differ refuse each other's tasks.
TASK_NAME = "noxa.visit_slice.2"
MAX_SLICES = 128
_CONNECT_SECONDS = 5


def require_celery() -> None:
    if not (find_spec("celery") and find_spec("redis")):
        raise UsageError('Several machines need Celery: pip install "celery[redis]"')


def make_app(broker: str) -> Celery:
    require_celery()
    from celery import Celery

    if not broker.startswith(("redis://", "rediss://")):
        raise UsageError("`broker` must be a Redis URL, as in redis://host:6379/0.")
    if any(mark in broker.partition("//")[2].rpartition("@")[0] for mark in "/?#"):
        raise UsageError("Percent-encode the password in `broker`: write / as %2F.")
    app = Celery("noxa", broker=broker, backend=broker, set_as_current=False)
    timeouts = {"socket_connect_timeout": _CONNECT_SECONDS, "socket_timeout": 6 * _CONNECT_SECONDS}
    app.conf.update(
        task_serializer="json",
        result_serializer="json",
        accept_content=["json"],
        task_default_queue=QUEUE,
        task_acks_late=True,
        task_reject_on_worker_lost=True,
        task_track_started=True,
        worker_prefetch_multiplier=1,
        # Each waiting slice may need two at once. With too few, they deadlock.
        broker_pool_limit=3 * MAX_SLICES,
        result_expires=3600,
        # The coordinator sends a lost slice again long before this; it only clears the old one.
        broker_transport_options={"visibility_timeout": 3600, **timeouts},
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        result_backend_transport_options={"retry_policy": {"max_retries": 3}},
        **{f"redis_{name}": seconds for name, seconds in timeouts.items()},
    )
    return app


def check_reachable(app: Celery, broker: str) -> None:
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=1, interval_start=0)
    except Exception as error:
        raise unreachable(broker, error) from None


def unreachable(broker: str, error: Exception) -> EngineError:
    shown = split_user_info(broker)[0].partition("?")[0]
    return EngineError(f"The broker {shown} cannot be reached: {error}")
