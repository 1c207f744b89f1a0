"""Keep a replica up to date with the activity and labels topics, from a thread of its own."""

import logging
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from math import inf
from threading import Event, Thread

from kafka import OffsetSpec, TopicPartition

from unshill.errors import ServiceError
from unshill.history.rehearsal import rehearse
from unshill.history.settings import DAY, HistorySettings
from unshill.history.store import History
from unshill.stream.client.consumer import Consumer
from unshill.stream.clients import POLL_MS, Clients
from unshill.stream.failures import OutageError, explained
from unshill.stream.history.opening import check_ordered, other_key, read_key
from unshill.stream.history.replica import Replica
from unshill.stream.history.snapshots import Snapshots, origin_of
from unshill.stream.lag import list_offsets
from unshill.stream.metrics import Metrics
from unshill.stream.settings import WorkerSettings, setting_name
from unshill.stream.tailing import readable_partitions
from unshill.stream.topics import Use

log = logging.getLogger(__name__)

_CHECK_SECONDS, _CURRENT_SECONDS, _RECONNECT_SECONDS = 5, 30, 300
_RECORD_BYTES = 4_000  # that take as long to apply as one more record does
_LIMITS = {"max_poll_records": 20_000, "max_poll_bytes": 4 << 20, "max_partition_fetch_bytes": 4 << 20}


class Follower(Thread):
    """Call `catch_up`, and then `start`. While it `is_leader`, it also writes the snapshots."""

    def __init__(
        self, clients: Clients, settings: WorkerSettings, metrics: Metrics, stopping: Event,
        is_leader: Callable[[], bool],
    ) -> None:  # fmt: skip
        super().__init__(name="history", daemon=True)
        self._clients, self._settings, self._metrics = clients, settings, metrics
        self._stopping, self._is_leader = stopping, is_leader
        kept = HistorySettings(
            settings.history_links,
            settings.history_retention_days,
            settings.history_capacity,
            labels_by_date=False,
        )
        self._empty = partial(History, kept, read_key(settings))
        self.replica = Replica(self._empty(), metrics)
        self.failure: BaseException | None = None
        self._offsets: dict[TopicPartition, int] = {}
        self._current_at = self._snapshot_at = self._snapshot_tried_at = -inf
        self._since_snapshot = 0.0
        metrics.history_reviews.set_function(lambda: len(self.replica.history))

    @property
    def is_current(self) -> bool:
        return time.monotonic() - self._current_at < _CURRENT_SECONDS

    def catch_up(self) -> None:
        """Restore the newest snapshot, and read both topics to their ends. Raises if they cannot be used."""
        settings, started = self._settings, time.monotonic()
        labels = readable_partitions(self._clients, settings, "labels_topic")
        with self._clients.admin() as admin:
            fields = ("activity_topic", "snapshot_topic")
            check_ordered(
                admin, [Use(getattr(settings, field), "READ", setting_name(field)) for field in fields]
            )
            # A topic that was deleted and made again has a new id, and old offsets mean nothing in it.
            found = admin.describe_topics([settings.activity_topic, settings.labels_topic])
        ids = sorted(f"{topic['name']}:{topic.get('topic_id')}" for topic in found)
        self._snapshots = Snapshots(self._clients, settings, origin_of(self.replica.history, ids))
        rehearse()
        if restored := self._snapshots.restore(self._empty, self._goes_on):
            self.replica.history, manifest = restored
            self._offsets = {
                TopicPartition(topic, number): offset for topic, number, offset in manifest.offsets
            }
        self._snapshot_at = restored[1].written_at if restored else time.time()
        # Labels come second, so that each finds its review.
        for partitions in ([TopicPartition(settings.activity_topic, 0)], labels):
            self._read_to_end(partitions)
        if self.replica.foreign_records and not (restored or self.replica.own_records):
            raise other_key(settings)
        self._current_at = time.monotonic()
        facts = {"reviews": len(self.replica.history), "seconds": round(self._current_at - started, 1)}
        log.info("history restored", extra=facts | {"from_snapshot": bool(restored)})

    def run(self) -> None:
        try:
            while self._goes_on():
                try:
                    self._follow()
                except OutageError as outage:
                    log.warning("cannot follow the history: %s", outage)
                    self._stopping.wait(1)
        except BaseException as error:
            self.failure = error

    def _goes_on(self) -> bool:
        return not self._stopping.is_set()

    def _read_to_end(self, partitions: list[TopicPartition]) -> None:
        with self._clients.admin() as admin:
            starts, ends = (
                list_offsets(admin, partitions, spec) for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
            )
        if any(self._offsets.get(partition, starts[partition]) != end for partition, end in ends.items()):
            with closing(self._consumer(partitions)) as consumer:
                while self._goes_on() and not consumer.has_reached(ends):
                    self._read(consumer)

    def _follow(self) -> None:
        """Returns now and then, as only a new consumer finds new partitions and brokers that have moved."""
        partitions = readable_partitions(self._clients, self._settings, "activity_topic", "labels_topic")
        ends: dict[TopicPartition, int] = {}
        opened_at, checked_at, asked_at = time.monotonic(), -inf, -inf
        with closing(self._consumer(partitions)) as consumer:
            while self._goes_on() and (now := time.monotonic()) - opened_at < _RECONNECT_SECONDS:
                if now - checked_at > _CHECK_SECONDS:
                    with explained(self._settings):
                        latest = consumer.end_offsets(partitions, consumer.config["bootstrap_timeout_ms"])
                    checked_at = now
                    ends, asked_at = (ends, asked_at) if ends else (latest, now)
                self._read(consumer)
                self._metrics.history_lag.set(
                    sum(max(0, end - self._offsets.get(p, end)) for p, end in latest.items())
                )
                if ends and consumer.has_reached(ends):
                    ends, self._current_at = {}, asked_at
                    self._snapshot_if_due()

    def _consumer(self, partitions: list[TopicPartition]) -> Consumer:
        with explained(self._settings):
            consumer = self._clients.consumer(**_LIMITS)
            consumer.assign(partitions)
            for partition in self._offsets.keys() & set(partitions):
                consumer.seek(partition, self._offsets[partition])
        return consumer

    def _read(self, consumer: Consumer) -> None:
        with explained(self._settings):
            batch = consumer.read(POLL_MS)
            positions = consumer.positions()
        for (topic, _), count in batch.expired.items():
            log.error("retention deleted %d records of '%s' before history had read them", count, topic)
        if activity := [record for record in batch.records if record.topic == self._settings.activity_topic]:
            self.replica.apply_activity(activity)
        if labels := [record for record in batch.records if record.topic == self._settings.labels_topic]:
            self.replica.apply_labels(labels)
        self._offsets |= {partition: position.offset for partition, position in positions.items()}
        self._since_snapshot += sum(1 + len(record.value or b"") / _RECORD_BYTES for record in batch.records)

    def _snapshot_if_due(self) -> None:
        """Daily at least, since the topic keeps snapshots for only a few days."""
        is_due = (
            self._since_snapshot >= self._settings.history_snapshot_records
            or time.time() - self._snapshot_at > DAY
        )
        if (
            not (is_due and self._is_leader())
            or time.monotonic() - self._snapshot_tried_at < _RECONNECT_SECONDS
        ):
            return
        try:
            is_whole = self._snapshots.write(self.replica, self._offsets, self._goes_on)
        except ServiceError as error:
            log.warning("cannot write a snapshot of the history: %s", error)
            self._snapshot_tried_at = time.monotonic()
            return
        if is_whole:
            self._since_snapshot, self._snapshot_at = 0, time.time()
            self._metrics.history_snapshots.inc()
