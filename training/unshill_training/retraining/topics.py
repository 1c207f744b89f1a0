"""Read what the flagged, audit and labels topics have gained since the last run."""

import logging
from collections.abc import Iterator
from contextlib import closing
from time import monotonic

from kafka.consumer.fetcher import ConsumerRecord
from pydantic import BaseModel, ConfigDict, ValidationError

from unshill.events.debezium import Event
from unshill.events.reader import review_of
from unshill.store.rows import Case, Probability
from unshill.stream.clients import POLL_MS, Clients
from unshill.stream.failures import OutageError, explained
from unshill.stream.labels import Ruling, read_ruling, time_of
from unshill.stream.settings import TopicSettings
from unshill.stream.tailing import readable_partitions
from unshill_training.retraining.arrivals import Arrivals, Offsets

log = logging.getLogger(__name__)

_PATIENCE = 4  # connect timeouts without progress


class _Published(BaseModel):
    """What is needed of a flag or an audit row."""

    model_config = ConfigDict(allow_inf_nan=False)

    review: Event
    mapped: Event | None = None
    sampling_probability: Probability = 1
    history: dict[str, float] | None = None


class Topics:
    """Reads up to where each topic ended when its reading began. It joins no group, and commits nothing."""

    def __init__(self, settings: TopicSettings) -> None:
        self._settings, self._clients = settings, Clients(settings)

    def arrivals(self, offsets: Offsets) -> Arrivals:
        arrivals = Arrivals(offsets={topic: dict(own) for topic, own in offsets.items()})
        arrivals.rulings, arrivals.cases = self._rulings(arrivals), self._cases(arrivals)
        return arrivals

    def _rulings(self, arrivals: Arrivals) -> Iterator[Ruling]:
        for record in self._read(arrivals, "labels_topic"):
            if ruling := read_ruling(record):
                yield ruling
            else:
                arrivals.invalid += 1

    def _cases(self, arrivals: Arrivals) -> Iterator[Case]:
        fields = ["flagged_topic", "audit_topic"] if self._settings.audit_rate else ["flagged_topic"]
        for record in self._read(arrivals, *fields):
            try:
                message = _Published.model_validate_json(record.value or b"")
                review = review_of(message.mapped or message.review)
            except ValidationError:
                arrivals.invalid += 1  # such as a flag that was cut down to fit
                continue
            yield Case(
                **vars(review),
                origin="flag" if record.topic == self._settings.flagged_topic else "audit",
                seen_at=time_of(record),
                sampling_probability=message.sampling_probability,
                history=message.history,
            )

    def _read(self, arrivals: Arrivals, *fields: str) -> Iterator[ConsumerRecord]:
        partitions = readable_partitions(self._clients, self._settings, *fields)
        timeout = self._settings.connect_timeout_seconds
        with explained(self._settings), closing(self._clients.consumer(max_poll_records=2000)) as consumer:
            consumer.assign(partitions)
            ends = consumer.end_offsets(partitions, timeout * 1000)
            for partition, start in consumer.beginning_offsets(partitions, timeout * 1000).items():
                known = arrivals.offsets.setdefault(partition.topic, {}).get(partition.partition, start)
                if known < start:
                    log.warning(
                        "%s lost %d records to retention before this run", partition.topic, start - known
                    )
                # An offset past the end is from a topic that has since been made anew.
                consumer.seek(partition, known if start <= known <= ends[partition] else start)
            last_positions, moved_at = consumer.positions(), monotonic()
            while not consumer.has_reached(ends):
                batch = consumer.read(POLL_MS)
                arrivals.invalid += len(batch.undecodable)
                yield from batch.records
                if (positions := consumer.positions()) != last_positions:
                    last_positions, moved_at = positions, monotonic()
                elif monotonic() - moved_at > _PATIENCE * timeout:
                    raise OutageError(f"Kafka stopped answering while {partitions[0].topic} was being read")
            for (topic, number), position in last_positions.items():
                arrivals.offsets[topic][number] = position.offset
