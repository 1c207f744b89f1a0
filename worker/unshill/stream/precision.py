"""Measure how many flags the moderators confirm. Every worker reads all flags and labels, so all agree."""

import logging
import math
from collections import OrderedDict
from contextlib import closing
from datetime import datetime
from heapq import nlargest
from operator import itemgetter
from threading import Event, Thread
from time import monotonic

from kafka import TopicPartition

from unshill.errors import UnshillError
from unshill.stream.client.consumer import Consumer
from unshill.stream.clients import POLL_MS, Clients
from unshill.stream.failures import explained
from unshill.stream.labels import Ruling, read_ruling
from unshill.stream.metrics import Metrics
from unshill.stream.settings import TopicSettings
from unshill.stream.tailing import readable_partitions

log = logging.getLogger(__name__)

WINDOW = 1000
_REMEMBERED = 100_000  # flags, and as many labels
_BUSY_SECONDS, _IDLE_SECONDS, _MEASURE_SECONDS, _RETRY_SECONDS = 0.1, 2.0, 5.0, 30.0


class Precision:
    """Flags and labels may come in either order. The latest label of a review wins."""

    def __init__(self) -> None:
        self._flags: OrderedDict[int, None] = OrderedDict()
        self._labels: OrderedDict[int, tuple[datetime, bool]] = OrderedDict()

    def flag(self, review_id: bytes) -> None:
        _remember(self._flags, hash(review_id), None)

    def label(self, ruling: Ruling) -> None:
        key = hash(ruling.review_id.encode())
        if key not in self._labels or ruling.labelled_at >= self._labels[key][0]:
            _remember(self._labels, key, (ruling.labelled_at, ruling.label == "deceptive"))

    def measure(self) -> tuple[float, int]:
        """The deceptive share of the flags that were labelled last, and their count."""
        labels = (label for key, label in reversed(self._labels.items()) if key in self._flags)
        latest = nlargest(WINDOW, labels, key=itemgetter(0))
        return sum(deceptive for _, deceptive in latest) / len(latest) if latest else math.nan, len(latest)


class PrecisionMonitor(Thread):
    """It only measures, so the worker goes on if the topics cannot be read."""

    def __init__(self, clients: Clients, settings: TopicSettings, metrics: Metrics, stopping: Event) -> None:
        super().__init__(name="precision", daemon=True)
        self._clients, self._settings, self._metrics, self._stopping = clients, settings, metrics, stopping
        self._precision = Precision()

    def run(self) -> None:
        complaint, pause = "", _IDLE_SECONDS
        while not self._stopping.wait(pause):
            try:
                partitions = readable_partitions(
                    self._clients, self._settings, "flagged_topic", "labels_topic"
                )
                with (
                    explained(self._settings),
                    closing(self._clients.consumer(max_poll_records=500)) as consumer,
                ):
                    self._rewind(consumer, partitions)
                    self._follow(consumer)
            except UnshillError as error:
                if str(error) != complaint:
                    log.warning("cannot measure the precision of flags: %s", error)
                complaint, pause = str(error), _RETRY_SECONDS

    def _rewind(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        """Start about as far back as can be remembered."""
        consumer.assign(partitions)
        timeout_ms = self._settings.connect_timeout_seconds * 1000
        starts = consumer.beginning_offsets(partitions, timeout_ms)
        for partition, end in consumer.end_offsets(partitions, timeout_ms).items():
            share = _REMEMBERED // sum(other.topic == partition.topic for other in partitions)
            consumer.seek(partition, max(starts[partition], end - share))

    def _follow(self, consumer: Consumer) -> None:
        """Pauses between reads, so that catching up takes little from the loop."""
        measured_at, has_news, pause = -math.inf, False, _BUSY_SECONDS
        while not self._stopping.wait(pause):
            records = consumer.read(POLL_MS).records
            for record in records:
                if record.topic == self._settings.flagged_topic:
                    self._precision.flag(record.key or b"")
                elif ruling := read_ruling(record):
                    self._precision.label(ruling)
            has_news, pause = has_news or bool(records), _BUSY_SECONDS if records else _IDLE_SECONDS
            if has_news and monotonic() > measured_at + _MEASURE_SECONDS:
                precision, count = self._precision.measure()
                self._metrics.flag_precision.set(precision)
                self._metrics.labelled_flags.set(count)
                measured_at, has_news = monotonic(), False


def _remember[Value](memory: OrderedDict[int, Value], key: int, value: Value) -> None:
    memory[key] = value
    memory.move_to_end(key)
    if len(memory) > _REMEMBERED:
        memory.popitem(last=False)
