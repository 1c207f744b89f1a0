"""A broker inside this process: librdkafka's mock cluster. It keeps little, and honours no transaction."""

from collections.abc import Iterator
from contextlib import contextmanager

from confluent_kafka import Producer

from unshill.stream.clients import Clients
from unshill.stream.settings import WorkerSettings
from unshill.stream.topics import worker_uses

_TIMEOUT_SECONDS = 60
_API_VERSION = (2, 3)  # It cannot answer kafka-python's question about versions.


@contextmanager
def embedded_broker(model: str) -> Iterator[tuple[WorkerSettings, Clients]]:
    """Yield the settings of a worker on it, whose topics exist, and clients that can talk to it."""
    with Producer({"test.mock.num.brokers": 1, "log_level": 0}) as host:
        [broker] = host.list_topics(timeout=_TIMEOUT_SECONDS).brokers.values()
        settings = WorkerSettings(
            model=model,
            bootstrap_servers=(f"{broker.host}:{broker.port}",),
            delivery="at-least-once",
            audit_rate=0,
        )
        for use in worker_uses(settings):
            host.list_topics(use.topic, _TIMEOUT_SECONDS)  # Asking for a topic makes it.
        yield settings, Clients(settings, api_version=_API_VERSION)
