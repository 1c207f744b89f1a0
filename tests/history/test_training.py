from datetime import timedelta

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from tests.support.review_site import review, site_reviews, words
from tests.support.training import QUICK
from unshill import Scorer
from unshill.demo.sample import sample_reviews
from unshill.errors import InputError
from unshill.signals.onnx_session import open_session
from unshill_training.history import boosting
from unshill_training.history.folds import NOT_HELD, deal_folds
from unshill_training.history.starter import train_starter
from unshill_training.recipe import train

TINY = QUICK.model_copy(update={"folds": 2, "sweeps": 5, "trees": 5, "epochs": 1})


def with_texts(rows):
    texts = {
        label: [each.text for each in sample_reviews(1500, 3) if each.label == label]
        for label in ("deceptive", "truthful")
    }
    return [
        row.model_copy(update={"text": None if number % 3 else texts[row.label].pop()})
        for number, row in enumerate(rows)
    ]


def test_the_exported_trees_match_scikit_learn_with_missing_values(monkeypatch):
    random, fitted = np.random.default_rng(0), []
    features = random.normal(size=(2000, 4)).astype(np.float32)
    features[random.random(features.shape) < 0.2] = np.nan
    deceptive = np.isnan(features[:, 0]) ^ (features[:, 1] > 0.5)
    monkeypatch.setattr(
        boosting,
        "HistGradientBoostingClassifier",
        lambda **settings: fitted.append(HistGradientBoostingClassifier(**settings)) or fitted[0],
    )
    trees = boosting.fit_trees(features, deceptive, np.ones(2000), 2000, 0)
    [margins] = open_session(boosting.export_mean([trees, trees], 4)).run(None, {"features": features})
    np.testing.assert_allclose(margins[:, 0], fitted[0].decision_function(features), atol=1e-4)


def test_text_and_history_each_speak_where_the_other_cannot(tmp_path):
    rows = with_texts(site_reviews(1500))
    assert train(rows[:1200], tmp_path, TINY).signals == ["utsj", "hacnn", "ngrams", "history"]
    scorer = Scorer.load(tmp_path)
    anonymous = rows[1203].model_copy(update={"user_id": None, "product_id": None})
    foreign = rows[1204].model_copy(update={"text": words(1)})
    both, rating_only, text_only, unread = scorer.score(
        [*rows[1200:1202], anonymous, foreign], scorer.replay(rows[:1200])
    )
    assert [len(each.signals) for each in (both, rating_only, text_only, unread)] == [4, 1, 3, 1]
    assert "abstain" not in {each.decision for each in (both, rating_only, text_only, unread)}


def test_with_no_ids_to_learn_from_copies_are_still_flagged(tmp_path):
    manifest = train(sample_reviews(200, 4), tmp_path, TINY.model_copy(update={"history_signal": "on"}))
    assert manifest.history.trees is None
    last = Scorer.load(tmp_path).score([{"review_id": n, "text": words(1)} for n in range(6)])[-1]
    assert (last.decision, [reason.code for reason in last.reasons]) == ("flag", ["copy"])


def test_a_bundle_of_text_alone_has_no_history(scorer, sample):
    assert not scorer.uses_history
    assert all("history" not in verdict.model_dump() for verdict in scorer.score(sample[:50]))


@pytest.mark.parametrize(
    ("delay", "learns"), [(timedelta(hours=1), True), (timedelta(days=999), False), (None, False)]
)
def test_a_label_is_a_feature_only_from_its_date(tmp_path, delay, learns):
    rows = [
        row.model_copy(update={"labelled_at": delay and row.created_at + delay}) for row in site_reviews(600)
    ]
    assert ("product_deceptive" in train(rows, tmp_path, TINY).history.trees.typical) == learns


def test_a_file_sorted_by_label_teaches_nothing_through_its_order(tmp_path):
    rows = [
        row.model_copy(
            update={"created_at": None, "user_id": None, "rating": 3, "product_id": f"p{number % 5}"}
        )
        for number, row in enumerate(sorted(site_reviews(2000), key=lambda row: row.label))
    ]
    assert train(rows, tmp_path, TINY).held_out.auc < 0.58


def test_the_same_rows_give_the_same_bundle(tmp_path):
    assert len({train(site_reviews(600), tmp_path / name, TINY).name for name in "ab"}) == 1


def test_weights_keep_the_promise_on_a_sample_of_flags_and_audits(history_scorer, site, tmp_path):
    seen = history_scorer.assess(site)
    suspect, audited = seen.scores > 0.3, np.arange(len(site)) % 4 == 0
    chosen = np.flatnonzero((suspect | audited)[:9000])
    weights = np.where(suspect[chosen], 1.0, 4.0)
    weights[::50] = np.nan
    features = seen.background.features
    train([site[row] for row in chosen], tmp_path, QUICK, features=features[chosen], weights=weights)
    flagged = Scorer.load(tmp_path).assess(site[9000:], features=features[9000:]).flagged
    assert 0.003 < flagged[[row.label == "truthful" for row in site[9000:]]].mean() < 0.015


@pytest.mark.parametrize(("count", "recent"), [(500, 500), (5_000, 2_000), (20_000, 5_000)])
def test_only_the_recent_part_of_a_sample_sets_thresholds(count, recent):
    folds = deal_folds(np.arange(count), np.ones(count, bool), is_sample=True)
    assert np.flatnonzero(folds != NOT_HELD).tolist() == list(range(count - recent, count))


def test_a_starter_keeps_to_its_budget_on_a_site_where_bursts_are_usual(tmp_path):
    rows = [review(n, 600 * (n // 8) + n % 8, user_id=f"u{n // 8}", product_id=f"p{n}") for n in range(2000)]
    train_starter(rows, tmp_path, QUICK)
    scorer = Scorer.load(tmp_path)
    assert scorer.assess(rows).flagged.mean() <= 0.01
    assert scorer.assess([review(n, n, product_id=f"p{n}") for n in range(20)]).flagged[-1]


def test_a_link_that_no_review_has_is_refused(tmp_path):
    with pytest.raises(InputError, match="no review has a field 'devise'"):
        train(site_reviews(300), tmp_path / "out", TINY.model_copy(update={"links": ("devise",)}))


def test_too_few_rows_are_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="history needs 20 deceptive"):
        train(site_reviews(60), tmp_path / "out", TINY)


def test_a_starter_says_when_a_campaign_has_raised_its_limit_for_copies(tmp_path):
    rows = site_reviews(1000, text=True)
    for row in rows[::30]:
        row.text = words("campaign")
    manifest = train_starter(rows, tmp_path / "starter", QUICK)
    limit = manifest.history.rules["copies"]
    assert limit > 20
    assert f"only after {limit:.0f} earlier ones" in manifest.calibration.warnings[-1]
