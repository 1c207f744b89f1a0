"""What `retrain` reads from Kafka."""

from datetime import UTC, datetime

from unshill.store.moves import promote
from unshill.store.report import read_report
from unshill.store.rows import JoinedCase, unpack


def test_each_message_is_read_once_and_bad_ones_are_counted(topics, store, bundle, unshill):
    def retrain():
        assert unshill("retrain", "--store", store.location, env=topics.env).exit_code == 0
        return dict(read_report(store).labels)

    promote(store, str(bundle))
    nested = {
        "review": {"body": "Nested"},
        "mapped": {"review_id": 1, "text": "Nested", "label": "the site's"},
    }
    topics.send(nested, {"review_id": 2, "review": None, "cut_down": True}, topic=topics.flagged)
    audit = {
        "review": {"review_id": "3", "text": "Plain", "created_at": 1_767_225_600_000_000},
        "sampling_probability": 0.02,
        "history": {"copies": 1},
    }
    topics.send(audit, b"\xff", topic=topics.audit)
    topics.send(
        {"review_id": "1", "label": "truthful", "labelled_at": "2999-01-01T00:00:00Z"},
        {"review_id": 2, "label": "deceptive"},
        {"review_id": 3, "label": "maybe"},
        topic=topics.labels,
    )
    assert retrain() == {"joined": 1, "new": 1, "unmatched": 1, "invalid": 3}

    topics.send(
        {"review_id": 3, "label": "truthful"}, {"review_id": 1, "label": "deceptive"}, topic=topics.labels
    )
    assert retrain() == {"joined": 2, "new": 2, "unmatched": 1, "invalid": 0}
    rows = list(unpack(store, "rows/joined/00000002.jsonl.gz", JoinedCase))
    assert {row.text: (row.origin, row.sampling_probability, row.history, row.label) for row in rows} == {
        "Nested": ("flag", 1, None, "deceptive"),
        "Plain": ("audit", 0.02, {"copies": 1}, "truthful"),
    }
    assert {row.created_at for row in rows} == {None, datetime(2026, 1, 1, tzinfo=UTC)}
    assert all(row.labelled_at < datetime.now(UTC) for row in rows)


def test_a_missing_topic_fails_the_run_and_is_reported(topics, store, bundle, unshill):
    promote(store, str(bundle))
    result = unshill("retrain", "--store", store.location, "--labels-topic", "mistyped", env=topics.env)
    report = read_report(store)
    assert (result.exit_code, report.outcome, report.last_success_at) == (5, "failed", None)
    assert "'mistyped' from --labels-topic" in report.why


def test_a_label_does_not_reach_the_export_row_that_has_its_id_as_a_number(
    topics, store, bundle, unshill, tmp_path
):
    promote(store, str(bundle))
    (export := tmp_path / "old.csv").write_text("text,label\nA fine stay,truthful\n")
    assert unshill("retrain", export, "--store", store.location).exit_code == 0
    topics.send({"review_id": 1, "label": "deceptive"}, topic=topics.labels)
    assert unshill("retrain", "--store", store.location, env=topics.env).exit_code == 0
    assert read_report(store).labels.unmatched == 1
