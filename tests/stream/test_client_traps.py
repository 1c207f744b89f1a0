"""Faults of kafka-python that `unshill.stream.client` works round, shown with its plain classes.

When one of these fails after an upgrade, the fault has been fixed and its workaround can go.
"""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from kafka import ConsumerGroupMetadata, ConsumerRebalanceListener, OffsetAndMetadata, TopicPartition
from kafka.errors import CommitFailedError, CorruptRecordError, KafkaError, KafkaTimeoutError

from tests.support.kafka_broker import wait_for
from tests.support.kafka_records import RawKey, corrupt
from tests.support.kafka_session import frozen
from tests.support.kafka_topics import Topics


def joined(consumer):
    wait_for(lambda: consumer.poll(200) is None or consumer.assignment(), "an assignment")
    return consumer.group_metadata()


def test_a_transaction_commits_although_its_record_expired_undelivered(topics):
    with topics.producer(
        transactional_id=topics.group,
        request_timeout_ms=3000,
        delivery_timeout_ms=3000,
    ) as producer:
        producer._metadata.config["allow_auto_create_topics"] = False
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(topics.flagged, b"first", partition=0).get(60)
        producer.send(topics.dead_letter, b"joins the transaction", partition=0).get(60)
        with topics.cluster.admin() as admin:
            admin.delete_topics([topics.dead_letter])
            wait_for(lambda: topics.dead_letter not in admin.list_topics(), "the topic to go")
        lost = producer.send(topics.dead_letter, b"has nowhere to go", partition=0)
        producer.flush()
        producer.commit_transaction()
    assert isinstance(lost.exception, KafkaTimeoutError)
    assert [record.value for record in topics.read(topics.flagged)] == [b"first"]


def test_offsets_of_an_aborted_transaction_are_committed_with_the_next(topics):
    first, second = (TopicPartition(topics.input, number) for number in range(2))
    with (
        topics.consumer(group_id=topics.group) as consumer,
        topics.producer(transactional_id=topics.group) as producer,
    ):
        consumer.subscribe([topics.input])
        member = joined(consumer)
        producer.init_transactions()
        producer.begin_transaction()
        with pytest.raises(CommitFailedError):
            producer.send_offsets_to_transaction(
                {first: OffsetAndMetadata(7)}, member._replace(member_id="old")
            )
        producer.abort_transaction()
        producer.begin_transaction()
        producer.send_offsets_to_transaction({second: OffsetAndMetadata(1)}, member)
        producer.commit_transaction()
    assert wait_for(topics.committed, "the commit") == {first: 7, second: 1}


def test_a_commit_outwaits_max_block_ms(topics):
    with topics.producer(transactional_id=topics.group) as producer, ThreadPoolExecutor() as thread:
        producer.init_transactions()
        producer.begin_transaction()
        producer.send_offsets_to_transaction(
            {TopicPartition(topics.input, 0): OffsetAndMetadata(0)}, topics.group
        )
        producer.config["max_block_ms"] = 100
        with frozen(topics.cluster.nodes[0].process):
            commit = thread.submit(producer.commit_transaction)
            with pytest.raises(TimeoutError):
                commit.result(0.5)


def test_the_broker_does_not_fence_a_commit_from_generation_minus_one(topics):
    partition = TopicPartition(topics.input, 0)
    with (
        topics.consumer(group_id=topics.group) as owner,
        topics.producer(transactional_id=topics.group) as zombie,
    ):
        owner.subscribe([topics.input])
        joined(owner)
        zombie.init_transactions()
        zombie.begin_transaction()
        zombie.send_offsets_to_transaction(
            {partition: OffsetAndMetadata(5)}, ConsumerGroupMetadata(topics.group)
        )
        zombie.commit_transaction()
    assert wait_for(topics.committed, "the commit") == {partition: 5}


def test_a_join_that_ends_between_two_polls_is_thrown_away(topics):
    with topics.consumer(group_id=topics.group) as consumer:
        consumer.subscribe([topics.input])

        def joined_twice():
            consumer.poll(0)
            time.sleep(0.1)
            return consumer.group_metadata().generation_id >= 2

        wait_for(joined_twice, "a second join", seconds=60)


def test_one_record_that_is_too_large_breaks_an_idempotent_producer(kafka):
    topics = Topics(kafka, configs={"": {"max.message.bytes": "1000"}})
    with topics.producer() as producer:
        with pytest.raises(KafkaError, match="MessageSizeTooLarge"):
            producer.send(topics.input, bytes(5000)).get(60)
        with pytest.raises(KafkaError):
            producer.send(topics.input, b"small").get(2)
        producer._sender.force_close()


def test_a_header_with_a_null_value_cannot_be_sent(topics):
    with topics.producer() as producer, pytest.raises(TypeError):
        producer.send(topics.input, b"{}", headers=[("trace", None)])


def test_a_rebalance_listener_cannot_commit(topics):
    errors = []

    class Commits(ConsumerRebalanceListener):
        def on_partitions_revoked(self, revoked):
            pass

        def on_partitions_assigned(self, assigned):
            try:
                consumer.commit()
            except RuntimeError as error:
                errors.append(error)

    with topics.consumer(group_id=topics.group) as consumer:
        consumer.subscribe([topics.input], listener=Commits())
        joined(consumer)
    assert "IO thread" in str(errors[0])


def test_a_pattern_matches_prefixes(topics):
    with topics.consumer(group_id=topics.group) as consumer:
        consumer.subscribe(pattern=topics.input)
        joined(consumer)
        assert topics.flagged in consumer.subscription()


def test_after_a_decode_error_poll_spins_past_its_timeout(topics):
    corrupt(topics, topics.send(b"to be damaged", partition=0)[0], b"damaged")
    with topics.consumer() as consumer, ThreadPoolExecutor() as thread:
        consumer.assign([TopicPartition(topics.input, 0)])
        with pytest.raises(CorruptRecordError):
            consumer.poll(60_000)
        poll = thread.submit(consumer.poll, 10)
        with suppress(TimeoutError):
            poll.result(0.5)
        spins = not poll.done()
        consumer._fetcher._next_partition_records.drain()
    assert spins


def test_a_header_key_that_is_not_utf8_hides_the_records_behind_it(topics):
    with topics.producer(linger_ms=60_000) as producer:
        producer.send(topics.input, b"0", partition=0, headers=[(RawKey(b"\xff"), b"")])
        producer.send(topics.input, b"1", partition=0)
    # Another process, since importing Unshill's client mends this for the whole of one.
    seek_past_it = f"""
from kafka import KafkaConsumer, TopicPartition
consumer = KafkaConsumer(bootstrap_servers="{topics.cluster.bootstrap_servers}")
consumer.assign([partition := TopicPartition("{topics.input}", 0)])
consumer.seek(partition, 1)
consumer.poll(60_000)"""
    assert (
        "CorruptRecordError"
        in subprocess.run([sys.executable, "-c", seek_past_it], capture_output=True, text=True).stderr
    )


def test_a_join_for_new_partitions_is_abandoned_if_it_outlasts_one_poll(topics):
    group = {"group_id": topics.group, "metadata_max_age_ms": 200}
    with topics.consumer(**group) as consumer:
        consumer.subscribe([topics.input])
        before = joined(consumer)
        with topics.cluster.admin() as admin:
            admin.create_partitions({topics.input: 3})
        wait_for(lambda: len(consumer.partitions_for_topic(topics.input)) == 3, "the new partition")
        with frozen(topics.cluster.nodes[0].process):
            consumer.poll(50)
        wait_for(lambda: consumer.group_metadata().generation_id > before.generation_id, "the join")
        consumer.poll(1000)
        assert len(consumer.assignment()) == 2


def test_a_client_creates_topics_although_told_not_to(topics):
    with topics.producer(allow_auto_create_topics=False) as producer:
        assert producer.partitions_for(f"{topics.input}-mistyped") == {0}
