"""Snapshots of the history on a topic of their own. They only save time: the activity topic is the truth.

A snapshot is a run of chunks and then a manifest. Every record's key names its snapshot and an offset at or
before its first chunk, so the newest whole one is found by stepping back from the end.
"""

import os
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import batched

from kafka import OffsetSpec, TopicPartition
from pydantic import BaseModel, ValidationError

from unshill.history.saving import Bytes, Extent, Loading, contents
from unshill.history.store import History
from unshill.stream.client.consumer import Consumer, Source
from unshill.stream.client.producer import Message
from unshill.stream.clients import POLL_MS, Clients
from unshill.stream.failures import OutageError, explained
from unshill.stream.history.replica import Replica
from unshill.stream.lag import list_offsets
from unshill.stream.settings import HistoryTopicSettings
from unshill.stream.topics import max_message_bytes

_FORMAT = 1
_KEY = struct.Struct("<8sq?")  # the snapshot, where it starts, and whether this is its manifest
_CHUNK_BYTES, _CHUNKS_IN_FLIGHT = 900_000, 8
_TIMEOUT_SECONDS = 60


class Manifest(BaseModel):
    """`offsets` are the next to read in each partition of the activity and labels topics."""

    origin: str
    extent: Extent
    offsets: list[tuple[str, int, int]]
    written_at: float


def origin_of(history: History, topic_ids: list[str]) -> str:
    """All that must be the same for a snapshot to be of use."""
    return repr((_FORMAT, history.hasher.fingerprint, history.settings.links, topic_ids))


class Snapshots:
    """Each method blocks until it is done, and raises ServiceError if Kafka fails."""

    def __init__(self, clients: Clients, settings: HistoryTopicSettings, origin: str) -> None:
        self._clients, self._settings, self._origin = clients, settings, origin
        self._partition = TopicPartition(settings.snapshot_topic, 0)

    def write(self, replica: Replica, offsets: dict[TopicPartition, int], go_on: Callable[[], bool]) -> bool:
        """No record may be applied meanwhile, but scoring goes on. Return whether the snapshot is whole."""
        topic, name = self._partition.topic, os.urandom(8)
        with self._clients.admin() as admin:
            start = list_offsets(admin, [self._partition], OffsetSpec.LATEST)[self._partition]
            size = min(_CHUNK_BYTES, max_message_bytes(admin, [topic])[topic] * 9 // 10)
        with replica.lock:
            tables, (extent, views) = replica.history.tables, contents(replica.history)
        with explained(self._settings):
            producer = self._clients.producer(_TIMEOUT_SECONDS, enable_idempotence=True, batch_size=1)
            try:
                for pieces in batched(_pieces(views, size), _CHUNKS_IN_FLIGHT, strict=False):
                    with replica.lock:
                        if replica.history.tables is not tables or not go_on():
                            return False  # Making room for a batch has moved the rows.
                        chunks = [piece.tobytes() for piece in pieces]
                    producer.deliver(Message(topic, _KEY.pack(name, start, False), chunk) for chunk in chunks)
                places = [(*partition, offset) for partition, offset in offsets.items()]
                manifest = Manifest(
                    origin=self._origin, extent=extent, offsets=places, written_at=time.time()
                )
                producer.deliver(
                    [Message(topic, _KEY.pack(name, start, True), manifest.model_dump_json().encode())]
                )
            finally:
                producer.discard()
        return True

    def restore(
        self, empty: Callable[[], History], go_on: Callable[[], bool]
    ) -> tuple[History, Manifest] | None:
        """The newest snapshot that is whole and fits."""
        with self._clients.admin() as admin:
            first, end = (
                list_offsets(admin, [self._partition], spec)[self._partition]
                for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
            )
        if first == end:
            return None
        limits = {"max_poll_bytes": 8 << 20, "max_partition_fetch_bytes": 8 << 20}
        with explained(self._settings), closing(self._clients.consumer(**limits)) as consumer:
            while end > first and go_on():
                record = consumer.read_one(Source(self._partition.topic, 0, end - 1))
                if not record or len(record.key or b"") != _KEY.size:
                    end -= 1
                    continue
                name, start, is_manifest = _KEY.unpack(record.key)
                if is_manifest and start >= first and (manifest := self._fitting(record.value)):
                    loading = Loading(history := empty(), manifest.extent)
                    for chunk in self._chunks(consumer, _KEY.pack(name, start, False), start, end - 1, go_on):
                        loading.write(chunk)
                    if loading.finish():
                        return history, manifest
                    del history, loading
                end = min(start, end - 1)
        return None

    def _fitting(self, value: bytes | None) -> Manifest | None:
        try:
            manifest = Manifest.model_validate_json(value or b"")
        except ValidationError:
            return None
        return manifest if manifest.origin == self._origin else None

    def _chunks(
        self, consumer: Consumer, key: bytes, start: int, end: int, go_on: Callable[[], bool]
    ) -> Iterator[bytes]:
        consumer.seek(self._partition, start)
        heard_at = time.monotonic()
        while not consumer.has_reached({self._partition: end}) and go_on():
            if records := consumer.read(POLL_MS).records:
                heard_at = time.monotonic()
            elif time.monotonic() - heard_at > _TIMEOUT_SECONDS:
                raise OutageError(f"no answer from '{self._partition.topic}'")
            yield from (record.value for record in records if record.key == key and record.value)


def _pieces(views: list[Bytes], size: int) -> Iterator[Bytes]:
    for view in views:
        for start in range(0, len(view), size):
            yield view[start : start + size]
