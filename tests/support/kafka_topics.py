"""A fresh set of topics and a group, with a plain writer and reader that share no code with the worker."""

import json
import uuid
from contextlib import closing

from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from kafka.admin import OffsetSpec

from tests.support.kafka_broker import wait_for


class Topics:
    def __init__(self, cluster, partitions=2, configs=None):
        self.cluster, self.group = cluster, f"t{uuid.uuid4().hex[:10]}"
        self.input, self.flagged, self.dead_letter = (
            f"{self.group}{end}" for end in ("", ".flagged", ".dead")
        )
        self.audit, self.labels = f"{self.group}.audit", f"{self.group}.labels"
        names = self.input, self.flagged, self.dead_letter, self.audit, self.labels
        self.create(*names, partitions=partitions, configs=configs)
        self.activity, self.snapshots = f"{self.group}.activity", f"{self.group}.snapshots"

    @property
    def settings(self):
        return {
            "bootstrap_servers": self.cluster.bootstrap_servers,
            "group_id": self.group,
            "input_topics": self.input,
            "flagged_topic": self.flagged,
            "dead_letter_topic": self.dead_letter,
            "audit_topic": self.audit,
            "labels_topic": self.labels,
            "activity_topic": self.activity,
            "snapshot_topic": self.snapshots,
        }

    @property
    def env(self):
        return {f"UNSHILL_{name.upper()}": value for name, value in self.settings.items()}

    def create(self, *names, partitions=2, configs=None):
        """`configs` maps a topic's name, with the group's name cut off, to its configuration."""
        shape = {"num_partitions": partitions, "replication_factor": len(self.cluster.nodes)}
        specs = {
            name: shape | {"configs": (configs or {}).get(name.removeprefix(self.group), {})}
            for name in names
        }
        with self.cluster.admin() as admin:
            admin.create_topics(specs)
            admin.wait_for_topics(names, timeout_ms=120_000)

    def producer(self, **config):
        config = {"max_request_size": 32 << 20, "retry_backoff_ms": 10} | config
        return closing(KafkaProducer(bootstrap_servers=self.cluster.bootstrap_servers, **config))

    def consumer(self, **config):
        safe = {
            "enable_auto_commit": False,
            "auto_offset_reset": "earliest",
            "isolation_level": "read_committed",
        }
        config = safe | {"fetch_max_wait_ms": 100} | config
        return closing(KafkaConsumer(bootstrap_servers=self.cluster.bootstrap_servers, **config))

    def send(self, *values, topic=None, compression=None, **record):
        """Send bytes as they are, and dicts as JSON. Return each record's metadata."""
        encoded = [json.dumps(value).encode() if isinstance(value, dict) else value for value in values]
        with self.producer(compression_type=compression, linger_ms=20) as producer:
            futures = [producer.send(topic or self.input, value, **record) for value in encoded]
            return [future.get(120) for future in futures]

    def offsets(self, topic, spec=OffsetSpec.LATEST):
        with self.cluster.admin() as admin:
            count = len(admin.describe_topics([topic])[0]["partitions"])
            found = admin.list_partition_offsets(
                {TopicPartition(topic, number): spec for number in range(count)}
            )
        return {partition: answer.offset for partition, answer in found.items()}

    def committed(self, group=None):
        with self.cluster.admin() as admin:
            offsets = admin.list_group_offsets(group or self.group)[group or self.group]
        return {partition: commit.offset for partition, commit in offsets.items()}

    def wait_until_consumed(self, topic=None):
        ends = self.offsets(topic or self.input)

        def is_consumed():
            committed = self.committed()
            return all(committed.get(partition, 0) >= end for partition, end in ends.items())

        wait_for(is_consumed, "the group to commit every record")

    def records(self, topic):
        """Yield every committed record up to the present end, waiting for open transactions to end."""
        ends = self.offsets(topic)
        with self.consumer() as consumer:
            consumer.assign(list(ends))
            while any((consumer.position(partition) or 0) < end for partition, end in ends.items()):
                for records in consumer.poll(100).values():
                    yield from records

    def read(self, topic):
        return list(self.records(topic))
