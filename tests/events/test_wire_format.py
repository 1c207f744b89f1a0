import json
import ssl
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal

import pytest
import trustme

from tests.support.schema_registry import MockRegistry, avro, record_schema
from unshill.errors import ServiceError
from unshill.stream.failures import OutageError

SCHEMA = record_schema("Review", review_id="long", text=["null", "string"])
EVENT = {"review_id": 7, "text": "Très calme"}
# By the Avro specification: 7 in zigzag, the union's second branch, and a length of 11 in zigzag.
BODY = b"\x0e\x02\x16Tr\xc3\xa8s calme"


@pytest.fixture
def read(reader, registry):
    return reader(schema_registry_url=registry.url + "/")


def test_avro_framed_json_and_plain_json_share_a_topic_and_each_schema_is_fetched_once(read, registry):
    plain = json.dumps(EVENT).encode()
    values = [registry.register(SCHEMA) + BODY, registry.register({}, schemaType="JSON") + plain, plain]
    assert [read(value) for value in values * 2] == [EVENT] * 6
    assert len(registry.requests) == 2


def test_a_schema_may_be_named_by_its_guid_in_a_header(read, registry):
    assert read(BODY, [("__value_schema_id", registry.register_guid(SCHEMA))]) == EVENT


def test_logical_types_are_read_and_the_rest_becomes_json(read, registry):
    schema = record_schema(
        "Review",
        review_id="string",
        text="string",
        rating={"type": "bytes", "logicalType": "decimal", "precision": 2, "scale": 1},
        created_at={"type": "long", "logicalType": "timestamp-micros"},
        photo="bytes",
        trust="double",
    )
    moment = datetime(2026, 1, 2, tzinfo=UTC)
    odd = {"rating": Decimal("4.5"), "created_at": moment, "photo": b"\xff", "trust": float("nan")}
    review = read(registry.register(schema) + avro(schema, {"review_id": "a", "text": "Quiet"} | odd))
    assert [review[name] for name in odd] == [4.5, "2026-01-02T00:00:00Z", "_w==", None]


def test_references_are_followed_and_a_wrong_default_is_no_matter(reader, registry):
    registry.register(SCHEMA, subject="shop%2Freview")
    outer = {"type": "record", "name": "Posted", "fields": [{"name": "it", "type": "Review", "default": 0}]}
    start = registry.register(outer, references=[{"name": "Review", "subject": "shop/review", "version": 1}])
    read = reader(schema_registry_url=registry.url, field_map="review_id=it.review_id,text=it.text")
    assert read(start + BODY).items() >= EVENT.items()


def test_a_value_that_no_schema_explains_is_a_dead_letter(read, registry):
    start = registry.register(SCHEMA)
    chain = registry.register(record_schema("Link", next=["null", "Link"]))
    lost = [{"name": "Review", "subject": "gone", "version": 1}]
    causes = {
        start + BODY[:-3]: "invalid_avro",
        start + BODY + b"more": "invalid_avro",
        start + b"\x0e\x02" + b"\xfe" * 8 + b"\x7f": "invalid_avro",
        chain + b"\x02" * 900_000: "invalid_avro",
        b"\0\0\0\1\0" + BODY: "unknown_schema",
        registry.register({"type": "nonsense"}) + BODY: "unknown_schema",
        registry.register("Review", references=lost) + BODY: "unknown_schema",
        registry.register("", schemaType="PROTOBUF") + BODY: "unknown_schema",
        b"\0\0": "invalid_json",
    }
    assert [read(value)[0] for value in causes] == list(causes.values())


def test_without_a_registry_json_is_still_read_and_avro_names_the_setting(reader):
    assert reader()(b"\0\0\0\0\1" + json.dumps(EVENT).encode()) == EVENT
    assert "--schema-registry-url" in reader()(b"\0\0\0\0\1" + BODY)[1]


@pytest.mark.parametrize("failure", [(503, b""), (429, {}), (404, b"<html>"), (200, b"<html>"), (200, [])])
def test_a_failing_registry_is_an_outage_and_is_not_remembered(read, registry, failure):
    value, registry.failure = registry.register(SCHEMA) + BODY, failure
    with pytest.raises(OutageError):
        read(value)
    registry.failure = None
    assert read(value) == EVENT


def test_tls_is_verified_and_the_password_is_read_at_each_request(reader, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca")
    (tmp_path / "password").write_text("stale")
    with closing(MockRegistry(tls)) as registry:
        value, registry.login = registry.register(SCHEMA) + BODY, "Basic a2V5OnNlY3JldA=="
        with pytest.raises(OutageError, match="CERTIFICATE_VERIFY_FAILED"):
            reader(schema_registry_url=registry.url)(value)
        read = reader(
            schema_registry_url=registry.url,
            schema_registry_ca_file=tmp_path / "ca",
            schema_registry_username="key",
            schema_registry_password_file=tmp_path / "password",
        )
        with pytest.raises(ServiceError, match="refused us with HTTP 401") as refusal:
            read(value)
        assert not isinstance(refusal.value, OutageError)
        (tmp_path / "password").write_text("secret\n")
        assert read(value) == EVENT
