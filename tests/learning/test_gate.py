"""Weights, the held-out rows, and the decision."""

from datetime import UTC, datetime

import numpy as np
import pytest

from tests.support.review_site import words
from unshill.records import Review
from unshill.store.rows import JoinedCase
from unshill_training.retraining.gate import Gate, Trial
from unshill_training.retraining.sample import FEWEST_AUDIT_ROWS, hold_out, weigh

NOW = datetime(2026, 1, 1, tzinfo=UTC)
ROWS = 4000
DECEPTIVE = np.arange(ROWS) % 5 == 0
REVIEWS = [Review(review_id=number, text="", rating=1 if number < 400 else 5) for number in range(ROWS)]
GATE = Gate(REVIEWS, DECEPTIVE, np.ones(ROWS), rate=0.01)


def row(origin, probability, **fields):
    times = dict.fromkeys(("seen_at", "labelled_at", "joined_at"), NOW)
    fields = {"review_id": 0, "text": None, "label": "truthful"} | fields
    return JoinedCase(origin=origin, sampling_probability=probability, **times, **fields)


def trial(separation, false_flags=0.008, seed=0):
    scores = np.random.default_rng(seed).normal(separation * DECEPTIVE)
    return Trial("model", scores, scores > np.quantile(scores[~DECEPTIVE], 1 - false_flags))


def test_weights_make_up_for_sampling_and_for_audit_rows_left_unlabelled():
    rows = [row("flag", 1), row("export", 0.5), row("export", None)] + [
        row("audit", 0.01)
    ] * FEWEST_AUDIT_ROWS
    np.testing.assert_allclose(weigh(rows, {"flag": 0.5, "audit": 0.1})[:4], [2, 2, np.nan, 1000])


def test_flags_without_audit_rows_have_no_weight():
    rows = [row("flag", 1), row("export", 0.5), row("audit", 0.01)]
    np.testing.assert_allclose(weigh(rows, {}), [np.nan, 2, np.nan])


def test_held_out_rows_are_recent_weighed_and_new_to_both_models():
    texts = [words(number % 900) for number in range(1000)]  # The last hundred copy the first.
    rows = [row("audit", 1, review_id=n, user_id=n // 2, text=text) for n, text in enumerate(texts)]
    numbers = np.arange(1000)
    weights, trained_on = np.where(numbers % 100 < 2, np.nan, 1), (numbers >= 600) & (numbers < 700)
    held = hold_out(rows, weights, trained_on)
    assert 100 < held.sum() < 200
    assert not (held & ((numbers < 500) | (numbers >= 900) | trained_on | np.isnan(weights))).any()
    assert (held[::2] == held[1::2]).all()


def test_a_better_or_equal_candidate_passes_and_a_worse_one_does_not():
    assert GATE.objection(trial(2), trial(1.5)) is None
    assert GATE.objection(trial(2), trial(2)) is None
    assert "for the model in use" in GATE.objection(trial(1.5), trial(2))


def test_a_useless_candidate_never_replaces_a_useless_model():
    assert all("could be chance" in GATE.objection(trial(0, seed=seed), trial(-0.1)) for seed in range(30))


def test_the_promise_is_tested_overall_and_for_each_rating():
    assert "1.00% is promised" in GATE.objection(trial(2, false_flags=0.015), trial(1))
    fair = trial(2, false_flags=0)
    harsh = fair._replace(flagged=fair.flagged | (np.arange(ROWS) < 30))
    assert "with rating '1'" in GATE.objection(harsh, trial(1))


def test_a_timid_threshold_is_worse_unless_the_model_in_use_breaks_the_promise():
    timid = trial(2.1, false_flags=0.0005)
    assert "it catches" in GATE.objection(timid, trial(2))
    assert GATE.objection(timid, trial(2, false_flags=0.05)) is None


def test_figures_from_flags_and_an_audit_sample_stand_for_all_reviews():
    random = np.random.default_rng(0)
    deceptive = random.random(200_000) < 0.1
    scores = random.normal(1.0 * deceptive)
    flagged = scores > 2.3
    sampled = flagged | (random.random(len(scores)) < 0.05)

    def figures(rows, weights):
        return Gate([], deceptive[rows], weights[rows], 0.01).figures(Trial("", scores[rows], flagged[rows]))

    whole, estimate = figures(slice(None), np.ones(len(scores))), figures(sampled, np.where(flagged, 1, 20.0))
    assert estimate.auc == pytest.approx(whole.auc, abs=0.02)
    assert estimate.recall == pytest.approx(whole.recall, rel=0.1)
    assert estimate.false_flag_rate == pytest.approx(whole.false_flag_rate, rel=0.05)
