"""A producer whose every wait is bounded, and that never takes an undelivered record for delivered."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from kafka import ConsumerGroupMetadata, KafkaProducer, OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaTimeoutError
from kafka.record.default_records import DefaultRecordBatchBuilder
from kafka.record.memory_records import MemoryRecordsBuilder

from unshill.stream.client.headers import Headers, sendable


class Message(NamedTuple):
    """A record to publish."""

    topic: str
    key: bytes | None
    value: bytes | None
    headers: Headers = ()
    cut_down: bool = False

    def size(self) -> int:
        """The most bytes that it takes in a batch of its own, which is what max.message.bytes limits."""
        return int(DefaultRecordBatchBuilder.estimate_size_in_bytes(self.key, self.value, self.headers))

    def fits(self, max_bytes: int, compression: str) -> bool:
        """Brokers apply their limit after compression. That takes time, so it is the last resort."""
        if self.size() <= max_bytes:
            return True
        codec = KafkaProducer._COMPRESSORS[None if compression == "none" else compression][1]
        batch = MemoryRecordsBuilder(magic=2, compression_type=codec, batch_size=0)
        batch.append(0, self.key, self.value, sendable(self.headers))
        batch.close()
        return len(batch.buffer()) <= max_bytes


class Producer(KafkaProducer):  # type: ignore[misc]
    """Each wait raises after `delivery_timeout_ms`. After any error, `discard` it and make another."""

    def deliver(self, messages: Iterable[Message]) -> None:
        """Return once the brokers have acknowledged every message."""
        futures = [
            self.send(message.topic, message.value, message.key, sendable(message.headers))
            for message in messages
        ]
        if futures:
            self.flush(self.config["delivery_timeout_ms"] / 1000)
        for future in futures:
            future.get(self.config["delivery_timeout_ms"] / 1000)  # flush() hides a failed send.

    def commit_with(
        self, offsets: Mapping[TopicPartition, OffsetAndMetadata], member: ConsumerGroupMetadata
    ) -> None:
        """Commit the open transaction with these offsets, unless `member` has lost its place in the group."""
        self._wait(self._transaction_manager.send_offsets_to_transaction(offsets, member))
        self._wait(self._transaction_manager.begin_commit())

    def _wait(self, request: Any) -> None:  # noqa: ANN401
        self._sender.wakeup()
        if not request.wait(self.config["delivery_timeout_ms"]):
            raise KafkaTimeoutError("the transaction's coordinator did not answer")

    def discard(self) -> None:
        """Stop at once. `close` would flush first, and stay open if that failed."""
        self._closed = True
        self._unregister_cleanup()
        self._sender.force_close()
