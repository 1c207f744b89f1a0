"""One worker's copy of the history: the topics' committed records, and its own batches on their way."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from threading import Lock
from typing import Any

from kafka.consumer.fetcher import ConsumerRecord

from unshill.history.activity import LABELS, Activity, label_time
from unshill.history.store import History, Observation
from unshill.records import Review
from unshill.stream.client.producer import Message
from unshill.stream.history import wire
from unshill.stream.labels import read_ruling
from unshill.stream.metrics import Metrics
from unshill.text.tokeniser import Tokens

_MOST_UNREAD_REVIEWS = 100_000  # each is entered again for every batch, until the topic brings it back


class Replica:
    """The loop scores against it, while another thread applies records. `lock` guards the tables.

    Scoring changes nothing. The tables take a batch only when it is read back, so all replicas get one order.
    """

    def __init__(self, history: History, metrics: Metrics) -> None:
        self.history, self._metrics, self.lock = history, metrics, Lock()
        self.own_records = self.foreign_records = 0
        self._fingerprint = history.hasher.fingerprint
        self._scored: list[Activity] = []
        self._unread: dict[bytes, Activity] = {}  # by the key of its record
        self._uncommitted: list[bytes] = []

    def describe(self, reviews: Sequence[Review], tokens: Tokens) -> Activity:
        return self.history.describe(reviews, tokens)

    @contextmanager
    def observe(self, activity: Activity) -> Iterator[Observation]:
        with self.lock, self.history.preview(activity, [*self._unread.values(), *self._scored]) as seen:
            yield seen
        self._scored.append(activity)

    def messages(self, topic: str, max_bytes: int) -> list[Message]:
        """What has been scored since the last call. Follow with `committed` or `dropped`."""
        scored, self._scored, messages = self._scored, [], []
        with self.lock:
            for activity in scored:
                for part, value in wire.encode_batch(self.history, activity, max_bytes):
                    # Noted before it is sent, since it may be read back before the commit returns.
                    self._unread[key := os.urandom(8)] = part
                    self._uncommitted.append(key)
                    messages.append(Message(topic, key, value))
        return messages

    def committed(self) -> None:
        self._uncommitted.clear()
        with self.lock:
            while sum(len(batch.facts) for batch in self._unread.values()) > _MOST_UNREAD_REVIEWS:
                del self._unread[next(iter(self._unread))]

    def dropped(self) -> None:
        """Forget the batch in hand. If its commit did succeed, the topic will bring it."""
        with self.lock:
            for key in self._uncommitted:
                self._unread.pop(key, None)
        self._scored, self._uncommitted = [], []

    def apply_activity(self, records: Sequence[ConsumerRecord]) -> None:
        with self.lock:
            entries = filter(None, map(self._decode, records))
            for links, run in groupby(entries, lambda entry: getattr(entry, "links", None)):
                if links is None:
                    for erasure in run:
                        self.history.erase(erasure.user)
                else:
                    self.history.add(wire.unpack(list(run), self.history.settings.links))
            for record in records:
                self._unread.pop(record.key, None)

    def apply_labels(self, records: Sequence[ConsumerRecord]) -> None:
        rulings = list(filter(None, map(read_ruling, records)))
        self._metrics.history_skipped.labels("invalid_label").inc(len(records) - len(rulings))
        with self.lock:
            for review_id, label, labelled_at in rulings:
                key = self.history.hasher.key(review_id)
                self.history.label(key, LABELS[label], label_time(labelled_at.timestamp()))

    def _decode(self, record: ConsumerRecord) -> Any:  # noqa: ANN401
        try:
            entry = wire.decode(record.value, self._fingerprint)
        except wire.ForeignKeyError:
            self.foreign_records += 1
            self._metrics.history_skipped.labels("other_key").inc()
        except ValueError:
            self._metrics.history_skipped.labels("invalid_activity").inc()
        else:
            self.own_records += 1
            return entry
        return None
