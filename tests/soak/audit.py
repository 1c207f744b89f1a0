"""Compare what the workers published with `unshill score` on the same reviews."""

import json
import subprocess
import sys
from collections import Counter
from contextlib import closing

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition

from tests.support.kafka_broker import PATIENCE_SECONDS

TOLERANCE = 1e-5


def read(topics, topic, isolation="read_committed"):
    """Yield each record's key and value."""
    config = {
        "bootstrap.servers": topics.cluster.bootstrap_servers,
        "group.id": "audit",
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "isolation.level": isolation,
        "fetch.queue.backoff.ms": 10,
    }
    ends = {partition.partition: end for partition, end in topics.offsets(topic).items() if end}
    with closing(Consumer(config)) as consumer:
        consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in ends])
        while ends:
            record = consumer.poll(PATIENCE_SECONDS)
            assert record is not None, f"a transaction on {topic} never ended"
            if not record.error():
                yield record.key(), record.value()
            elif record.error().code() == KafkaError._PARTITION_EOF and record.offset() >= ends.get(
                record.partition(), 0
            ):
                ends.pop(record.partition(), None)


def essence(line):
    """A verdict's id, its score, and a hash of everything in it that must match exactly."""
    verdict = json.loads(line)
    exact = [verdict[name] for name in ("decision", "threshold", "reasons", "model")]
    return verdict["review_id"], (verdict["decision"], verdict["score"] or 0, hash(json.dumps(exact)))


def score_offline(file, bundle, essence=essence):
    command = [sys.executable, "-m", "unshill", "score", file, "--model", bundle]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as scoring:
        verdicts = dict(map(essence, scoring.stdout))
    assert scoring.returncode == 0
    return verdicts


def compare(expected, published, same):
    """Count the faults in `published`, which yields (name, item), against a dict of the same."""
    seen, faults = set(), Counter(expected=len(expected), lost=0, doubled=0, different=0)
    for name, item in published:
        faults["doubled"] += name in seen
        faults["different"] += name not in expected or not same(expected[name], item)
        seen.add(name)
    faults["lost"] = len(expected.keys() - seen)
    return faults


def same_verdict(first, second):
    return first[::2] == second[::2] and abs(first[1] - second[1]) <= TOLERANCE


def audit(topics, verdicts_topic, traffic, file, bundle):
    """For each kind of output: how many were expected, lost, doubled and different."""
    assert sum(topics.offsets(topics.input).values()) == traffic.records, "the input itself is not whole"
    verdicts = score_offline(file, bundle)
    assert len(verdicts) == traffic.reviews
    flags = {name: verdict for name, verdict in verdicts.items() if verdict[0] == "flag"}

    def verdicts_on(topic):
        return (essence(value) for _, value in read(topics, topic))

    return {
        "verdicts": compare(verdicts, verdicts_on(verdicts_topic), same_verdict),
        "flags": compare(flags, verdicts_on(topics.flagged), same_verdict),
        "dead letters": compare(traffic.bad, read(topics, topics.dead_letter), bytes.__eq__),
    }
