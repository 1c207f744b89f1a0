import json
import math
from datetime import UTC, datetime, timedelta

import numpy as np

from tests.support.kafka_broker import wait_for
from tests.support.kafka_session import flags_on, running
from unshill.demo.sample import sample_reviews
from unshill.records import Review
from unshill.stream.audit import audited
from unshill.stream.labels import Ruling
from unshill.stream.precision import WINDOW, Precision

NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)


def test_the_sample_has_the_stated_rate_and_depends_on_the_id_alone():
    reviews = [Review(review_id=number, text="") for number in range(40_000)]
    nothing = np.zeros(len(reviews), bool)
    rows = audited(reviews, nothing, 0.05)
    assert abs(len(rows) - 2000) < 4 * math.sqrt(2000)
    again = [Review(review_id=str(number), text="edited") for number in reversed(range(40_000))]
    assert sorted(39_999 - row for row in audited(again, nothing, 0.05)) == rows
    assert audited(reviews, ~nothing, 1) == audited(reviews, nothing, 0) == []
    assert len(audited(reviews, nothing, 1)) == len(reviews)


def test_precision_counts_only_flags_and_their_latest_labels():
    precision = Precision()
    assert math.isnan(precision.measure()[0])
    precision.label(Ruling("early", "deceptive", NOON))
    for review_id in (b"early", b"undone", b"unlabelled"):
        precision.flag(review_id)
    precision.label(Ruling("undone", "truthful", NOON + timedelta(1)))
    precision.label(Ruling("undone", "deceptive", NOON))
    precision.label(Ruling("audited", "truthful", NOON))
    assert precision.measure() == (0.5, 2)

    for number in range(WINDOW):
        precision.flag(str(number).encode())
        precision.label(Ruling(str(number), "deceptive", NOON + timedelta(2)))
    assert precision.measure() == (1, WINDOW)


def test_labels_given_at_one_time_do_not_flatter_the_precision():
    precision = Precision()
    for number in range(2 * WINDOW):
        precision.flag(str(number).encode())
        precision.label(Ruling(str(number), "deceptive" if number % 2 else "truthful", NOON))
    assert precision.measure() == (0.5, WINDOW)


def test_a_worker_audits_passes_and_abstentions_and_measures_precision(topics, scorer):
    texts = [row.text for row in sample_reviews(150, seed=5)] + ["Ok"] * 50
    reviews = [{"review_id": number, "text": text, "shop": "north"} for number, text in enumerate(texts)]
    topics.send(*reviews)
    with running(topics, scorer, audit_rate=0.25) as worker:
        topics.wait_until_consumed()
        flagged = [flag["review_id"] for flag in flags_on(topics)]
        labels = ["deceptive"] * 3 + ["truthful"]
        rulings = [
            {"review_id": str(own), "label": label} for own, label in zip(flagged, labels, strict=False)
        ]
        topics.send(
            b"no label", {"review_id": "stranger", "label": "truthful"}, *rulings, topic=topics.labels
        )
        wait_for(lambda: worker.metric("unshill_labelled_flags") == 4, "the labels to be read")
        assert worker.metric("unshill_flag_precision") == 0.75

    rows = [json.loads(record.value) for record in topics.read(topics.audit)]
    is_flagged = np.isin(range(len(reviews)), flagged)
    expected = audited([Review(**review) for review in reviews], is_flagged, 0.25)
    assert sorted(row["review_id"] for row in rows) == expected
    assert {row["decision"] for row in rows} == {"pass", "abstain"}
    assert all(
        (row["sampling_probability"], row["review"]) == (0.25, reviews[row["review_id"]]) for row in rows
    )
    assert worker.metric("unshill_audit_rows_total") == len(rows)
