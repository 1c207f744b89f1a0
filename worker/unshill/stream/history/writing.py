"""Append to the activity topic from outside a worker: an export's reviews, or erasures."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

from kafka import OffsetSpec, TopicPartition

from unshill.history.settings import HistorySettings
from unshill.history.store import History
from unshill.records import Review
from unshill.stream.client.producer import Message, Producer
from unshill.stream.clients import POLL_MS, Clients
from unshill.stream.failures import explained
from unshill.stream.history import wire
from unshill.stream.history.opening import check_ordered, other_key, read_key
from unshill.stream.lag import list_offsets
from unshill.stream.settings import HistoryTopicSettings, setting_name
from unshill.stream.topics import Use, max_message_bytes

_TIMEOUT_SECONDS = 60


class ActivityWriter:
    """Refuses a key that is not the topic's, under which an erasure would silently erase nobody."""

    def __init__(self, clients: Clients, settings: HistoryTopicSettings) -> None:
        self._clients, self._settings, self._topic = clients, settings, settings.activity_topic
        self._history = History(HistorySettings(settings.history_links), read_key(settings))
        partition = TopicPartition(self._topic, 0)
        with clients.admin() as admin:
            origin = setting_name("activity_topic")
            check_ordered(admin, [Use(self._topic, "READ", origin), Use(self._topic, "WRITE", origin)])
            self._max_bytes = max_message_bytes(admin, [self._topic])[self._topic]
            ends = list_offsets(admin, [partition], OffsetSpec.LATEST)
        self._check_key(ends)

    def seed(self, reviews: Sequence[Review]) -> None:
        """In order of time, with their dated labels. Sending a review twice changes nothing."""
        with self._producer() as producer:
            for _, activity in self._history.describe_export(reviews):
                parts = wire.encode_batch(self._history, activity, self._max_bytes)
                producer.deliver(Message(self._topic, None, value) for _, value in parts)

    def erase(self, user_ids: Iterable[str]) -> None:
        with self._producer() as producer:
            producer.deliver(
                Message(self._topic, None, wire.encode_erasure(self._history, user)) for user in user_ids
            )

    def _check_key(self, ends: dict[TopicPartition, int]) -> None:
        is_foreign = False
        with explained(self._settings), closing(self._clients.consumer()) as consumer:
            consumer.assign(list(ends))
            while not consumer.has_reached(ends):
                for record in consumer.read(POLL_MS).records:
                    try:
                        wire.decode(record.value, self._history.hasher.fingerprint)
                    except ValueError as error:
                        is_foreign |= isinstance(error, wire.ForeignKeyError)
                    else:
                        return
        if is_foreign:
            raise other_key(self._settings)

    @contextmanager
    def _producer(self) -> Iterator[Producer]:
        with explained(self._settings):
            producer = self._clients.producer(_TIMEOUT_SECONDS, enable_idempotence=True, batch_size=1)
            try:
                yield producer
            finally:
                producer.discard()
