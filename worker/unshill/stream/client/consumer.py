"""A consumer that reads each partition from the group's commit, and accounts for every offset it passes."""

import logging
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from itertools import chain
from traceback import walk_tb
from typing import NamedTuple

from kafka import (
    ConsumerGroupMetadata,
    ConsumerRebalanceListener,
    KafkaConsumer,
    OffsetAndMetadata,
    TopicPartition,
)
from kafka.consumer.fetcher import ConsumerRecord, Fetcher
from kafka.errors import (
    KafkaTimeoutError,
    LogTruncationError,
    NoOffsetForPartitionError,
    OffsetOutOfRangeError,
)
from kafka.structs import MemberState

from unshill.stream.client import decompression, headers  # noqa: F401
from unshill.stream.client.fetcher import BoundedFetcher

log = logging.getLogger(__name__)

_DECODER = Fetcher.PartitionRecords._unpack_records.__code__


class Source(NamedTuple):
    """Where a record is."""

    topic: str
    partition: int
    offset: int


@dataclass
class Batch:
    """One poll. Committing `offsets` as `member` says that all of it has been dealt with."""

    records: list[ConsumerRecord] = field(default_factory=list)
    undecodable: list[Source] = field(default_factory=list)
    expired: dict[TopicPartition, int] = field(default_factory=dict)
    offsets: dict[TopicPartition, OffsetAndMetadata] = field(default_factory=dict)
    member: ConsumerGroupMetadata = field(default_factory=ConsumerGroupMetadata)


class Consumer(KafkaConsumer):  # type: ignore[misc]
    """Needs `auto_offset_reset="none"`, so that it sees each jump in the offsets."""

    def __init__(self, max_poll_bytes: int, **config: object) -> None:
        super().__init__(**config)
        self._fetcher.__class__ = BoundedFetcher
        self._fetcher.max_poll_bytes = max_poll_bytes

    def join(
        self, topics: Collection[str], pattern: object, on_assigned: Callable[[set[TopicPartition]], None]
    ) -> None:
        """Subscribe, and wait for the group's coordinator. Polling does the joining."""
        self._reported: dict[TopicPartition, int] = {}
        self.subscribe(list(topics), pattern, _Rebalances(self, on_assigned))
        if not self._coordinator.ensure_coordinator_ready(self.config["bootstrap_timeout_ms"]):
            raise KafkaTimeoutError("the consumer group has no coordinator")

    def is_adrift(self) -> bool:
        """Whether it is outside the group, or out of touch with it."""
        coordinator = self._coordinator
        return coordinator.coordinator_id is None or coordinator.rejoin_needed or not coordinator.stable()

    def positions(self) -> dict[TopicPartition, OffsetAndMetadata]:
        return dict(self._subscription.all_consumed_offsets())

    def next_batch(self, timeout_ms: int, max_records: int) -> Batch | None:
        """Poll. Return None if no position has moved, or if this member may no longer commit."""
        if self._manager.refused_login:
            raise self._manager.refused_login
        batch = self.read(timeout_ms, max_records)
        # Taken now, because after a long pause it reads generation -1, which the broker never fences.
        batch.member = self.group_metadata()
        if batch.member.generation_id < 0 or batch.member.state != MemberState.STABLE:
            return None  # It has to rejoin, which forgets its positions, so these records come again.
        for partition, position in self.positions().items():
            if self._reported.get(partition) != position.offset:
                batch.offsets[partition], self._reported[partition] = position, position.offset
        return batch if batch.offsets else None

    def read_one(self, source: Source) -> ConsumerRecord | None:
        """Outside any group, fetch one record. Return None if it is gone or cannot be decoded."""
        partition, timeout_ms = TopicPartition(*source[:2]), self.config["bootstrap_timeout_ms"]
        self.assign([partition])
        if source.offset >= self.end_offsets([partition], timeout_ms)[partition]:
            return None
        self.seek(partition, source.offset)
        batch = self.read(timeout_ms)
        if batch.records:
            return batch.records[0] if batch.records[0].offset == source.offset else None
        if self.positions()[partition].offset == source.offset:
            raise KafkaTimeoutError(f"no answer from {source.topic}")
        return None

    def has_reached(self, ends: Mapping[TopicPartition, int]) -> bool:
        """Whether it has read each of its partitions up to these offsets."""
        positions = self.positions()
        return all(
            partition in positions and positions[partition].offset >= ends.get(partition, 0)
            for partition in self.assignment()
        )

    def read(self, timeout_ms: int, max_records: int | None = None) -> Batch:
        """Poll, and step over what cannot be read. A partition with no position starts at its earliest."""
        try:
            return Batch(records=list(chain.from_iterable(self.poll(timeout_ms, max_records).values())))
        except NoOffsetForPartitionError as error:
            if self.config["group_id"]:
                log.info("the group has no commit for %s; starting at the earliest", sorted(error.args[0]))
            self.seek_to_beginning(*error.args[0])
        except OffsetOutOfRangeError as error:
            return Batch(expired=self._seek_to_earliest(error.args[0]))
        except LogTruncationError as error:
            log.warning("the broker lost the end of a partition; reading on from where it diverged")
            for partition, position in error.divergent_offsets.items():
                if position:
                    self.seek(partition, position.offset)
        except Exception as error:
            # Each codec raises its own kind of error, so tell them by where they came from.
            if all(frame.f_code is not _DECODER for frame, _ in walk_tb(error.__traceback__)):
                raise
            return Batch(undecodable=[self._skip_undecodable()])
        return Batch()

    def _seek_to_earliest(self, wanted: dict[TopicPartition, int]) -> dict[TopicPartition, int]:
        earliest = self.beginning_offsets(list(wanted), self.config["bootstrap_timeout_ms"])
        for partition, offset in earliest.items():
            self.seek(partition, offset)
            if offset <= wanted[partition]:
                log.warning("the group's offset is past the end of %s; reading it from its start", partition)
        return {
            partition: start - wanted[partition]
            for partition, start in earliest.items()
            if start > wanted[partition]
        }

    def _skip_undecodable(self) -> Source:
        stuck = self._fetcher._next_partition_records
        partition = stuck.topic_partition
        offset = max(stuck.next_fetch_offset, self.positions()[partition].offset)
        stuck.drain()  # Or else poll() spins on it for ever.
        self.seek(partition, offset + 1)
        return Source(partition.topic, partition.partition, offset)

    def _forget_assignment(self) -> None:
        # A partition can go to another member and come back unseen, so no position outlives a rebalance.
        self._subscription.assign_from_subscribed([])
        self._coordinator._offset_fetch_futures.clear()
        self._reported.clear()
        # A join set off by new partitions or topics is otherwise abandoned if it outlasts one poll.
        self._coordinator.request_rejoin()


class _Rebalances(ConsumerRebalanceListener):  # type: ignore[misc]
    """Runs on the I/O thread while `poll` waits, so no batch is ever in hand. Nothing here may block."""

    def __init__(self, consumer: Consumer, on_assigned: Callable[[set[TopicPartition]], None]) -> None:
        self._consumer, self._on_assigned = consumer, on_assigned

    def on_partitions_revoked(self, revoked: set[TopicPartition]) -> None:
        self._consumer._forget_assignment()

    on_partitions_lost = on_partitions_revoked

    def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
        self._on_assigned(assigned)
