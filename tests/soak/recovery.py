"""Time how long a killed worker's partitions stand still, with every timeout at its default."""

import signal
import time
from contextlib import ExitStack

from tests.soak.traffic import Traffic
from tests.support.kafka_broker import Cluster, wait_for
from tests.support.kafka_topics import Topics
from tests.support.kafka_worker import WorkerProcess


def seconds_to_recover(bundle, folder):
    """From `kill -9`, in the middle of a transaction, until every partition has had a new commit."""
    with Cluster(folder / "one-broker") as cluster, ExitStack() as stack:
        topics = Topics(cluster, partitions=4)
        env = topics.env | {"UNSHILL_MODEL": bundle, "UNSHILL_BATCH_SIZE": 20}
        workers = [stack.enter_context(WorkerProcess(env, folder / f"recovery-{n}.log")) for n in range(2)]
        wait_for(
            lambda: all(each.metric("unshill_assigned_partitions") == 2 for each in workers), "two workers"
        )
        traffic, victim = Traffic(topics, folder / "recovery.jsonl", 1000, seed=0), workers[0]
        with cluster.admin() as admin:

            def is_frozen_in_a_transaction():
                victim.process.send_signal(signal.SIGCONT)
                traffic.send_until(traffic.reviews + 40)
                time.sleep(0.05)
                victim.process.send_signal(signal.SIGSTOP)
                time.sleep(0.1)
                found = admin.describe_transactions([victim.transactional_id])[victim.transactional_id]
                # Its offsets are pending too, which keeps the next owner waiting: the worst case.
                return found.state == "Ongoing" and any(
                    each.topic == "__consumer_offsets" for each in found.topic_partitions
                )

            wait_for(is_frozen_in_a_transaction, "an open transaction", pause=0)
        victim.kill()
        killed = time.monotonic()
        before = topics.committed()
        traffic.send_until(traffic.reviews + 40)

        def all_flow():
            now = topics.committed()
            return len(now) == 4 and all(offset > before.get(each, 0) for each, offset in now.items())

        wait_for(all_flow, "a commit on every partition", pause=0.25)
        return time.monotonic() - killed
