"""The parts of Celery that noxa changes."""

from __future__ import annotations

from typing import Any

from celery import Celery
from celery.app.amqp import AMQP
from celery.loaders.base import BaseLoader
from kombu import Connection
from kombu.transport import redis

# kombu's own 30 s is longer than a coordinator waits for a worker.
_MAX_RECONNECT_SECONDS = 6


class App(Celery):
    """Celery would prefer CELERY_BROKER_URL and its kin, which belong to some other project."""

    def __init__(self, url: str) -> None:
        super().__init__(
            "noxa",
            broker=url,
            loader=_Loader,
            amqp=_Amqp,
            fixups=[],
            set_as_current=False,
        )
        self._url = self.backend_cls = url

    def connection_for_read(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_read(self._url, **options)

    def connection_for_write(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_write(self._url, **options)


class _Loader(BaseLoader):
    def read_configuration(self, env: str = "") -> dict[str, Any]:
        """Not the module in CELERY_CONFIG_MODULE."""
        return {}


class _Channel(redis.Channel):
    """It never puts a task back in the queue: the coordinator sends a lost one again.

    kombu tries to on a connection that it has already closed, which ends a busy worker.
    """

    do_restore = False
    ack_emulation = False


class _Connection(Connection):
    def create_transport(self) -> Any:
        transport: Any = super().create_transport()
        transport.Channel = _Channel
        return transport

    def ensure_connection(self, *arguments: Any, **options: Any) -> Any:
        options["interval_max"] = _MAX_RECONNECT_SECONDS
        return super().ensure_connection(*arguments, **options)


class _Amqp(AMQP):
    Connection = _Connection
