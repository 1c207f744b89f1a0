"""Numbered reviews and bad records. Sent with librdkafka, which shares no code with the worker's client."""

import json
from itertools import cycle

from confluent_kafka import Producer

from tests.support.kafka_broker import PATIENCE_SECONDS
from tests.support.kafka_records import BAD_VALUES
from unshill.demo.sample import sample_reviews

DISTINCT_TEXTS = 20_000
REVIEWS_PER_BAD_RECORD = 200


def ids_of(number):
    return {
        "user_id": number * 7919 % (1 + number // 3),
        "product_id": number % 997,
        "rating": 1 + number % 5,
        "created_at": 1_700_000_000 + 60 * number,
    }


class Traffic:
    """Each review also goes to `file`, for `unshill score`. `bad` holds the bad values by their keys."""

    def __init__(self, topics, file, reviews, seed):
        self._topic, self._file = topics.input, file
        self._texts = cycle(row.text for row in sample_reviews(min(reviews, DISTINCT_TEXTS), seed))
        self._bad_values = cycle([None, *(value for _, value in BAD_VALUES.values())])
        self._producer = Producer(
            {
                "bootstrap.servers": topics.cluster.bootstrap_servers,
                "enable.idempotence": True,
                "compression.type": "lz4",
                "message.timeout.ms": 0,
                "reconnect.backoff.max.ms": 500,
                "topic.metadata.refresh.interval.ms": 1000,
                "log_level": 0,
            }
        )
        self.reviews, self.records, self.bad = 0, 0, {}

    def send_until(self, reviews):
        """Queue reviews until this many have been sent in all. It does not wait for the brokers."""
        with self._file.open("ab") as file:
            for number in range(self.reviews, reviews):
                value = json.dumps(
                    {"review_id": f"r{number}", "text": next(self._texts)} | ids_of(number)
                ).encode()
                file.write(value + b"\n")
                self._produce(b"r%d" % number, value)
                if number % REVIEWS_PER_BAD_RECORD == 0:
                    key, value = b"bad%d" % number, next(self._bad_values)
                    self._produce(key, value)
                    if value is not None:  # A tombstone leaves no dead letter.
                        self.bad[key] = value
        self.reviews = reviews

    def flush(self):
        assert self._producer.flush(PATIENCE_SECONDS) == 0, "the brokers did not take the input"

    def _produce(self, key, value):
        while True:
            try:
                self._producer.produce(self._topic, value, key)
                break
            except BufferError:
                self.flush()
        self.records += 1
