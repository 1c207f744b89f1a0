"""Stream numbered reviews through a fleet of workers while things fail, and then account for each."""

import time
from contextlib import closing
from dataclasses import dataclass
from random import Random

from tests.soak.audit import audit, read
from tests.soak.faults import Faults
from tests.soak.fleet import Fleet
from tests.soak.history import audit_history, history_on, wait_for_replicas
from tests.soak.progress import Progress
from tests.soak.traffic import Traffic
from tests.support.kafka_broker import Cluster
from tests.support.kafka_topics import Topics

BATCHES_PER_FAULT = 20
# So that brokers miss each other, and end abandoned transactions, as quickly as the workers' timeouts run.
BROKER_PROPERTIES = {
    "broker.session.timeout.ms": 5000,
    "broker.heartbeat.interval.ms": 1000,
    "replica.lag.time.max.ms": 5000,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
}


@dataclass
class Outcome:
    """`megabytes` is the first worker's resident memory after each fault."""

    counts: dict
    aborted_flags: int
    megabytes: list

    @property
    def is_exact(self):
        return not any(each["lost"] or each["doubled"] or each["different"] for each in self.counts.values())


def three_brokers(folder):
    return Cluster(folder / "kafka", 3, properties=BROKER_PROPERTIES)


def soak(cluster, bundle, folder, reviews, plan, seed, module="unshill", say=print, history=False):
    """`plan` names the faults. Each gets its share of the reviews: half just before it, half during it."""
    random, topics, file = Random(seed), Topics(cluster, partitions=4), folder / "reviews.jsonl"
    traffic, share, megabytes = Traffic(topics, file, reviews, seed), reviews / len(plan), []
    # With every verdict published, a lost review shows even if it would have passed.
    topics.create(verdicts_topic := f"{topics.input}.verdicts")
    env = topics.env | {
        "UNSHILL_MODEL": bundle,
        "UNSHILL_VERDICTS_TOPIC": verdicts_topic,
        "UNSHILL_BATCH_SIZE": max(10, int(share / BATCHES_PER_FAULT)),
    }
    if history:
        env |= history_on(topics, folder)
    with Fleet(env, folder, module) as fleet, closing(Progress(topics)) as progress:
        fleet.add()
        fleet.add()
        faults = Faults(topics, fleet, random)
        for number, name in enumerate(plan):
            fleet.wait_until_working()
            started, fault = time.monotonic(), getattr(faults, name)()
            drained = traffic.records
            traffic.send_until(round((number + 0.5) * share))
            progress.wait_for(drained + 1, pause=0.05)
            time.sleep(random.uniform(0, 0.05))
            with fault:
                traffic.send_until(round((number + 1) * share))
            traffic.flush()
            progress.wait_for(traffic.records, pause=0.3)
            fleet.check_health()
            megabytes.append(fleet.veteran.metric("process_resident_memory_bytes") / 1e6)
            seconds = time.monotonic() - started
            say(
                f"{number + 1:3} {name:29} {traffic.reviews:9,} sent {seconds:5.1f} s {megabytes[-1]:4.0f} MB"
            )
        if history:
            wait_for_replicas(fleet, traffic.reviews)
        for worker in list(fleet.workers):
            fleet.stop(worker)
    counts = (audit_history if history else audit)(topics, verdicts_topic, traffic, file, bundle)
    published = counts["flags"]["expected"] - counts["flags"]["lost"] + counts["flags"]["doubled"]
    written = sum(1 for _ in read(topics, topics.flagged, "read_uncommitted"))
    return Outcome(counts, written - published, megabytes)
