import numpy as np
import pytest
from scipy.stats import binomtest, norm
from sklearn import metrics

from unshill_training.evaluation.intervals import bootstrapped, proportion
from unshill_training.evaluation.measures import FALSE_FLAG_RATES, Decisions, Ranking


def scored(count, seed):
    random = np.random.default_rng(seed)
    deceptive = random.random(count) < 0.3
    return random.normal(deceptive.astype(float)), deceptive


@pytest.mark.parametrize("seed", range(4))
def test_measures_of_weighted_and_tied_scores_match_scikit_learn(seed):
    scores, deceptive = scored(3000, seed)
    scores, weights = scores.round(1), np.random.default_rng(seed).poisson(1, len(scores)).astype(float)
    flagged, weighted = scores > 0.5, {"sample_weight": weights}
    rates, recalls, _ = metrics.roc_curve(deceptive, scores, drop_intermediate=False, **weighted)
    assert Decisions(flagged, deceptive)(weights) | Ranking(scores, deceptive)(weights) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(deceptive, flagged, **weighted),
            "precision": metrics.precision_score(deceptive, flagged, **weighted),
            "recall": metrics.recall_score(deceptive, flagged, **weighted),
            "false_flag_rate": np.average(flagged[~deceptive], weights=weights[~deceptive]),
            "f1": metrics.f1_score(deceptive, flagged, **weighted),
            "macro_f1": metrics.f1_score(deceptive, flagged, average="macro", **weighted),
            "auc": metrics.roc_auc_score(deceptive, scores, **weighted),
            "average_precision": metrics.average_precision_score(deceptive, scores, **weighted),
            **{name: recalls[rates <= rate].max() for name, rate in FALSE_FLAG_RATES.items()},
        }
    )


def test_no_threshold_catches_a_review_that_has_no_score():
    scores, deceptive = np.array([np.nan, 0.9, *[np.nan] + [0.1] * 99]), np.arange(102) < 2
    measures = Ranking(scores, deceptive)(np.ones(102))
    assert measures["recall_at_5%"] == 0.5
    assert measures["auc"] == pytest.approx((100 + 0.5) / 200)


@pytest.mark.parametrize(("count", "total"), [(0, 200), (3, 50), (7, 7)])
def test_a_proportion_has_the_exact_interval(count, total):
    figure = proportion(count, total)
    assert (figure.low, figure.high) == pytest.approx(tuple(binomtest(count, total).proportion_ci()))


def test_no_false_flags_in_a_small_file_is_not_reported_as_certain():
    deceptive = np.arange(400) < 200
    figure = bootstrapped(Decisions(deceptive, deceptive), np.arange(400), seed=0)["false_flag_rate"]
    assert (figure.value, figure.high) == pytest.approx((0, 0.0183), abs=1e-4)


def test_intervals_cover_the_true_auc_about_as_often_as_they_claim(monkeypatch):
    monkeypatch.setattr("unshill_training.evaluation.intervals._DRAWS", 200)
    figures = [bootstrapped(Ranking(*scored(200, seed)), np.arange(200), seed)["auc"] for seed in range(100)]
    assert 88 <= sum(figure.low <= norm.cdf(0.5**0.5) <= figure.high for figure in figures) <= 99


def test_copying_every_review_does_not_narrow_the_interval():
    scores, deceptive = scored(200, seed=0)
    once = bootstrapped(Ranking(scores, deceptive), np.arange(200), seed=0)["auc"]
    copied = bootstrapped(Ranking(scores.repeat(5), deceptive.repeat(5)), np.arange(200).repeat(5), seed=0)
    assert dict(copied["auc"]) == pytest.approx(dict(once))
