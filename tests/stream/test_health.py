"""Health fails when the loop is stuck, and not because Kafka is."""

import time
from contextlib import ExitStack
from threading import Event

from tests.support.kafka_broker import wait_for
from tests.support.kafka_session import flags_on, frozen, running
from tests.support.kafka_worker import fetch
from unshill.stream.health import Health, serving
from unshill.stream.metrics import Metrics


def test_the_port_tells_starting_ready_and_stuck_apart():
    health = Health(stall_seconds=-1)  # Stuck as soon as it checks in.
    with serving("127.0.0.1", 0, health, Metrics().registry) as port:

        def statuses():
            return [
                fetch(f"http://127.0.0.1:{port}/{path}")[0] for path in ("healthz", "readyz", "metrics", "x")
            ]

        assert statuses() == [200, 503, 200, 404]
        health.is_ready = True
        assert statuses() == [200, 200, 200, 404]
        health.check_in()
        assert statuses() == [503, 503, 200, 404]


def test_a_stalled_worker_is_unhealthy_reports_its_lag_and_counts_nothing_until_it_commits(
    topics, spam, watched
):
    stalled, released = Event(), Event()

    def stall(_):
        stalled.set()
        released.wait()

    topics.send(spam("a"), partition=0)
    with running(topics, watched(stall), stall_seconds=1) as worker:
        try:
            wait_for(stalled.is_set, "the stall")
            topics.send(spam("b"), spam("c"), partition=0)
            wait_for(lambda: worker.metric("unshill_lag_records") == 3, "the lag")
            wait_for(lambda: worker.health.is_stuck, "the health check to fail")
            assert worker.metric("unshill_reviews_total") == 0
        finally:
            released.set()
        topics.wait_until_consumed()
        wait_for(lambda: not worker.health.is_stuck, "the health check to pass")
    assert worker.metric("unshill_reviews_total") == len(flags_on(topics)) == 3


def test_a_worker_stays_healthy_while_kafka_is_silent_and_then_flags_once(topics, spam, watched):
    stall_seconds, is_first = 3, iter([True])
    topics.send(spam("a"))
    with ExitStack() as outage:

        def freeze_once(_):
            if next(is_first, False):
                outage.enter_context(frozen(topics.cluster.nodes[0].process))

        changes = {"stall_seconds": stall_seconds, "transaction_timeout_seconds": 2}
        with running(topics, watched(freeze_once), **changes) as worker, outage:
            wait_for(lambda: worker.metric("unshill_client_restarts_total"), "the batch to fail")
            time.sleep(stall_seconds + 2.5)  # Leaving the group takes 2 s, and then it waits to connect.
            assert not worker.health.is_stuck
            assert worker.metric("unshill_reviews_total") == 0
            outage.close()
            topics.wait_until_consumed()
    assert worker.metric("unshill_reviews_total") == len(flags_on(topics)) == 1
