"""Every Kafka client is configured here, since kafka-python's defaults can lose or double records."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from kafka import KafkaAdminClient
from kafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor

from unshill.stream.client.consumer import Consumer
from unshill.stream.client.network import start_client
from unshill.stream.client.producer import Producer
from unshill.stream.failures import explained
from unshill.stream.security import security_config
from unshill.stream.settings import TopicSettings

POLL_MS = 500  # How long an idle poll waits. One with records returns at once.
PRODUCER_BATCH_BYTES = 128 << 10
_LINGER_MS = 100  # `deliver` flushes, so this only keeps a batch's messages together.


class Clients:
    """Starts clients for one cluster. Each start blocks for up to the connect timeout."""

    def __init__(self, settings: TopicSettings, **common_config: object) -> None:
        self._settings, self._common = settings, common_config
        self._connect_ms = int(settings.connect_timeout_seconds * 1000)

    @contextmanager
    def admin(self) -> Iterator[KafkaAdminClient]:
        """An admin client, whose failures leave the block as ServiceError."""
        config = {
            "request_timeout_ms": self._connect_ms,
            "connections_max_idle_ms": self._connect_ms + 540_000,
        }
        with explained(self._settings), closing(self._start(KafkaAdminClient, config)) as admin:
            yield admin

    def consumer(self, **config: object) -> Consumer:
        safe = {
            "enable_auto_commit": False,
            "auto_offset_reset": "none",
            "isolation_level": "read_committed",
            "metrics_enabled": False,
            "partition_assignment_strategy": [RoundRobinPartitionAssignor],
            "fetch_max_wait_ms": POLL_MS,
            "receive_message_max_bytes": 128
            << 20,  # Above the largest request that a broker takes by default.
            "max_poll_bytes": 1 << 20,
            "fetch_max_bytes": 4 << 20,  # Per broker. With one fetch in flight, this bounds our memory.
        }
        return self._start(Consumer, safe | config)

    def producer(self, timeout_seconds: float, **config: object) -> Producer:
        timeout_ms = int(timeout_seconds * 1000)
        codec = self._settings.compression
        safe = {
            "acks": "all",
            "metrics_enabled": False,
            "compression_type": None if codec == "none" else codec,
            "batch_size": PRODUCER_BATCH_BYTES,
            "max_request_size": 64 << 20,  # The topic's own limit decides.
            "linger_ms": _LINGER_MS,
            "request_timeout_ms": min(timeout_ms - _LINGER_MS, 30_000),
            "delivery_timeout_ms": timeout_ms,
            "max_block_ms": self._connect_ms,
            "retry_backoff_ms": 5,  # Slept whenever a transaction begins before the last one's markers land.
        }
        return self._start(Producer, safe | config)

    def _start[Client](self, kind: Callable[..., Client], config: dict[str, Any]) -> Client:
        common = {
            "bootstrap_servers": list(self._settings.bootstrap_servers),
            "client_id": "unshill",
            "bootstrap_timeout_ms": self._connect_ms,
            "reconnect_backoff_max_ms": 1000,
        }
        return start_client(kind, common | security_config(self._settings) | self._common | config)
