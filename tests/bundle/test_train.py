import json

import numpy as np
import pytest
from click.testing import CliRunner

from tests.support.training import QUICK
from unshill import Scorer
from unshill.cli import main
from unshill.errors import InputError
from unshill_training.recipe import train
from unshill_training.splits import copy_groups, stratified_splits


def run_train(tmp_path, rows, *options):
    path = tmp_path / "labelled.jsonl"
    path.write_text("".join(json.dumps({"text": text, "label": label}) + "\n" for text, label in rows))
    arguments = ["train", str(path), "--out", str(tmp_path / "model"), "--word-vectors", "none", *options]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_the_command_fills_an_empty_folder_and_warns_of_too_few_truthful_reviews(tmp_path, sample):
    (tmp_path / "model").mkdir()
    result = run_train(tmp_path, [(row.text, row.label) for row in sample[:80]] + [("", "truthful")])
    assert result.exit_code == 0
    assert f"Wrote bundle {Scorer.load(tmp_path / 'model').name}" in result.stdout
    assert "AUC of hacnn alone" in result.stdout
    assert "too few to promise a false-flag rate of 1%: that takes 161" in result.stderr
    assert not list((tmp_path / "model").glob(".*"))


def test_the_same_seed_gives_the_same_bundle(tmp_path, sample):
    first, again, other = (
        train(sample[:100], tmp_path / str(run), QUICK.model_copy(update={"seed": seed}))
        for run, seed in enumerate((5, 5, 6))
    )
    assert first == again
    assert first.checksums["hacnn.onnx"] != other.checksums["hacnn.onnx"]


@pytest.mark.parametrize(
    ("relabel", "count", "message"),
    [
        (lambda label: label, 12, "too few reviews to train on"),
        (lambda _: "truthful", 100, "every review is labelled truthful"),
        (lambda label: label if label == "truthful" else "perhaps", 100, "perhaps"),
    ],
)
def test_rows_that_cannot_train_are_refused_and_leave_nothing(tmp_path, sample, relabel, count, message):
    result = run_train(tmp_path, [(row.text, relabel(row.label)) for row in sample[:count]])
    assert result.exit_code == InputError.exit_code
    assert message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["labelled.jsonl"]


def test_a_folder_with_files_is_never_overwritten(tmp_path, sample):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "notes").write_text("mine")
    result = run_train(tmp_path, [(row.text, row.label) for row in sample[:100]])
    assert "is not an empty folder" in result.stderr
    assert [path.name for path in (tmp_path / "model").iterdir()] == ["notes"]


@pytest.mark.parametrize("rate", ["0", "1", "nan"])
def test_an_impossible_rate_is_refused(tmp_path, rate):
    result = run_train(tmp_path, [], "--false-flag-rate", rate)
    assert result.exit_code == 2
    assert "--false-flag-rate" in result.stderr


def test_copies_of_a_text_are_never_on_both_sides_of_a_split(sample):
    originals = [row.text for row in sample[:100]]
    texts = originals + [text.upper().replace(".", " !") for text in originals]
    deceptive = np.array([row.label == "deceptive" for row in sample[:100]] * 2)
    splits = stratified_splits(copy_groups(texts), deceptive, folds=5, seed=0)
    assert sorted(row for _, held in splits for row in held) == list(range(200))
    for fitted, held in splits:
        assert not set(fitted % 100) & set(held % 100)
