"""A real worker and broker, with a site's own events. What it writes must fit the published schemas."""

import json
from pathlib import Path

from jsonschema import validate

from tests.support.kafka_broker import wait_for
from tests.support.kafka_session import consume, flags_on, running
from tests.support.schema_registry import avro, record_schema

SCHEMAS = Path(__file__).parents[2] / "docs" / "schemas"
ROW = record_schema("Value", id="long", body="string", created_at="long")
ENVELOPE = record_schema("Envelope", before=["null", ROW], after=["null", "Value"], op="string")


def conform(name, messages):
    schema = json.loads((SCHEMAS / f"{name}.schema.json").read_text())
    assert messages
    for message in messages:
        validate(message, schema | {"additionalProperties": False})


def test_debezium_in_avro_waits_out_the_registry_and_skips_deletes(topics, scorer, registry, texts, caplog):
    row = {"id": 7, "body": texts["flag"], "created_at": 1_728_000_000_000_000}
    created, start = {"before": None, "after": row, "op": "c"}, registry.register(ENVELOPE)
    deleted = {"before": row, "after": None, "op": "d"}
    topics.send(
        start + avro(ENVELOPE, created), start + avro(ENVELOPE, deleted), None, start + b"\x09", key=b"7"
    )
    registry.failure = 503, b""
    settings = {"schema_registry_url": registry.url, "field_map": "review_id=after.id,text=after.body"}
    with running(topics, scorer, stall_seconds=8, **settings) as worker:
        wait_for(lambda: worker.metric("unshill_client_restarts_total"), "the worker to give the batch back")
        assert not any(topics.committed().values())
        registry.failure = None
        topics.wait_until_consumed()

    [flag], [letter] = flags_on(topics), topics.read(topics.dead_letter)
    assert flag["review"] == created
    assert flag["mapped"] == {"review_id": 7, "text": texts["flag"], "created_at": "2024-10-04T00:00:00Z"}
    assert (letter.value, dict(letter.headers)["unshill.cause"]) == (start + b"\x09", b"invalid_avro")
    assert worker.metric("unshill_skipped_records_total", kind="delete") == 1
    assert "waiting for the schema registry" in caplog.text
    conform("flag", [flag])
    conform("dead-letter", [{name: value.decode() for name, value in letter.headers}])


def test_every_verdict_is_published_once_on_request(topics, scorer, texts):
    verdicts_topic = f"{topics.group}.verdicts"
    topics.create(verdicts_topic)
    reviews = [{"review_id": decision, "text": text} for decision, text in texts.items()]
    topics.send(*reviews, b"not a review")
    consume(topics, scorer, verdicts_topic=verdicts_topic, audit_rate=1)

    records = topics.read(verdicts_topic)
    verdicts = [json.loads(record.value) for record in records]
    assert sorted(record.key for record in records) == [b"abstain", b"flag", b"pass"]
    assert all(
        verdict["decision"] == verdict["review_id"] and "review" not in verdict for verdict in verdicts
    )
    [flag] = flags_on(topics)
    assert (flag["review_id"], "mapped" in flag) == ("flag", False)
    conform("review", reviews)
    conform("verdict", verdicts)
    conform("flag", [flag])
    conform("audit", [json.loads(record.value) for record in topics.read(topics.audit)])
