"""Read a batch, publish what it gave, and commit both as one. `docs/delivery.md` explains the design."""

import logging
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from time import monotonic, sleep

from kafka import TopicPartition
from kafka.errors import KafkaTimeoutError

from unshill.errors import ServiceError
from unshill.stream.client.consumer import Batch, Consumer
from unshill.stream.client.producer import Message, Producer
from unshill.stream.clients import POLL_MS, PRODUCER_BATCH_BYTES, Clients
from unshill.stream.failures import OutageError, explained
from unshill.stream.health import Health
from unshill.stream.settings import GroupSettings, setting_name
from unshill.stream.topics import Use, check_topics, input_pattern, matching_uses, max_message_bytes

log = logging.getLogger(__name__)

RETRY_SECONDS = 0.5
_LEAST_MESSAGE_BYTES = 1000


class Session:
    """A member of a consumer group, with its producer.

    Every method returns in bounded time, or raises ServiceError. After an OutageError, drop the batch,
    `close`, and `open` again: that settles the last transaction, and reads on from the group's commit.
    """

    def __init__(self, clients: Clients, settings: GroupSettings, uses: list[Use], health: Health) -> None:
        self._clients, self._settings, self._uses = clients, settings, uses
        self._health = health
        self._reads = [use.topic for use in uses if use.operation == "READ"]
        self._pattern = None if self._reads else input_pattern(settings)
        self._is_transactional = settings.delivery == "exactly-once"
        self._transactional_id = f"{settings.group_id}-{uuid.uuid4().hex}"
        self._limits_cap = 1 << 30
        self._batch_size, self._records_in_hand, self._published_at = settings.batch_size, 0, 0.0
        self._consumer: Consumer | None = None
        self._producer: Producer | None = None
        self._in_touch_at = monotonic()
        self.max_message_bytes: dict[str, int] = {}
        self.assignment: frozenset[TopicPartition] | None = None

    @property
    def is_open(self) -> bool:
        return self._consumer is not None

    def open(self) -> None:
        """Check the topics, settle this process's last transaction, and subscribe.

        A failure that may pass is tried again until the connect timeout.
        """
        deadline = monotonic() + self._settings.connect_timeout_seconds
        while True:
            try:
                return self._open()
            except OutageError:
                self.close()
                if monotonic() >= deadline:
                    raise
                sleep(RETRY_SECONDS)

    def _open(self) -> None:
        with self._waiting(connects=5), self._clients.admin() as admin:
            check_topics(admin, self._uses + (matching_uses(admin, self._pattern) if self._pattern else []))
            limits = max_message_bytes(admin, (use.topic for use in self._uses if use.operation == "WRITE"))
        self.max_message_bytes = {topic: min(limit, self._limits_cap) for topic, limit in limits.items()}
        with self._waiting(connects=5 + len(limits)):
            self._open_producer()
            self._open_consumer()

    def poll(self) -> Batch | None:
        """Return the records that have arrived, waiting briefly if there are none."""
        assert self._consumer
        with self._waiting(connects=1):
            batch = self._consumer.next_batch(POLL_MS, self._batch_size)
        longest_rebalance = self._health.stall_seconds + self._settings.session_timeout_seconds
        if not self._consumer.is_adrift():
            self._in_touch_at = monotonic()
        elif monotonic() - self._in_touch_at > longest_rebalance:
            # The brokers may have moved, and only a new client looks them up.
            raise OutageError("out of touch with the consumer group")
        self._records_in_hand = len(batch.records) if batch else 0
        return batch

    def publish(self, messages: Sequence[Message]) -> None:
        """Open the transaction, and return once the brokers hold every message."""
        assert self._producer
        self._published_at = monotonic()
        with self._waiting(deliveries=2):
            if self._is_transactional:
                self._producer.begin_transaction()
            self._producer.deliver(messages)

    def commit(self, batch: Batch) -> None:
        """Make what was published visible, and move the group past the batch."""
        assert self._producer
        assert self._consumer
        with self._waiting(deliveries=2):
            if self._is_transactional:
                self._producer.commit_with(batch.offsets, batch.member)
            else:
                self._consumer.commit(batch.offsets, int(self._settings.transaction_timeout_seconds * 1000))
        self._records_in_hand = 0
        if monotonic() - self._published_at < self._settings.transaction_timeout_seconds / 4:
            self._batch_size = min(2 * self._batch_size, self._settings.batch_size)

    def has_reached(self, ends: Mapping[TopicPartition, int]) -> bool:
        """Whether it is in the group, and has read each of its partitions up to these offsets."""
        assert self._consumer
        return (
            self.assignment is not None
            and not self._consumer.is_adrift()
            and self._consumer.has_reached(ends)
        )

    def halve_message_limits(self) -> None:
        """For a broker that hides its limit and has refused a message. Takes effect at `open`."""
        self._limits_cap = max(_LEAST_MESSAGE_BYTES, max(self.max_message_bytes.values()) // 2)

    def close(self) -> None:
        """Leave the group. An open transaction is aborted by the next `open`, or by its timeout."""
        if self._records_in_hand:
            # A slow or throttling broker would time the same batch out for ever. Quick commits undo this.
            self._batch_size, self._records_in_hand = max(1, self._records_in_hand // 2), 0
        producer, consumer, self._producer, self._consumer = self._producer, self._consumer, None, None
        if producer:
            producer.discard()
        if consumer:
            # If we cannot say goodbye, the session timeout does.
            with suppress(ServiceError), self._waiting(connects=2):
                consumer.close(autocommit=False, timeout_ms=2000)

    @contextmanager
    def _waiting(self, connects: int = 0, deliveries: int = 0) -> Iterator[None]:
        """Tell the health check how many timeouts may pass in this block before the loop counts as stuck."""
        settings = self._settings
        self._health.check_in(
            connects * settings.connect_timeout_seconds + deliveries * settings.transaction_timeout_seconds
        )
        try:
            with explained(settings):
                yield
        finally:
            self._health.check_in()

    def _open_producer(self) -> None:
        timeout = self._settings.transaction_timeout_seconds
        self._producer = self._clients.producer(
            timeout,
            transactional_id=self._transactional_id if self._is_transactional else None,
            enable_idempotence=self._is_transactional,
            transaction_timeout_ms=int(timeout * 1000),
            batch_size=min([PRODUCER_BATCH_BYTES, *self.max_message_bytes.values()]),
        )
        for topic in self.max_message_bytes:
            self._producer.partitions_for(topic)  # So that the first flag does not wait for metadata.
        if self._is_transactional:
            try:
                self._producer.init_transactions()
            except KafkaTimeoutError:
                raise OutageError(
                    "no transaction coordinator answered. A cluster of fewer than three brokers needs a "
                    "lower transaction.state.log.replication.factor and transaction.state.log.min.isr. "
                    f"If it has no transactions, set {setting_name('delivery')} to at-least-once."
                ) from None
            log.info("ready for transactions", extra={"transactional_id": self._transactional_id})

    def _open_consumer(self) -> None:
        session_ms = int(self._settings.session_timeout_seconds * 1000)
        self._consumer = self._clients.consumer(
            group_id=self._settings.group_id,
            max_poll_bytes=self._settings.batch_bytes,
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=session_ms // 10,
            max_poll_interval_ms=max(session_ms, int(self._health.stall_seconds * 1000)),
            metadata_max_age_ms=session_ms,  # How soon new partitions and matching topics are noticed.
        )
        self._consumer.join(self._reads, self._pattern, self._on_assigned)
        self._in_touch_at = monotonic()

    def _on_assigned(self, partitions: set[TopicPartition]) -> None:
        self.assignment = frozenset(partitions)
        log.info(
            "assigned", extra={"partitions": [f"{topic}:{number}" for topic, number in sorted(partitions)]}
        )
