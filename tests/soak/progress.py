"""How far the workers' group has committed, asked over one connection so that watching costs little."""

from contextlib import suppress

from confluent_kafka import Consumer, KafkaException, TopicPartition

from tests.support.kafka_broker import wait_for


class Progress:
    def __init__(self, topics):
        self._topic = topics.input
        self._client = Consumer(
            {
                "bootstrap.servers": topics.cluster.bootstrap_servers,
                "group.id": topics.group,  # It never subscribes, so it is no member.
                "enable.auto.commit": False,
                "isolation.level": "read_uncommitted",
                "reconnect.backoff.max.ms": 500,
                "log_level": 0,
            }
        )

    def close(self):
        self._client.close()

    def wait_for(self, records, pause):
        """Return once the group has committed this many records."""

        def has_committed():
            with suppress(KafkaException):
                numbers = self._client.list_topics(self._topic, 5).topics[self._topic].partitions
                commits = self._client.committed([TopicPartition(self._topic, each) for each in numbers], 5)
                return sum(max(0, commit.offset) for commit in commits) >= records

        wait_for(has_committed, f"the workers to commit {records:,} records", pause=pause)
