"""`unshill retrain` on exports, for a text model."""

import json
from random import Random

import pytest

from tests.support.review_site import site_reviews
from unshill.demo.sample import sample_reviews
from unshill.store.files import StoreError
from unshill.store.moves import promote, roll_back
from unshill.store.pointer import read_pointer
from unshill.store.report import read_report
from unshill.store.versions import list_versions, load_version
from unshill_training.retraining import contest
from unshill_training.trained_rows import rows_trained_on

FAIR = ("--sampling-probability", 0.1)


def write(path, rows):
    path.write_text("".join(row.model_dump_json(exclude_none=True) + "\n" for row in rows))
    return path


def with_new_spam(count):
    """Every third review is an honest one that has been turned into an advertisement."""
    random, rows = Random(0), sample_reviews(count, seed=9)
    for row in [row for row in rows if row.label == "truthful"][::3]:
        row.text += f" Use {random.choice(['my', 'our', 'this'])} voucher code on telegram for cashback."
        row.label = "deceptive"
    return rows


@pytest.fixture(scope="module")
def candidate(tmp_path_factory):
    """Where the first test leaves what it trained, so that the others need not train the same again."""
    return tmp_path_factory.mktemp("trained") / "candidate"


@pytest.fixture
def retrain(store, bundle, unshill, tmp_path, candidate, monkeypatch):
    promote(store, str(bundle))
    export, train = write(tmp_path / "export.jsonl", with_new_spam(900)), contest.Contest.train

    def run(*options, meanwhile=lambda: None):
        def train_once(self, out, progress):
            if not candidate.exists():
                train(self, candidate, progress)
            candidate.copy(out)
            meanwhile()

        monkeypatch.setattr(contest.Contest, "train", train_once)
        return unshill("retrain", export, "--store", store.location, *options)

    return run


def test_a_text_model_learns_new_spam_and_the_same_labels_are_not_new_twice(retrain, store, scorer):
    result = retrain(*FAIR)
    report, pointer = read_report(store), read_pointer(store)
    assert (result.exit_code, report.outcome) == (0, "promoted"), result.output
    assert pointer.lineage == [report.candidate.model, scorer.name]
    assert report.candidate.auc > report.in_use.auc + 0.05
    assert f"{report.candidate.auc:.3f}" in result.stdout
    manifest = load_version(store, pointer.lineage[0]).manifest
    assert (manifest.signals, manifest.settings) == (
        scorer.manifest.signals,
        scorer.manifest.settings | {"history_signal": "off"},
    )
    assert manifest.training_reviews + report.held_out_rows == 900

    again = retrain(*FAIR)
    assert (again.exit_code, again.stdout.splitlines()[-1]) == (0, "Nothing to do: 0 of 200 new labels.")
    assert read_pointer(store) == pointer


def test_rows_of_unknown_probability_decide_nothing_but_are_kept(retrain, store):
    assert "no row has a known sampling probability" in retrain().stdout
    report = read_report(store)
    assert (report.outcome, report.labels.joined, report.candidate) == ("nothing_to_do", 900, None)


def test_too_few_truthful_rows_for_the_promise_are_nothing_to_do(retrain):
    assert "the false-flag promise takes 1,609" in retrain(*FAIR, "--false-flag-rate", 0.001).stdout


def test_after_a_rollback_a_better_model_waits_for_a_person(retrain, store, bundles, scorer):
    promote(store, str(next(iter(bundles.values()))))
    roll_back(store)
    result, report = retrain(*FAIR), read_report(store)
    assert (result.exit_code, report.outcome, read_pointer(store).lineage) == (0, "held", [scorer.name])
    assert f"unshill promote {report.candidate.model}" in result.stdout
    assert promote(store, report.candidate.model) == (report.candidate.model, scorer.name)


def test_a_rollback_during_training_is_not_undone(retrain, store, bundles, scorer):
    promote(store, str(next(iter(bundles.values()))))
    retrain(*FAIR, meanwhile=lambda: roll_back(store))
    assert (read_report(store).outcome, read_pointer(store).lineage) == ("held", [scorer.name])


def test_a_crash_is_reported_changes_no_model_and_uses_up_no_labels(retrain, store, scorer):
    def crash():
        raise MemoryError("perhaps a review's text")

    retrain()
    before = read_report(store)
    with pytest.raises(MemoryError):
        retrain(*FAIR, meanwhile=crash)
    report = read_report(store)
    assert (report.outcome, report.why) == ("failed", "Failed: MemoryError")
    assert report.last_success_at == before.finished_at
    assert read_pointer(store).lineage == list_versions(store) == [scorer.name]
    assert "Promoted" in retrain(*FAIR).stdout


def test_a_store_that_fails_after_the_promotion_is_a_warning(retrain, store, scorer, monkeypatch):
    def refuse(*_):
        raise StoreError("down")

    monkeypatch.setattr("unshill_training.retraining.job.write_report", refuse)
    monkeypatch.setattr("unshill_training.retraining.ledger.Ledger.mark_trained", refuse)
    result = retrain(*FAIR)
    assert (result.exit_code, result.stderr.count("After the promotion: down")) == (0, 2)
    assert read_pointer(store).lineage[1:] == [scorer.name]


def test_mistakes_are_named(store, bundle, unshill, tmp_path):
    export = tmp_path / "export.jsonl"
    export.write_text(json.dumps({"text": "Fine.", "label": "truthful", "sampling_probability": 7}))
    arguments = ("retrain", export, "--store", store.location)
    assert "is not a model store yet" in unshill(*arguments).stderr
    assert not store.folder.exists()
    assert "location is empty" in unshill("promote", bundle, "--store", "").stderr
    promote(store, str(bundle))
    assert "review 1: sampling_probability" in unshill(*arguments).stderr
    assert "sampling_probability" in unshill(*arguments, "--sampling-probability", "nan").stderr.replace(
        "-", "_"
    )
    store.write("pointer/00000002.json", b"")
    assert "`unshill rollback` repairs it" in unshill(*arguments).stderr


def test_a_complete_export_takes_a_starter_bundle_to_a_history_model(store, unshill, tmp_path):
    rows = site_reviews(3000)
    export, starter = write(tmp_path / "site.jsonl", rows[:2400]), tmp_path / "starter"
    unshill("train", export, "--unlabelled", "--out", starter)
    unshill("promote", starter, "--store", store.location)
    assert (
        "Promoted"
        in unshill("retrain", export, "--store", store.location, "--sampling-probability", 1).stdout
    )

    report = read_report(store)
    assert load_version(store, report.candidate.model).manifest.signals == ["history"]
    seen = rows_trained_on(store.folder / "versions" / report.candidate.model, rows)
    assert (seen[:2400].sum(), seen[2400:].sum()) == (2400 - report.held_out_rows, 0)

    # Replayed alone, a sample would make every reviewer look new.
    sample = write(tmp_path / "sample.jsonl", site_reviews(6000, seed=1)[2400:])
    assert "most recent rows have none" in unshill("retrain", sample, "--store", store.location, *FAIR).stdout
