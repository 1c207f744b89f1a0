"""Measure lag from a thread and a connection of its own, so that it stays right when the loop stalls."""

import logging
from collections.abc import Callable, Collection
from threading import Event, Thread
from time import monotonic

from kafka import KafkaAdminClient, OffsetSpec, TopicPartition

from unshill.errors import UnshillError
from unshill.stream.clients import Clients
from unshill.stream.metrics import Metrics

log = logging.getLogger(__name__)

INTERVAL_SECONDS = 5


class LagMonitor(Thread):
    """While Kafka is away, lag keeps its last value and `kafka_up` is 0."""

    def __init__(
        self,
        clients: Clients,
        group_id: str,
        partitions: Callable[[], Collection[TopicPartition]],
        metrics: Metrics,
        stopping: Event,
    ) -> None:
        super().__init__(name="lag", daemon=True)
        self._clients, self._group_id, self._partitions = clients, group_id, partitions
        self._metrics, self._stopping = metrics, stopping
        self._reported: set[TopicPartition] = set()
        self._answered_at = monotonic()
        self._is_up = True
        metrics.partitions.set_function(lambda: len(partitions()))
        metrics.kafka_up.set_function(
            lambda: self._is_up and monotonic() - self._answered_at < 4 * INTERVAL_SECONDS
        )

    def run(self) -> None:
        while not self._stopping.wait(1):
            try:
                with self._clients.admin() as admin:
                    self._watch(admin)
            except UnshillError as error:
                if self._is_up:
                    log.warning("cannot measure lag: %s", error)
                self._is_up = False

    def _watch(self, admin: KafkaAdminClient) -> None:
        while True:
            lags = measure_lag(admin, self._group_id, self._partitions())
            for partition in self._reported - lags.keys():
                self._metrics.lag.remove(*partition)
            for partition, lag in lags.items():
                self._metrics.lag.labels(*partition).set(lag)
            self._reported = set(lags)
            self._is_up, self._answered_at = True, monotonic()
            if self._stopping.wait(INTERVAL_SECONDS):
                return


def measure_lag(
    admin: KafkaAdminClient, group_id: str, partitions: Collection[TopicPartition]
) -> dict[TopicPartition, int]:
    """The offsets that are still there to read in each partition."""
    commits = admin.list_group_offsets({group_id: list(partitions)})[group_id]
    starts, ends = (
        list_offsets(admin, partitions, spec) for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
    )
    for partition in starts.keys() & commits.keys():
        starts[partition] = max(starts[partition], commits[partition].offset)
    return {partition: max(0, end - starts[partition]) for partition, end in ends.items()}


def list_offsets(
    admin: KafkaAdminClient, partitions: Collection[TopicPartition], spec: OffsetSpec
) -> dict[TopicPartition, int]:
    found = admin.list_partition_offsets(dict.fromkeys(partitions, spec)) if partitions else {}
    return {partition: answer.offset for partition, answer in found.items()}


def partitions_of(admin: KafkaAdminClient, topic: str) -> list[TopicPartition]:
    [found] = admin.describe_topics([topic])
    return [TopicPartition(topic, partition["partition_index"]) for partition in found["partitions"]]
