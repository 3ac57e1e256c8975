"""The Celery application that a coordinator and its workers share."""

from __future__ import annotations

import re
import ssl
from importlib.util import find_spec
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl

from noxa.core.errors import EngineError, UsageError
from noxa.core.urls import split_user_info

if TYPE_CHECKING:
    from celery import Celery

QUEUE = "noxa"
# The name changes with the messages, so that releases that differ refuse each other's tasks.
TASK_NAME = "noxa.visit_slice.3"
MAX_SLICES = 128
_CONNECT_SECONDS = 5
_URL = re.compile(r"rediss?://([\w.-]+|\[[\da-fA-F:.]+\])(:(?P<port>\d+))?(/\d*)?")
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
# What other Celery programs need in the URL, and noxa does anyway.
_VERIFYING = {
    ("ssl_cert_reqs", "required"),
    ("ssl_cert_reqs", "cert_required"),
    ("ssl_check_hostname", "true"),
}


def require_celery() -> None:
    if not (find_spec("celery") and find_spec("redis")):
        raise UsageError('Several machines need Celery: pip install "celery[redis]"')


def make_app(broker: str) -> Celery:
    require_celery()
    from noxa.cluster.app import App

    url, query, login = _split(broker)
    # The login stays out of the URL, which Celery logs.
    user, _, password = (login or "").partition(":")
    tls = _tls_options(url, query)
    app = App(url)
    timeouts = {"socket_connect_timeout": _CONNECT_SECONDS, "socket_timeout": 6 * _CONNECT_SECONDS}
    app.conf.update(
        broker_user=user or None,
        broker_password=password or None,
        broker_use_ssl=tls,
        redis_username=user or None,
        redis_password=password or None,
        redis_backend_use_ssl=tls,
        task_serializer="json",
        result_serializer="json",
        accept_content=["json"],
        task_default_queue=QUEUE,
        # So that a worker takes no more slices than it has threads.
        task_acks_late=True,
        task_track_started=True,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        # Each waiting slice may need two at once. With too few, they deadlock.
        broker_pool_limit=3 * MAX_SLICES,
        result_expires=3600,
        broker_transport_options=timeouts,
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


def unreachable(broker: str, error: BaseException, advice: str = "") -> EngineError:
    reason = str(error).strip().rstrip(".")
    return EngineError(
        f"The broker {_split(broker)[0]} cannot be reached: {reason}. {advice}".strip()
    )


def _split(broker: str) -> tuple[str, str, str | None]:
    """The URL as it may be shown, its query and its login. An error quotes none of them."""
    bare, login = split_user_info(broker)
    url, _, query = bare.partition("?")
    if "@" in bare:
        raise UsageError("Percent-encode the password in `broker`: write / as %2F.")
    if not (parts := _URL.fullmatch(url)) or int(parts["port"] or 0) > 65535:
        raise UsageError("`broker` must be a Redis URL, as in redis://host:6379/0.")
    return url, query, login


def _tls_options(url: str, query: str) -> dict[str, object] | None:
    if not url.startswith("rediss://"):
        if query:
            raise UsageError(
                "`broker` takes a query only with rediss://. A password goes before the host."
            )
        return None
    options: dict[str, object] = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    for name, value in parse_qsl(query):
        if name in _TLS_FILES:
            options[name] = value
        elif (name, value.lower()) not in _VERIFYING:
            raise UsageError(
                f"The query in `broker` may set only {', '.join(_TLS_FILES)}. The certificate is "
                "always verified: set SSL_CERT_FILE to trust a private authority."
            )
    return options
