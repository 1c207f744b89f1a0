"""A batch's output and offsets commit together or not at all."""

import os
from concurrent.futures import ThreadPoolExecutor
from threading import enumerate as threads

import pytest
from kafka import TopicPartition

from tests.support.kafka_broker import free_port, wait_for
from tests.support.kafka_records import RawKey, corrupt
from tests.support.kafka_session import frozen, open_session, poll_records, settings_for
from unshill.errors import ServiceError
from unshill.stream.client.producer import Message
from unshill.stream.clients import Clients
from unshill.stream.failures import OutageError


def flagged(topics):
    return [record.value for record in topics.read(topics.flagged)]


def copy_batch(session, topics, batch):
    session.publish([Message(topics.flagged, b"k", record.value) for record in batch.records])
    session.commit(batch)


def test_output_that_was_never_committed_is_aborted_and_its_input_read_again(topics):
    topics.send(b"a", b"b", partition=0)
    with open_session(topics, batch_size=1) as session:
        poll_records(session)
        session.publish([Message(topics.flagged, b"k", b"lost in a failure")])
        session.close()
        session.open()
        copy_batch(session, topics, poll_records(session))
        copy_batch(session, topics, poll_records(session))
    assert flagged(topics) == [b"a", b"b"]


def test_a_batch_that_fails_is_tried_in_halves_and_quick_commits_restore_its_size(topics):
    topics.send(*[b"a"] * 14, partition=0)
    sizes = []
    with open_session(topics, batch_size=8, transaction_timeout_seconds=600) as session:
        for commits in (False, False, True, True, True):
            sizes.append(len((batch := poll_records(session)).records))
            if commits:
                copy_batch(session, topics, batch)
            else:
                session.close()
                session.open()
    assert sizes == [8, 4, 2, 4, 8]


def test_a_member_that_was_replaced_while_it_scored_cannot_commit(topics):
    topics.send(b"a", partition=0)
    with open_session(topics, session_timeout_seconds=3, stall_seconds=3) as zombie:
        stale = poll_records(zombie)
        with open_session(topics) as successor:
            copy_batch(successor, topics, poll_records(successor))
            with pytest.raises(OutageError, match="CommitFailed"):
                copy_batch(zombie, topics, stale)
            zombie.close()
            zombie.open()
    assert flagged(topics) == [b"a"]


def test_a_partition_that_comes_back_is_read_from_the_commit_and_not_the_old_position(topics):
    topics.send(b"a", partition=0)
    with open_session(topics) as session, ThreadPoolExecutor() as thread:
        poll_records(session)

        def join_and_leave():
            with open_session(topics) as other:
                wait_for(other.poll, "a rebalance")

        rebalance = thread.submit(join_and_leave)
        assert [record.value for record in poll_records(session).records] == [b"a"]
        wait_for(lambda: session.poll() is None and rebalance.done(), "the other member to leave")


def test_a_join_for_new_partitions_is_finished_although_it_outlasts_a_poll(topics):
    with open_session(topics, session_timeout_seconds=4) as session:
        wait_for(session.poll, "an assignment")
        with topics.cluster.admin() as admin:
            admin.create_partitions({topics.input: 3})
        wait_for(lambda: len(session._consumer.partitions_for_topic(topics.input)) == 3, "the new partition")
        with frozen(topics.cluster.nodes[0].process):
            session.poll()
        topics.send(b"a", partition=2)
        assert poll_records(session).records[0].partition == 2


def test_a_message_that_is_not_delivered_fails_the_batch(topics):
    topics.send(b"a")
    with open_session(topics, transaction_timeout_seconds=2) as session:
        poll_records(session)
        with topics.cluster.admin() as admin:
            admin.delete_topics([topics.flagged])
            wait_for(lambda: topics.flagged not in admin.list_topics(), "the topic to go")
        with pytest.raises(OutageError):
            session.publish([Message(topics.flagged, b"k", b"has nowhere to go")])
        session.close()
        with pytest.raises(ServiceError, match=r"no such topic.*UNSHILL_FLAGGED_TOPIC"):
            session.open()
    assert not topics.committed()


def test_a_commit_gives_up_when_the_broker_is_silent(topics):
    topics.send(b"a")
    with open_session(topics, transaction_timeout_seconds=2) as session:
        batch = poll_records(session)
        session.publish([])
        with frozen(topics.cluster.nodes[0].process), pytest.raises(OutageError):
            session.commit(batch)


def test_a_transaction_outlives_a_coordinator_that_refuses_connections(topics):
    topics.send(b"a")
    with open_session(topics, transaction_timeout_seconds=60) as session:
        batch, producer = poll_records(session), session._producer
        producer._metadata._coordinator_brokers["coordinator-0"].port = free_port()
        network = producer._sender._client
        network._net.call_soon_threadsafe(lambda: network._manager.close("coordinator-0"))
        wait_for(lambda: not network.is_ready("coordinator-0"), "the connection to close")
        copy_batch(session, topics, batch)
    assert flagged(topics) == [b"a"]


def test_aborted_input_is_never_seen_and_the_commit_passes_its_markers(topics):
    with topics.producer(transactional_id=f"upstream-{topics.group}") as producer:
        producer.init_transactions()
        for value, end in [(b"kept", producer.commit_transaction), (b"aborted", producer.abort_transaction)]:
            producer.begin_transaction()
            producer.send(topics.input, value, partition=0).get(60)
            end()
    with open_session(topics) as session:
        while topics.committed().get(TopicPartition(topics.input, 0)) != 4:
            if batch := session.poll():
                copy_batch(session, topics, batch)
    assert flagged(topics) == [b"kept"]


def test_any_header_is_read_without_hiding_its_neighbours_and_nulls_are_written_back(topics):
    with topics.producer(linger_ms=60_000, compression_type="gzip") as producer:
        for value, key in [(b"0", "plain"), (b"1", RawKey(b"bad\xff")), (b"2", "plain")]:
            producer.send(topics.input, value, partition=0, headers=[(key, b"v")])
    with open_session(topics) as session:
        batch = poll_records(session)
        session.publish([Message(topics.flagged, None, b"", [("null", None), ("empty", b"")])])
        session.commit(batch)
    assert [(each.value, each.headers[0][0]) for each in batch.records] == [
        (b"0", "plain"),
        (b"1", r"bad\xff"),
        (b"2", "plain"),
    ]
    assert topics.read(topics.flagged)[0].headers == [("null", None), ("empty", b"")]


def test_each_offset_of_a_corrupt_batch_is_reported_and_reading_goes_on(topics):
    topics.send(b"before", partition=0)
    with topics.producer(linger_ms=60_000) as producer:
        sent = [producer.send(topics.input, value, partition=0) for value in (b"damaged", b"its neighbour")]
    topics.send(b"after", partition=0)
    corrupt(topics, sent[0].value, b"damaged")
    values, undecodable = [], []
    with open_session(topics) as session:
        while b"after" not in values:
            batch = wait_for(session.poll, "a batch")
            values += [record.value for record in batch.records]
            undecodable += [source.offset for source in batch.undecodable]
    assert (values, undecodable) == ([b"before", b"after"], [1, 2])


def test_clients_that_fail_to_start_leave_no_thread_or_socket(topics):
    settings = settings_for(topics, bootstrap_servers=f"127.0.0.1:{free_port()}")
    clients = Clients(settings, bootstrap_timeout_ms=100)
    threads_before, files_before = set(threads()), len(os.listdir("/dev/fd"))  # noqa: PTH208
    for start in (clients.consumer, lambda: clients.producer(5), lambda: clients.admin().__enter__()):
        with pytest.raises(Exception, match="ECONNREFUSED"):
            start()
    assert set(threads()) <= threads_before
    assert len(os.listdir("/dev/fd")) <= files_before  # noqa: PTH208
