import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

ROW = {"id": 7, "body": "Quiet room", "rating": 4, "status": "new"}
FIELDS = {"review_id": 7, "text": "Quiet room", "rating": 4}.items()
MAP = "review_id=id,text=body"


def change(op, before=None, after=None):
    return {"before": before, "after": after, "source": {"connector": "postgresql"}, "op": op, "ts_ms": 1}


def with_schema(payload):
    return {"schema": {"type": "struct", "fields": []}, "payload": payload}


@pytest.fixture(params=["from the row", "from the event", "with a schema", "from the event with a schema"])
def read(request, reader):
    start = (
        "" if "event" not in request.param else "payload.after." if "schema" in request.param else "after."
    )
    read = reader(field_map=f"review_id={start}id,text={start}body")
    return (lambda event: read(with_schema(event))) if "schema" in request.param else read


def test_creates_snapshots_and_edits_are_reviews(read):
    old = ROW | {"body": "Loud"}
    for event in (
        change("c", None, ROW),
        change("r", None, ROW),
        change("u", old, ROW),
        change("u", None, ROW),
    ):
        assert read(event).items() >= FIELDS


def test_deletes_and_updates_of_other_columns_are_skipped(read):
    assert read(change("d", ROW)) == "delete"
    assert read({"source": {}, "op": "t"}) == "delete"
    assert read(change("u", ROW, ROW | {"status": "hidden"})) == "unchanged"


def test_the_placeholder_for_an_unchanged_text_is_skipped_only_in_an_update(read):
    row = ROW | {"body": "__debezium_unavailable_value"}
    assert read(change("u", None, row)) == "unchanged"
    assert read(change("c", None, row))["review_id"] == 7


def test_a_table_with_our_names_needs_no_map(reader):
    assert reader()(with_schema(change("c", None, dict(FIELDS)))) == dict(FIELDS)
    assert reader()({"schema": None, "payload": None}) == "tombstone"


def test_flattened_events_are_read_and_their_deletes_skipped(reader):
    assert reader(field_map=MAP)(with_schema(ROW | {"__deleted": "false"})).items() >= FIELDS
    assert reader()(dict(FIELDS) | {"__deleted": "true"}) == "delete"


def test_a_mongodb_document_is_read_from_its_string(reader):
    document = json.dumps({"_id": {"$oid": "5f"}, "text": "Quiet", "at": {"$date": 1_728_000_000_000}})
    review = reader(field_map="review_id=after._id.$oid,created_at=at.$date")(change("c", None, document))
    assert (review["review_id"], review["text"], review["created_at"][:10]) == ("5f", "Quiet", "2024-10-04")


def test_a_review_with_fields_of_those_names_is_no_change_event(reader):
    assert reader(field_map=MAP)(ROW | {"op": "d", "source": "web", "payload": None}).items() >= FIELDS


keys = st.sampled_from(
    ["schema", "payload", "op", "before", "after", "source", "id", "body", "created_at", "0"]
)
leaves = st.none() | st.integers() | st.sampled_from(["c", "u", "d", "{}", "[", "Quiet"])
events = st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=12)


@given(st.dictionaries(keys, events), st.sampled_from([None, MAP, "text=after.0,text=payload.after.body"]))
def test_any_event_is_a_review_a_skip_or_a_dead_letter(reader, event, field_map):
    assert isinstance(reader(field_map=field_map)(event), dict | str | tuple)
