"""Reviews in, flags out, on Apache Kafka."""

import json
from collections import Counter
from threading import Event

import pytest
from kafka import TopicPartition

from tests.support.kafka_broker import wait_for
from tests.support.kafka_session import consume, flags_on, running
from tests.support.kafka_worker import WorkerProcess


def test_the_process_flags_what_the_scorer_flags_and_counts_every_review(
    topics, bundle, scorer, reviews, tmp_path
):
    reviews = [*reviews, {"review_id": "short", "text": "ok"}]
    verdicts = scorer.score(reviews)
    sent = dict(zip((review["review_id"] for review in reviews), topics.send(*reviews), strict=True))
    with WorkerProcess(topics.env | {"UNSHILL_MODEL": bundle}, tmp_path / "log") as worker:
        worker.wait_ready()
        wait_for(lambda: worker.metric("unshill_pipeline_seconds_count") == len(reviews), "every review")
        for decision, count in Counter(verdict.decision for verdict in verdicts).items():
            assert worker.metric("unshill_reviews_total", decision=decision) == count
        assert worker.metric("unshill_abstentions_total", reason=verdicts[-1].reasons[0].code) >= 1
        assert worker.metric("unshill_model_info", model=scorer.name) == 1
        assert worker.metric("unshill_stage_seconds_count", stage="commit") >= 1
        assert worker.status("/healthz") == 200
        assert worker.stop() == 0

    expected = {verdict.review_id: verdict for verdict in verdicts if verdict.decision == "flag"}
    records = topics.read(topics.flagged)
    assert sorted(record.key.decode() for record in records) == sorted(expected) != []
    for flag in (json.loads(record.value) for record in records):
        verdict, source = expected[flag["review_id"]], sent[flag["review_id"]]
        assert flag["score"] == pytest.approx(verdict.score, abs=1e-5)
        assert flag["reasons"] == [reason.model_dump() for reason in verdict.reasons] != []
        assert flag["review"] in reviews
        assert flag["source"] == {
            "topic": topics.input,
            "partition": source.partition,
            "offset": source.offset,
        }
    assert worker.log()[-1]["message"] == "stopped"
    assert not any(review["text"][:30] in worker.log_path.read_text() for review in reviews[:-1])


@pytest.mark.parametrize("delivery", ["exactly-once", "at-least-once"])
def test_a_restarted_worker_carries_on_where_it_stopped(topics, scorer, spam, delivery):
    for review_id in ("first", "second"):
        topics.send(spam(review_id), partition=0)
        consume(topics, scorer, delivery=delivery)
    assert sorted(flag["review_id"] for flag in flags_on(topics)) == ["first", "second"]


def test_fields_that_we_do_not_know_reach_the_flag_untouched(topics, scorer, spam):
    value = json.dumps(spam(7), indent=1).encode()[:-1] + b', "price": 1.10, "big": 1e999, "x": {"y": []}}'
    topics.send(value)
    consume(topics, scorer)
    [record] = topics.read(topics.flagged)
    assert b'"price": 1.10, "big": 1e999, "x": {"y": []}}' in record.value
    assert (record.key, json.loads(record.value)["review_id"]) == (b"7", 7)


def test_every_codec_is_read(topics, scorer, spam):
    codecs = ["gzip", "lz4", "snappy", "zstd"]
    for codec in codecs:
        topics.send(spam(codec, padding="compressible " * 100), compression=codec)
    consume(topics, scorer, compression="zstd")
    assert sorted(flag["review_id"] for flag in flags_on(topics)) == codecs


def test_several_input_topics_are_read(topics, scorer, spam):
    topics.create(other := f"{topics.input}-other")
    topics.send(spam("a"))
    topics.send(spam("b"), topic=other)
    with running(topics, scorer, input_topics=f"{topics.input},{other}") as worker:
        wait_for(lambda: worker.metric("unshill_reviews_total") == 2, "both reviews")
    assert {flag["source"]["topic"] for flag in flags_on(topics)} == {topics.input, other}


def test_a_pattern_finds_a_new_topic_from_its_start_and_never_reads_our_own(topics, scorer, spam):
    topics.send(spam("a"), b"not a review")
    changes = {"input_topics": None, "input_pattern": f"{topics.input}.*", "session_timeout_seconds": 3}
    with running(topics, scorer, **changes):
        topics.wait_until_consumed()
        topics.create(late := f"{topics.input}-late")
        topics.send(spam("b"), topic=late)
        topics.wait_until_consumed(late)
    assert {partition.topic for partition in topics.committed()} == {topics.input, late}
    assert sorted(flag["review_id"] for flag in flags_on(topics)) == ["a", "b"]


def test_a_batch_is_bounded_by_its_bytes_after_decompression(topics, scorer, watched):
    topics.send(*({"review_id": n, "text": "the room " * 5000} for n in range(40)), compression="zstd")
    sizes = []
    consume(topics, watched(lambda reviews: sizes.append(len(reviews))), batch_bytes=100_000)
    assert (sum(sizes), max(sizes)) == (40, 3)


def test_reviews_that_retention_deleted_are_counted_and_logged(topics, scorer, spam, caplog):
    topics.send(spam("read"), partition=0)
    consume(topics, scorer)
    topics.send(spam("gone"), spam("gone too"), spam("kept"), partition=0)
    with topics.cluster.admin() as admin:
        admin.delete_records({TopicPartition(topics.input, 0): 3})
    assert consume(topics, scorer).metric("unshill_expired_records_total") == 2
    assert "retention deleted 2 records" in caplog.text
    assert sorted(flag["review_id"] for flag in flags_on(topics)) == ["kept", "read"]


def test_a_worker_that_is_told_to_stop_finishes_its_batch(topics, spam, watched):
    started = Event()

    def stop_in_the_middle(_):
        started.wait()
        worker.stopping.set()

    with running(topics, watched(stop_in_the_middle)) as worker:
        started.set()
        topics.send(spam("a"))
        worker.outcome.result(180)
    assert sum(topics.committed().values()) == len(flags_on(topics)) == 1
