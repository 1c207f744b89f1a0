"""Fuzz the path from a record's bytes to the message that it causes. No broker is needed."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st
from kafka.consumer.fetcher import ConsumerRecord

from tests.support.kafka_records import BAD_VALUES
from unshill.events.reader import EventReader
from unshill.events.settings import EventSettings
from unshill.records import Review
from unshill.stream.client.consumer import Batch
from unshill.stream.dead_letters import dead_letter_message, read_dead_letter
from unshill.stream.flags import flag_message
from unshill.stream.judging import judge
from unshill.stream.parsing import parse, reject

READER = EventReader(EventSettings())
SECRET = "the guest's own words"
WHOLE = json.dumps(
    {"review_id": 1, "text": SECRET, "rating": 4.5, "created_at": "2026-01-02T03:04:05Z", "x": [{"y": None}]}
).encode()

any_text = st.text(st.characters(exclude_categories=()), max_size=40)  # Lone surrogates too.
scalars = (
    st.none() | st.booleans() | st.integers(-(10**400), 10**400) | st.floats() | any_text | st.just(SECRET)
)
any_json = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(any_text, inner), max_leaves=5
)
near_reviews = st.builds(
    lambda changes: json.dumps(json.loads(WHOLE) | changes).encode(),
    st.dictionaries(st.sampled_from(list(Review.model_fields)) | any_text, any_json, max_size=2),
)
spliced = st.builds(
    lambda start, cut, patch: WHOLE[:start] + patch + WHOLE[start + cut :],
    st.integers(0, len(WHOLE)),
    st.integers(0, 3),
    st.binary(max_size=3),
)
values = (
    near_reviews | spliced | st.none() | st.binary() | st.sampled_from([v for _, v in BAD_VALUES.values()])
)


def record(value, offset=0, key=None, headers=()):
    return ConsumerRecord("reviews", 0, 0, offset, 1, 0, key, value, list(headers), None, 0, 0, 0)


def refuse_constant(name):
    raise AssertionError(f"{name} is not JSON")


@settings(max_examples=300)
@given(st.lists(values, max_size=6))
def test_each_record_is_judged_rejected_or_skipped_and_no_error_quotes_it(scorer, batch):
    parsed = parse(Batch([record(value, offset) for offset, value in enumerate(batch)]), READER)
    judged = judge(scorer, parsed)
    offsets = [each.offset for each in parsed.records] + [each.source.offset for each in judged.rejections]
    assert sorted(offsets) == [offset for offset, value in enumerate(batch) if value is not None]
    assert judged.skipped.total() == batch.count(None)
    assert not any(SECRET in rejection.error for rejection in judged.rejections)
    for source, verdict in zip(parsed.records, scorer.score(parsed.reviews), strict=True):
        message = flag_message(source, verdict, "flags", 1 << 20, READER)
        assert json.loads(message.value, parse_constant=refuse_constant)["review"] == json.loads(source.value)


@given(
    st.none() | st.binary(max_size=2000),
    st.builds(bytes, st.integers(0, 3000)),
    st.lists(
        st.tuples(st.sampled_from(["a", "unshill.topic", "é" * 400]), st.none() | st.binary()), max_size=7
    ),
    st.integers(1000, 4000),
)
def test_a_dead_letter_always_fits_and_gives_back_the_record_or_its_source(key, value, headers, limit):
    rejection = reject(record(value, 7, key, headers), "invalid_json", "why " * 100)
    message = dead_letter_message(rejection, "dead", limit)
    assert message.size() <= limit
    letter = read_dead_letter(record(message.value, 0, message.key, message.headers))
    assert letter.source == ("reviews", 0, 7)
    assert letter.original == (None if message.cut_down else ("reviews", key, value, headers, False))
