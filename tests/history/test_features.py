"""What the tables say of a review, against plain lists."""

from datetime import UTC, datetime, timedelta
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.review_site import START, review, site_reviews, words
from unshill.history.activity import DECEPTIVE, TRUTHFUL
from unshill.history.settings import DAY, HistorySettings
from unshill.history.store import History


def observed(reviews, history=None):
    history = History() if history is None else history
    with history.observe(history.describe(reviews)) as seen:
        return [dict(zip(seen.names, row, strict=True)) for row in seen.features.tolist()]


def slow_twin(own, earlier, field):
    others = [each for each in earlier if getattr(each, field) == getattr(own, field)]
    gaps = [own.created_at - each.created_at for each in others]
    firsts = [each for each in others if each is next(e for e in earlier if e.user_id == each.user_id)]
    facts = {
        "reviews": len(others),
        "hour": sum(gap < timedelta(hours=1) for gap in gaps),
        "day": sum(gap < timedelta(days=1) for gap in gaps),
        "week": sum(gap < timedelta(days=7) for gap in gaps),
        "new_day": sum(own.created_at - each.created_at < timedelta(days=1) for each in firsts),
    }
    if others:
        mean = fmean(each.rating for each in others)
        facts |= {
            "mean": mean,
            "distance": own.rating - mean,
            "swing": fmean(each.rating for each in others[-10:]) - mean,
            "extreme": fmean(each.rating in (1, 5) for each in others),
            "new": len(firsts) / len(others),
            "days_idle": min(gaps) / timedelta(days=1),
            "days_active": max(gaps) / timedelta(days=1),
        }
    return {f"{field.removesuffix('_id')}_{name}": value for name, value in facts.items()}


@given(
    st.lists(
        st.tuples(st.integers(0, 5), st.integers(0, 2), st.integers(1, 5), st.integers(0, 2000)), max_size=40
    )
)
def test_features_match_the_slow_twin(posts):
    minutes = np.cumsum([wait for *_, wait in posts]).tolist()
    reviews = [
        review(number, minutes[number], user_id=f"u{user}", product_id=f"p{product}", rating=rating)
        for number, (user, product, rating, _) in enumerate(posts)
    ]
    for number, features in enumerate(observed(reviews)):
        for field in ("user_id", "product_id"):
            expected = slow_twin(reviews[number], reviews[:number], field)
            assert {name: features[name] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_batching_changes_no_feature():
    reviews, history = site_reviews(5000, text=True), History()
    in_parts = [row for start in range(0, 5000, 37) for row in observed(reviews[start : start + 37], history)]
    np.testing.assert_equal(in_parts, observed(reviews))


def test_a_redelivery_is_no_burst_and_no_copy_and_gets_the_same_features():
    first, second = review(1, text=words(1)), review(2, 5, text=words(2))
    features = observed([first, second, first, second, review(3, 10)])
    np.testing.assert_equal(features[2:4], features[:2])
    assert (features[2]["copies"], features[4]["user_hour"]) == (0, 2)


def test_an_edit_replaces_the_rating_and_the_text():
    history = History()
    observed([review(1, rating=5, text=words(1)), review(1, 9, rating=1, text=words(2))], history)
    old, new = observed([review(n, 20, user_id=n, text=words(n - 10)) for n in (11, 12)], history)
    assert (old["copies"], new["copies"], old["product_reviews"], old["product_mean"]) == (0, 1, 1, 1)


@pytest.mark.parametrize("missing", [None, "", "anonymous", "NULL", 0])
def test_missing_ids_are_not_one_busy_account(missing):
    last = observed([review(number, number, user_id=missing) for number in range(20)])[-1]
    assert np.isnan(last["user_reviews"])
    assert last["product_new"] == 0


@pytest.mark.parametrize("date", [None, datetime(1, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)])
def test_reviews_without_a_sane_date_make_no_burst(date):
    *_, undated, dated = observed([*(review(number, created_at=date) for number in range(20)), review(20)])
    assert np.isnan([undated["user_hour"], undated["user_day"], dated["user_day"]]).all()


def test_a_late_review_counts_none_that_were_written_after_it():
    late = observed([review(0, -30), *(review(n, 600 + n) for n in range(1, 9)), review(9)])[-1]
    assert late["user_hour"] == late["user_day"] == 1


def test_one_wrong_date_does_not_age_a_product():
    wrong = review(1, created_at=START - timedelta(days=5000))
    assert observed([review(0), wrong, review(2, 2 * 1440)])[-1]["product_since"] == START.timestamp() // DAY


def test_a_lone_date_from_years_ago_counts_as_none_but_an_older_backlog_keeps_its_dates():
    recent, old = [review(n, n) for n in range(10)], [review(f"old-{n}", n - 2_000_000) for n in range(5)]
    assert observed([*recent, old[0], review(10, 10)])[-1]["user_days_active"] < 1
    assert observed(recent + old)[-1]["user_hour"] == 2


def test_links_are_counted_like_accounts():
    history = History(HistorySettings(links=("seller", "device.id")))
    reviews = [review(n, n, user_id=f"u{n}", seller=f"s{n % 2}", device={"id": "phone"}) for n in range(7)]
    last = observed(reviews, history)[-1]
    assert (last["link:seller_hour"], last["link:device.id_hour"], last["user_hour"]) == (3, 6, 0)


def test_offline_a_label_counts_only_from_when_it_was_given():
    history = History()
    observed([review(0)], history)
    history.label(history.hasher.key(0), DECEPTIVE, int(START.timestamp()) + 3600)
    assert [each["user_deceptive"] for each in observed([review(1, 59), review(2, 61)], history)] == [0, 1]


@pytest.mark.parametrize("is_early", [False, True])
@pytest.mark.parametrize("step", [1, -1])
def test_the_latest_label_wins_in_any_order_of_arrival(step, is_early):
    history = History(HistorySettings(labels_by_date=False))
    observed([review(0)] * (not is_early), history)
    for label, given_at in [(DECEPTIVE, 100), (TRUTHFUL, 200)][::step]:
        history.label(history.hasher.key(0), label, given_at)
    last = observed([review(0), review(1, 5)], history)[-1]
    assert (last["user_deceptive"], last["user_truthful"]) == (0, 1)


@pytest.mark.parametrize("edit_comes_first", [False, True])
@pytest.mark.parametrize(
    ("labels", "convictions", "by_date"),
    [((DECEPTIVE, TRUTHFUL), 0, False), ((TRUTHFUL, DECEPTIVE), 1, False), ((DECEPTIVE,), 1, True)],
)
def test_an_edit_undoes_an_acquittal_and_no_conviction_in_a_rebuild_too(
    labels, convictions, edit_comes_first, by_date
):
    history, edit = History(HistorySettings(labels_by_date=by_date)), review(0, text="edited")
    observed([review(0, text="first"), *[edit] * edit_comes_first], history)
    for given_at, label in enumerate(labels, 100):
        history.label(history.hasher.key(0), label, given_at)
    last = observed([edit, review(1, 5)], history)[-1]
    assert (last["user_deceptive"], last["user_truthful"]) == (convictions, 0)
