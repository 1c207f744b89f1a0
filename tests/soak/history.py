"""With history on, replicas may briefly disagree. So text signals must match, and the final tables."""

import json
from collections import Counter
from itertools import batched

import numpy as np

from tests.soak.audit import TOLERANCE, compare, essence, read, same_verdict, score_offline
from tests.support.kafka_broker import wait_for
from tests.support.kafka_history import KEY, keep_history, restored, tables_of
from unshill.history.store import History
from unshill.records import Review
from unshill.stream.history import wire

SNAPSHOT_RECORDS = 100


def history_on(topics, folder):
    settings = keep_history(topics, folder) | {"history_snapshot_records": SNAPSHOT_RECORDS}
    return {f"UNSHILL_{name.upper()}": value for name, value in settings.items()}


def wait_for_replicas(fleet, reviews):
    for worker in fleet.workers:
        worker.wait_ready()
        wait_for(lambda: worker.metric("unshill_history_reviews") == reviews, "a whole history", pause=0.3)  # noqa: B023


def text_signals(line):
    verdict = json.loads(line)
    return verdict["review_id"], [score for name, score in verdict["signals"].items() if name != "history"]


def same_signals(first, second):
    return len(first) == len(second) and np.allclose(first, second, rtol=0, atol=TOLERANCE)


def logged_ids(topics, fingerprint):
    for _, value in read(topics, topics.activity):
        activity = wire.unpack([wire.decode(value, fingerprint)], ())
        yield from (b"r" + number for number in activity.ids.tobytes().split(b"r")[1:])


def audit_history(topics, verdicts_topic, traffic, file, bundle):
    """As `audit`. The rebuild takes the reviews from the file, and only their order from the topic."""
    offline = History(secret=KEY.encode())
    lines = {b"r%d" % number: line for number, line in enumerate(file.read_bytes().splitlines())}
    order = list(logged_ids(topics, offline.hasher.fingerprint))
    for batch in batched(order, 4096, strict=False):
        offline.add(offline.describe([Review.model_validate_json(lines[name]) for name in batch]))
    live = restored(topics, history_key_file=file.with_name("history.key"))
    pairs = list(zip(tables_of(live), tables_of(offline), strict=True))

    def values(topic):
        return (value for _, value in read(topics, topic))

    flags = {name: verdict for name, verdict in map(essence, values(verdicts_topic)) if verdict[0] == "flag"}
    signals = score_offline(file, bundle, text_signals)
    return {
        "verdicts": compare(signals, map(text_signals, values(verdicts_topic)), same_signals),
        "flags": compare(flags, map(essence, values(topics.flagged)), same_verdict),
        "dead letters": compare(traffic.bad, read(topics, topics.dead_letter), bytes.__eq__),
        "activity": compare(dict.fromkeys(lines, 1), ((name, 1) for name in order), int.__eq__),
        "tables": Counter(expected=len(pairs), lost=0, doubled=0, different=sum(a != b for a, b in pairs)),
    }
