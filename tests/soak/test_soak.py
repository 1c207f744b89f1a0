"""The short form of `make soak`, and proof that it can fail."""

from random import Random

from tests.soak.audit import compare
from tests.soak.faults import plan
from tests.soak.harness import soak, three_brokers


def test_nothing_is_lost_doubled_or_changed_while_workers_and_brokers_fail(java, bundle, tmp_path):
    with three_brokers(tmp_path) as cluster:
        outcome = soak(cluster, bundle, tmp_path, 14_000, plan(7, Random(1)), seed=1)
    assert outcome.is_exact, outcome.counts
    assert all(each["expected"] for each in outcome.counts.values())


def test_a_worker_that_commits_early_is_caught(kafka, bundle, tmp_path):
    outcome = soak(
        kafka, bundle, tmp_path, 3000, ["kill_worker"] * 2, seed=1, module="tests.soak.early_commit"
    )
    assert outcome.counts["verdicts"]["lost"] > 0
    assert not outcome.is_exact


def test_the_audit_tells_lost_doubled_and_different_apart():
    published = [("a", 1), ("a", 1), ("b", 9), ("stranger", 1)]
    counts = compare({"a": 1, "b": 2, "c": 3}, published, int.__eq__)
    assert counts == {"expected": 3, "lost": 1, "doubled": 1, "different": 2}


def test_history_ends_as_an_offline_rebuild_does_while_workers_fail(kafka, bundle, tmp_path):
    outcome = soak(kafka, bundle, tmp_path, 6000, ["kill_worker", "pause_worker"], seed=2, history=True)
    assert outcome.is_exact, outcome.counts
    assert all(each["expected"] for each in outcome.counts.values())
