import json
import subprocess
import sys

import pytest
from sklearn.metrics import roc_auc_score

from benchmarks.corpora import load
from tests.support.kafka_worker import WorkerProcess
from unshill.demo.sample import sample_reviews
from unshill_training.splits import copy_groups


def unshill(*arguments):
    return subprocess.check_output([sys.executable, "-m", "unshill", *map(str, arguments)])


def write(path, rows):
    path.write_text("".join(row.model_dump_json(exclude_none=True) + "\n" for row in rows), encoding="utf-8")
    return path


def scored_both_ways(rows, model, topics, tmp_path):
    """The verdicts of `unshill score`, once the worker's flags have been found to agree with them."""
    path = write(tmp_path / "new.jsonl", rows)
    verdicts = [json.loads(line) for line in unshill("score", path, "--model", model).splitlines()]
    unshill(
        "send", path, "--bootstrap-servers", topics.cluster.bootstrap_servers, "--input-topics", topics.input
    )
    with WorkerProcess(topics.env | {"UNSHILL_MODEL": model}, tmp_path / "log") as worker:
        worker.wait_ready()
        topics.wait_until_consumed()
        assert worker.stop() == 0
    flags = [json.loads(record.value) for record in topics.read(topics.flagged)]
    expected = {verdict["review_id"]: verdict for verdict in verdicts if verdict["decision"] == "flag"}
    assert len(flags) == len(expected) > 20
    for flag in flags:
        verdict = expected.pop(flag["review_id"])
        assert flag["score"] == pytest.approx(verdict["score"], abs=1e-5)
        assert flag["reasons"] == verdict["reasons"]
    return verdicts


def test_the_workers_flags_are_those_of_the_score_command(bundle, topics, tmp_path):
    assert len(scored_both_ways(sample_reviews(300, seed=8), bundle, topics, tmp_path)) == 300


def test_a_fifth_of_li2014_is_told_apart_by_a_model_of_the_rest(corpora, topics, tmp_path):
    rows = load("li2014")
    tested = rows[len(rows) * 4 // 5 :]  # the file is shuffled
    copies = copy_groups([row.text for row in rows])
    others = [row for row, group in zip(rows, copies, strict=True) if group not in copies[-len(tested) :]]
    unshill("train", write(tmp_path / "labelled.jsonl", others), "--out", tmp_path / "model")
    verdicts = scored_both_ways(tested, tmp_path / "model", topics, tmp_path)
    deceptive = [row.label == "deceptive" for row in tested]
    auc = {
        name: roc_auc_score(
            deceptive, [(v["signals"] | {"whole": v["score"]}).get(name) or 0 for v in verdicts]
        )
        for name in ("whole", "hacnn", "utsj")
    }
    print(auc)
    assert auc["whole"] >= 0.945
    assert auc["hacnn"] >= 0.90
    assert auc["utsj"] >= 0.80
