import numpy as np
import pytest

from unshill import Review
from unshill.thresholds import Thresholds
from unshill_training.thresholds import fewest_reviews, fit_thresholds


def review(**fields):
    return Review(review_id=0, text="", **fields)


@pytest.mark.parametrize("count", [fewest_reviews(0.01), 500, 3000])
def test_the_true_rate_is_within_the_one_asked_for_four_times_in_five(count):
    random, reviews = np.random.default_rng(0), [review()] * count
    fits = [fit_thresholds(reviews, random.random(count), 0.01) for _ in range(300)]
    rates = np.array([1 - thresholds.overall for thresholds, _ in fits])  # since scores are uniform
    assert 0.003 < rates.mean() < 0.01
    assert np.mean(rates <= 0.01) > 0.75
    assert not any(warnings for _, warnings in fits)


def test_one_review_too_few_is_warned_of():
    count = fewest_reviews(0.01) - 1
    thresholds, [warning] = fit_thresholds([review()] * count, np.linspace(0, 0.9, count), 0.01)
    assert thresholds.overall == 0.9
    assert "too few" in warning


@pytest.mark.parametrize(("field", "usual", "suspected"), [("rating", 5, 1), ("language", "en", "TR-tr")])
def test_a_group_that_scores_high_gets_at_most_twice_the_rate(field, usual, suspected):
    random = np.random.default_rng(0)
    reviews = [review(**{field: suspected})] * 4000 + [review(**{field: usual})] * 36_000
    in_group = np.arange(len(reviews)) < 4000

    def draw():
        return random.random(len(reviews)) * np.where(in_group, 1, 0.8)

    thresholds, _ = fit_thresholds(reviews, draw(), 0.01)
    flagged = np.mean([draw() > thresholds.of(reviews) for _ in range(10)], axis=0)
    assert 0.01 < flagged[in_group].mean() < 0.021
    assert 0.008 < flagged.mean() < 0.0105


def test_a_sample_that_favours_high_scores_is_weighted_back():
    random = np.random.default_rng(0)
    scores = random.random(400_000)
    chance = np.where(scores > 0.98, 1, 0.05)
    kept = random.random(len(scores)) < chance
    thresholds, _ = fit_thresholds([review()] * kept.sum(), scores[kept], 0.01, 1 / chance[kept])
    assert 0.008 < 1 - thresholds.overall < 0.0101


def test_an_unknown_rating_or_language_gets_the_strictest_threshold():
    thresholds = Thresholds(overall=0.5, by_rating={"1": 0.9, "5": 0.4}, by_language={"en": 0.1, "de": 0.7})
    reviews = [
        review(rating=r, language=name) for r, name in [(4.6, "EN_us"), (3, "en"), (5, "fr"), (1e308, None)]
    ]
    assert thresholds.of(reviews).tolist() == [0.5, 0.9, 0.7, 0.9]
