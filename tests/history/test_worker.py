"""History in real workers, on Apache Kafka."""

import json
import logging

import pytest

from tests.support.kafka_broker import wait_for
from tests.support.kafka_history import KEY, keep_history, restored, tables_of
from tests.support.kafka_session import consume, flags_on, running, settings_for
from tests.support.review_site import review, site_reviews, words
from unshill.errors import SettingError
from unshill.history.rehearsal import rehearse
from unshill.history.store import History
from unshill.history.updates import record as record_kernel
from unshill.stream.clients import Clients
from unshill.stream.failures import OutageError
from unshill.stream.health import Health
from unshill.stream.history import wire
from unshill.stream.history.live import LiveHistory
from unshill.stream.metrics import Metrics
from unshill.stream.session import Session
from unshill.stream.worker import Worker


@pytest.fixture
def history(topics, tmp_path):
    # Small messages, so that batches and snapshots must be cut up.
    small = {"max.message.bytes": "20000"}
    return keep_history(topics, tmp_path, {".activity": small, ".snapshots": small})


@pytest.fixture
def env(topics, history):
    return topics.env | {"UNSHILL_HISTORY_KEY_FILE": history["history_key_file"]}


def post(topics, *reviews, partition=0):
    topics.send(*(each.model_dump_json(exclude_none=True).encode() for each in reviews), partition=partition)


def copy(number):
    return review(f"copy-{number}", number, user_id=f"u{number}", product_id=f"p{number}", text=words("ring"))


def holds(worker, reviews):
    wait_for(lambda: worker.metric("unshill_history_reviews") == reviews, f"a history of {reviews}")


def test_a_seeded_worker_flags_what_scoring_offline_does(
    topics, history, env, unshill, file_of, history_scorer, site
):
    assert unshill("seed-history", file_of(site[:6000]), env=env).exit_code == 0
    post(topics, *site[6000:7500])
    consume(topics, history_scorer, **history, batch_size=100)
    offline = History(secret=KEY.encode())
    verdicts = history_scorer.score(site[:7500], offline)[6000:]
    expected = {verdict.review_id: verdict.model_dump() for verdict in verdicts if verdict.decision == "flag"}
    assert len(expected) > 10
    assert {
        flag["review_id"]: {name: flag[name] for name in expected[flag["review_id"]]}
        for flag in flags_on(topics)
    } == expected
    assert tables_of(restored(topics, **history)) == tables_of(offline)
    logged = b"".join(record.value for record in topics.read(topics.activity))
    assert b"regular-" not in logged


def test_replicas_see_each_others_reviews_labels_and_erasures(topics, history, env, unshill, starter):
    with running(topics, starter, **history) as one, running(topics, starter, **history) as other:
        wait_for(
            lambda: all(each.metric("unshill_assigned_partitions") == 1 for each in (one, other)),
            "a share each",
        )

        def settle(skipped):
            """Records that cannot be used are counted, which shows that all before them were applied."""
            topics.send(b"junk", topic=topics.labels, partition=0)
            topics.send(b"junk", topic=topics.activity)
            for each in (one, other):
                wait_for(lambda: each.metric("unshill_history_skipped_records_total") == skipped, "the junk")  # noqa: B023

        post(topics, copy(0))
        holds(one, 1)
        holds(other, 1)
        post(topics, copy(1), partition=1)
        topics.wait_until_consumed()
        topics.send({"review_id": "copy-1", "label": "truthful"}, topic=topics.labels, partition=0)
        settle(2)
        post(topics, copy(1))
        topics.wait_until_consumed()
        assert unshill("erase", "u0", env=env).exit_code == 0
        settle(4)
        post(topics, copy(2), partition=1)
        topics.wait_until_consumed()
    flags = sorted((flag["review_id"], flag["related"]) for flag in flags_on(topics))
    assert flags == [("copy-1", ["copy-0"]), ("copy-2", ["copy-1"])]
    [group] = map(json.loads, unshill("campaigns", "--format", "jsonl", env=env).stdout.splitlines())
    assert group["size"] == 3


def test_a_snapshot_and_its_tail_equal_the_whole_topic(topics, history, starter, caplog):
    rows = site_reviews(900, text=True)
    post(topics, *rows[:600])
    topics.send({"review_id": rows[800].review_id, "label": "deceptive"}, topic=topics.labels)
    with running(topics, starter, **history, history_snapshot_records=2) as worker:
        wait_for(lambda: worker.metric("unshill_history_snapshots_total"), "a snapshot")
    post(topics, *rows[600:])
    consume(topics, starter, **history)
    # What a writer that was killed leaves behind.
    chunk = topics.read(topics.snapshots)[0]
    topics.send(
        chunk.value,
        topic=topics.snapshots,
        key=b"unwhole!" + sum(topics.offsets(topics.snapshots).values()).to_bytes(8, "little") + b"\0",
    )
    topics.create(empty := f"{topics.snapshots}-empty", partitions=1)
    with caplog.at_level(logging.INFO, "unshill.stream.history"):
        quick, slow = restored(topics, **history), restored(topics, **history, snapshot_topic=empty)
    assert [record.from_snapshot for record in caplog.records if hasattr(record, "from_snapshot")][-2:] == [
        True,
        False,
    ]
    assert len(quick) == 900
    assert tables_of(quick) == tables_of(slow)
    assert len(restored(topics, **history, history_links="device")) == 900


def test_a_batch_that_did_not_commit_leaves_no_trace(topics, history, starter, monkeypatch):
    commit, failures = Session.commit, [OutageError("lost")]

    def fail_once(session, batch):
        if batch.records and failures:
            raise failures.pop()
        commit(session, batch)

    monkeypatch.setattr(Session, "commit", fail_once)
    post(topics, copy(0), copy(1))
    consume(topics, starter, **history)
    assert not failures
    assert [flag["review_id"] for flag in flags_on(topics)] == ["copy-1"]
    assert sum(record.value.count(b"copy-0") for record in topics.read(topics.activity)) == 1


def test_a_wrong_or_missing_key_is_refused(topics, history, env, unshill, file_of, starter, tmp_path):
    with pytest.raises(SettingError, match="UNSHILL_HISTORY_KEY_FILE"):
        consume(topics, starter)
    unshill("seed-history", file_of([copy(0)]), env=env)
    history["history_key_file"].write_text("quite another key, long enough")
    with pytest.raises(SettingError, match="another key"):
        consume(topics, starter, **history)
    assert "another key" in unshill("erase", "u0", env=env).output


def test_create_topics_gives_history_one_partition_and_its_retention(topics, unshill, tmp_path):
    from kafka.admin import ConfigResource

    unshill("create-topics", "--history-retention-days", 400, env=topics.env)
    with topics.cluster.admin() as admin:
        configs = admin.describe_configs([ConfigResource("topic", topics.activity)])["topic"][topics.activity]
    assert configs["retention.ms"]["value"] == str(400 * 86_400_000)
    assert len(topics.offsets(topics.activity)) == len(topics.offsets(topics.snapshots)) == 1


def test_an_activity_topic_with_two_partitions_is_refused(topics, history, starter):
    topics.create(wide := f"{topics.activity}-wide")
    with pytest.raises(SettingError, match="exactly one"):
        consume(topics, starter, **history, activity_topic=wide)


def test_a_worker_without_history_refuses_a_model_that_needs_it(topics, scorer, starter):
    def worker(**changes):
        settings = settings_for(topics, **changes)
        return Worker(settings, Clients(settings), scorer, Metrics(), Health(60))

    worker(history=True).offer(starter)
    with pytest.raises(SettingError, match="needs history"):
        worker().offer(starter)


def test_a_record_that_is_cut_short_or_padded_is_never_decoded():
    history = History()
    [(_, value)] = wire.encode_batch(history, history.describe([copy(0), copy(1)]), 10_000)
    for damaged in (*(value[:end] for end in range(len(value))), value + b"x"):
        with pytest.raises(ValueError, match=r"activity record|size|validation error"):
            wire.decode(damaged, history.hasher.fingerprint)


def test_what_comes_off_the_topic_needs_no_kernel_that_the_image_lacks():
    rehearse()
    history = History()
    [(_, value)] = wire.encode_batch(history, history.describe([copy(0)]), 10_000)
    history.add(wire.unpack([wire.decode(value, history.hasher.fingerprint)], ()))
    assert len(record_kernel.signatures) == 1


def test_a_worker_that_waits_for_its_history_is_not_stuck(topics, history, history_scorer, monkeypatch):
    with running(topics, history_scorer, **history, stall_seconds=2) as worker:

        def behind(*_, **__):
            raise OutageError("history has not caught up")

        monkeypatch.setattr(LiveHistory, "check", behind)
        wait_for(lambda: worker.metric("unshill_client_restarts_total") > 8, "longer than the stall limit")
        assert not worker.health.is_stuck
