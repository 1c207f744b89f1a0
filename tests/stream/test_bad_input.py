"""Bad input costs that one record, and a replay sends it round again."""

import json
from random import Random

from kafka.admin import ConfigResource

from tests.support.kafka_broker import wait_for
from tests.support.kafka_records import BAD_VALUES, RawKey, corrupt
from tests.support.kafka_session import consume, flags_on, running
from tests.support.kafka_topics import Topics
from unshill.stream.client.decompression import MAX_BATCH_BYTES
from unshill.stream.client.headers import sendable

ROOMY = {"max.message.bytes": str(20 << 20)}
TIGHT = {"max.message.bytes": "5000"}


def flagged_ids(topics):
    return sorted(flag["review_id"] for flag in flags_on(topics))


def refuse_poison(reviews):
    if any(review.review_id == "poison" for review in reviews):
        raise RuntimeError(f"cannot score {reviews[0].text}")


def test_each_bad_value_is_dead_lettered_whole_and_its_neighbours_are_flagged(topics, scorer, spam):
    headers = [("trace", b"\x00\xff"), ("null", None)]
    with topics.producer(linger_ms=60_000) as producer:
        for name, (_, value) in BAD_VALUES.items():
            producer.send(topics.input, value, name.encode(), sendable(headers), partition=0)
            producer.send(topics.input, json.dumps(spam(name)).encode(), partition=0)
        producer.send(topics.input, None, b"tombstone", partition=0)
    worker = consume(topics, scorer)

    assert flagged_ids(topics) == sorted(BAD_VALUES)
    letters = topics.read(topics.dead_letter)
    found = {
        each.key.decode(): (dict(each.headers)["unshill.cause"].decode(), each.value) for each in letters
    }
    assert (found, len(letters)) == (BAD_VALUES, len(BAD_VALUES))
    assert all(letter.headers[:2] == headers for letter in letters)
    assert worker.metric("unshill_dead_letters_total") == len(BAD_VALUES)
    assert worker.metric("unshill_skipped_records_total", kind="tombstone") == 1


def test_odd_keys_and_headers_do_not_stop_a_review(topics, scorer, spam):
    topics.send(spam("a"), key=b"\xff", headers=sendable([(RawKey(b"\xff"), None)]))
    topics.send(b"null key, null header", headers=sendable([("h", None)]))
    consume(topics, scorer)
    [letter] = topics.read(topics.dead_letter)
    assert (flagged_ids(topics), letter.key, letter.headers[0]) == (["a"], None, ("h", None))


def test_a_record_that_the_client_cannot_decode_leaves_a_pointer(topics, scorer, spam):
    [sent] = topics.send(b"to be damaged", partition=0)
    topics.send(spam("after"), partition=0)
    corrupt(topics, sent, b"damaged")
    consume(topics, scorer)
    [headers] = [dict(letter.headers) for letter in topics.read(topics.dead_letter)]
    assert (headers["unshill.cause"], headers["unshill.offset"]) == (b"undecodable", b"0")
    assert flagged_ids(topics) == ["after"]


def test_a_batch_that_decompresses_past_the_limit_is_not_read(topics, scorer, spam):
    with topics.producer(compression_type="zstd", max_request_size=64 << 20) as producer:
        producer.send(topics.input, bytes(MAX_BATCH_BYTES), partition=0).get(120)
    topics.send(spam("after"), partition=0)
    assert consume(topics, scorer).metric("unshill_dead_letters_total", cause="undecodable") == 1
    assert flagged_ids(topics) == ["after"]


def test_a_review_that_makes_the_scorer_raise_is_replayed_once_after_the_fix(
    topics, scorer, spam, watched, unshill, caplog
):
    topics.send(*map(spam, ["a", "b", "poison", "c", "d"]), partition=0, key=b"k", headers=[("h", b"v")])
    worker = consume(topics, watched(refuse_poison))
    assert flagged_ids(topics) == ["a", "b", "c", "d"]
    assert worker.metric("unshill_dead_letters_total", cause="scorer_error") == 1
    assert (
        b"RuntimeError in refuse_poison" in dict(topics.read(topics.dead_letter)[0].headers)["unshill.error"]
    )
    assert spam("")["text"][:20] not in str([vars(record) for record in caplog.records])

    assert unshill("replay-dead-letters", env=topics.env).output == "Replayed 1 dead letters.\n"
    assert unshill("replay-dead-letters", env=topics.env).output == "Replayed 0 dead letters.\n"
    consume(topics, scorer)
    assert flagged_ids(topics) == ["a", "b", "c", "d", "poison"]
    assert [(each.key, each.headers) for each in topics.read(topics.input)] == [(b"k", [("h", b"v")])] * 6


def test_a_ten_megabyte_value_is_cut_down_and_replayed_whole_from_its_source(kafka, scorer, spam, unshill):
    topics = Topics(kafka, configs={"": ROOMY})
    huge = json.dumps(spam("huge", photo="x" * 10_000_000)).encode()
    topics.send(huge, spam("after"), partition=0)
    assert consume(topics, scorer).metric("unshill_cut_down_messages_total", kind="dead_letter") == 1
    [letter] = topics.read(topics.dead_letter)
    assert (letter.value, dict(letter.headers)["unshill.cause"]) == (huge[:200], b"too_large")
    assert flagged_ids(topics) == ["after"]

    assert unshill("replay-dead-letters", env=topics.env).exit_code == 0
    assert sum(record.value == huge for record in topics.read(topics.input)) == 2


def test_a_replay_names_the_dead_letters_that_it_cannot_send(kafka, scorer, unshill):
    topics = Topics(kafka, configs={".dead": TIGHT})
    topics.send(b"x" * 6000, b"small", partition=0)
    consume(topics, scorer)
    topics.send(b"someone else's", topic=topics.dead_letter)
    with kafka.admin() as admin:
        admin.delete_records(
            {partition: end for partition, end in topics.offsets(topics.input).items() if end}
        )
    result = unshill("replay-dead-letters", env=topics.env)
    assert result.exit_code == 3
    assert "its source is gone" in result.output
    assert "Unshill did not write it" in result.output
    assert [record.value for record in topics.read(topics.input)] == [b"small"]


def test_an_original_that_no_longer_fits_its_topic_blocks_no_other(kafka, scorer, unshill):
    topics = Topics(kafka, configs={"": TIGHT})
    fits, too_large = b"x" * 9000, Random(0).randbytes(4000).hex().encode()
    topics.send(fits, too_large, compression="gzip", partition=0)
    consume(topics, scorer)
    result = unshill("replay-dead-letters", env=topics.env)
    assert (result.exit_code, result.output.count("with lz4 compression it is too large")) == (3, 1)
    # The replayed one has no key, so it may land on any partition.
    assert sorted(record.value for record in topics.read(topics.input)) == [too_large, fits, fits]


def test_a_flag_that_is_too_large_is_cut_down_with_a_pointer(kafka, scorer, spam):
    topics = Topics(kafka, configs={".flagged": TIGHT})
    [sent] = topics.send(spam("large", photo="x" * 6000))
    consume(topics, scorer)
    [flag] = flags_on(topics)
    assert (flag["review"], flag["cut_down"], flag["source"]["partition"]) == (None, True, sent.partition)
    assert flag["reasons"][0]["evidence"]


def test_a_limit_that_is_lowered_under_a_running_worker_loses_no_flag(topics, scorer, spam):
    with running(topics, scorer, compression="none") as worker:
        with topics.cluster.admin() as admin:
            resource = ConfigResource("topic", topics.flagged, TIGHT)
            admin.alter_configs([resource])
            wait_for(lambda: "5000" in str(admin.describe_configs([resource])), "the new limit")
        topics.send(spam("small"), spam("large", photo="x" * 6000), partition=0)
        topics.wait_until_consumed()
    assert flagged_ids(topics) == ["large", "small"]
    assert worker.metric("unshill_reviews_total") == 2
    assert worker.metric("unshill_client_restarts_total") >= 1


def test_a_schema_change_shows_in_the_share_of_dead_letters(topics, scorer, reviews):
    topics.send(*reviews, *({"id": number, "body": "renamed"} for number in range(1500)), partition=0)
    assert consume(topics, scorer, batch_size=300).metric("unshill_recent_dead_letter_ratio") == 1
