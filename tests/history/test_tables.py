"""Previews, retention, erasure and saving."""

from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.kafka_history import reloaded, tables_of
from tests.support.review_site import START, review, site_reviews, words
from unshill.history.activity import DECEPTIVE
from unshill.history.settings import HistorySettings
from unshill.history.store import History

POSTS = st.lists(
    st.builds(
        lambda number, text, rating: review(
            number, number, user_id=f"u{number % 3}", product_id=f"p{number % 4}", text=words(text),
            rating=rating,
        ),
        st.integers(0, 12), st.integers(0, 3), st.integers(1, 5),
    ),
    max_size=12,
)  # fmt: skip


def holding(reviews, **settings):
    history = History(HistorySettings(**settings), b"secret")
    for start in range(0, len(reviews), 500):
        history.add(history.describe(reviews[start : start + 500]))
    return history


def features(history, reviews):
    with history.preview(history.describe(reviews)) as seen:
        return seen.features


@given(POSTS, POSTS, POSTS)
def test_a_preview_tells_what_adding_would_and_changes_nothing(past, unread, batch):
    history = holding(past)
    before, unread, batch = tables_of(history), history.describe(unread), history.describe(batch)
    with history.preview(batch, [unread]) as preview:
        pass
    assert tables_of(history) == before
    history.add(unread)
    with history.observe(batch) as seen:
        np.testing.assert_array_equal(preview.features, seen.features)


def test_memory_is_bounded_by_the_capacity():
    reviews = site_reviews(12_000, text=True)
    early, late = holding(reviews[:6000], capacity=1000), holding(reviews, capacity=1000)
    assert len(late) == 1000
    assert sum(array.nbytes for array in late.tables) <= 1.1 * sum(array.nbytes for array in early.tables)
    copies = [
        each.model_copy(update={"review_id": "copy", "user_id": "x"}) for each in (reviews[9000], reviews[-1])
    ]
    assert [features(late, [copy])[0, late.names.index("copies")] for copy in copies] == [0, 1]


def test_reviews_leave_after_the_retention_by_their_own_dates():
    assert len(holding(site_reviews(3000), retention_days=10)) == pytest.approx(10 * 48, abs=20)


def test_one_date_far_ahead_expires_nothing():
    ahead = review("ahead", created_at=START + timedelta(days=400))
    assert len(holding([*site_reviews(100), ahead], retention_days=10)) == 101


@pytest.mark.parametrize("settings", [{}, {"capacity": 1500}, {"retention_days": 20}])
def test_a_saved_history_goes_on_as_the_original_does(settings):
    reviews = site_reviews(4000, text=True)
    history = holding(reviews[:3500], **settings)
    history.label(history.hasher.key(reviews[3600].review_id), DECEPTIVE, 1)
    later = [*reviews[3500:], reviews[3400].model_copy(update={"review_id": "copy", "user_id": "x"})]
    copy = reloaded(history)
    np.testing.assert_array_equal(features(copy, later), features(history, later))
    assert features(copy, later)[-1, copy.names.index("copies")] == 1


def test_the_tables_hold_no_text_and_no_raw_user_id():
    held = b"".join(tables_of(holding([review("r-1", user_id="ann@example.org", text=words(1))])))
    assert b"r-1" in held
    assert b"ann@" not in held
    assert words(1)[:9].encode() not in held


def test_erasing_leaves_nothing_of_a_reviewer_and_all_of_the_others():
    reviews = [
        review(f"id-{user}-{n}", n, user_id=user, text=words(user))
        for n in range(3)
        for user in ("ann", "bob")
    ]
    history = holding(reviews)
    history.erase(key := history.hasher.key("ann"))
    held = b"".join(tables_of(history))
    assert b"id-ann" not in held
    assert key.to_bytes(8, "little") not in held
    columns = [history.names.index(name) for name in ("user_reviews", "copies", "product_reviews")]
    for each in (history, reloaded(history)):
        seen = [
            features(each, [review(9, 9, user_id=u, product_id="pan", text=words(u))])[0]
            for u in ("ann", "bob")
        ]
        assert [row[columns[:2]].tolist() for row in seen] == [[0, 0], [3, 3]]
        assert features(each, [review(9, 9)])[0, columns[2]] == 3
