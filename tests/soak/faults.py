"""The faults. Each strikes on entry, while the workers are busy, and is repaired on exit."""

import time
from contextlib import contextmanager, suppress

from kafka.errors import KafkaError

from tests.soak.fleet import SESSION_SECONDS, TRANSACTION_SECONDS
from tests.support.kafka_broker import wait_for
from tests.support.kafka_session import frozen

MOST_WORKERS = 4
# How often each is drawn. A plan starts with one of each, in this order, so a short one is still varied.
WEIGHTS = {
    "kill_worker": 30,
    "kill_group_coordinator": 6,
    "pause_worker": 20,
    "add_partitions": 4,
    "add_worker": 12,
    "stop_worker": 12,
    "stop_cluster": 3,
    "kill_transaction_coordinator": 6,
    "kill_partition_leader": 6,
}


def plan(count, random):
    more = random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=max(0, count - len(WEIGHTS)))
    return [*WEIGHTS, *more][:count]


class Faults:
    def __init__(self, topics, fleet, random):
        self._topics, self._cluster, self._fleet, self._random = topics, topics.cluster, fleet, random

    @contextmanager
    def kill_worker(self):
        self._fleet.kill(self._random.choice(self._fleet.workers[1:]))
        yield
        self._keep_two_workers()

    @contextmanager
    def stop_worker(self):
        self._fleet.stop(self._random.choice(self._fleet.workers[1:]))
        yield
        self._keep_two_workers()

    @contextmanager
    def add_worker(self):
        if len(self._fleet.workers) == MOST_WORKERS:
            self._fleet.stop(self._fleet.workers[1])
        self._fleet.add()
        self._fleet.workers[-1].wait_ready()
        yield

    @contextmanager
    def pause_worker(self):
        """It wakes as a zombie: its partitions have moved on, and its transaction has timed out."""
        with frozen(self._random.choice(self._fleet.workers).process):
            yield
            time.sleep(max(SESSION_SECONDS, TRANSACTION_SECONDS) + self._random.uniform(1, 2.5))

    @contextmanager
    def add_partitions(self):
        with self._cluster.admin() as admin:
            for topic in (self._topics.input, self._topics.flagged):
                admin.create_partitions({topic: len(self._topics.offsets(topic)) + 1})
        yield

    def kill_group_coordinator(self):
        return self._kill_broker(
            lambda admin: admin._manager.run(admin._find_coordinator_id, self._topics.group)
        )

    def kill_transaction_coordinator(self):
        name = self._random.choice(self._fleet.workers).transactional_id
        return self._kill_broker(lambda admin: admin.describe_transactions([name])[name].coordinator_id)

    def kill_partition_leader(self):
        topic = self._random.choice([self._topics.input, self._topics.flagged])
        return self._kill_broker(
            lambda admin: admin.describe_topics([topic])[0]["partitions"][0]["leader_id"]
        )

    def stop_cluster(self):
        return self._without(self._cluster.nodes, 2 * SESSION_SECONDS)

    def _kill_broker(self, find):
        def found():
            with suppress(KafkaError), self._cluster.admin() as admin:
                return (number := find(admin)) >= 0 and self._cluster.nodes[number]

        # Sometimes it is back before the others miss it, and sometimes its work has moved.
        return self._without(
            [wait_for(found, "the broker's number")], self._random.uniform(0, SESSION_SECONDS)
        )

    @contextmanager
    def _without(self, nodes, seconds):
        for node in nodes:
            node.kill()
        yield
        time.sleep(seconds)
        self._fleet.check_health()
        for node in nodes:
            node.start()
        self._cluster.wait_until_whole()

    def _keep_two_workers(self):
        if len(self._fleet.workers) < 2:
            self._fleet.add()
