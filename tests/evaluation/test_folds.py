from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from unshill.demo.sample import sample_reviews
from unshill.errors import InputError
from unshill_training.evaluation.folds import (
    column_folds,
    domain_folds,
    group_folds,
    random_folds,
    time_folds,
)

START = datetime(2024, 1, 1, tzinfo=UTC)
ORIGINALS = sample_reviews(100, seed=3)
COPIES = [review.model_copy(update={"text": f" {review.text.upper()}"}) for review in ORIGINALS[:20]]
ROWS = [
    review.model_copy(
        update={
            "user_id": f"u{row % 17}",
            "created_at": START + timedelta(days=row // 2),
            "fold": row % 3,
            "domain": ("hotel", "restaurant", "doctor")[row % 3],
        }
    )
    for row, review in enumerate(ORIGINALS + COPIES)
]
SPLITS = {
    "random": lambda: random_folds(ROWS, 4, seed=0),
    "group": lambda: group_folds(ROWS, "user_id", 4, seed=0),
    "column": lambda: column_folds(ROWS, "fold"),
    "each domain": lambda: domain_folds(ROWS, "domain"),
    "one domain": lambda: domain_folds(ROWS, "domain", ["hotel"]),
    "time": lambda: time_folds(ROWS, 0.25),
}


def values(rows, field):
    return {getattr(ROWS[row], field) for row in rows}


@pytest.mark.parametrize("split", SPLITS)
def test_copies_of_a_text_never_sit_on_both_sides(split):
    for fold in SPLITS[split]():
        trained, tested = (
            {text.strip().upper() for text in values(rows, "text")} for rows in (fold.train, fold.test)
        )
        assert min(len(trained), len(tested)) > 10
        assert trained.isdisjoint(tested)


@pytest.mark.parametrize("split", ["random", "group", "column", "each domain"])
def test_every_row_is_tested_once_and_those_left_out_of_training_are_counted(split):
    folds = SPLITS[split]()
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(ROWS)))
    assert {len(fold.train) + len(fold.test) + fold.left_out for fold in folds} == {len(ROWS)}


def test_a_reviewer_never_sits_on_both_sides():
    assert all(values(f.train, "user_id").isdisjoint(values(f.test, "user_id")) for f in SPLITS["group"]())


def test_one_domain_is_trained_on_and_each_other_is_tested():
    doctor, restaurant = SPLITS["one domain"]()
    assert values(doctor.train, "domain") == {"hotel"}
    assert np.array_equal(doctor.train, restaurant.train)
    assert (restaurant.name, values(restaurant.test, "domain")) == ("restaurant", {"restaurant"})


def test_a_split_by_time_trains_on_nothing_posted_or_labelled_after_its_start():
    late = ROWS[50].model_copy(update={"labelled_at": START + timedelta(days=400)})
    rows = [*ROWS[:50], late, *ROWS[51:]][::-1]
    [fold] = time_folds(rows, 0.25)
    assert len(fold.test) == 30
    assert max(rows[row].created_at for row in fold.train) < min(rows[row].created_at for row in fold.test)
    assert rows.index(late) not in fold.train
    assert fold.left_out == len(COPIES) + 1


@pytest.mark.parametrize(
    ("split", "message"),
    [
        (lambda: random_folds(ROWS[:6], 5, 0), "5 different texts of each label"),
        (lambda: time_folds(ORIGINALS, 0.2), "created_at, which 100 of 100 rows lack"),
        (lambda: column_folds(ROWS, "site"), "no row has a value for 'site'.*'domain'"),
        (lambda: column_folds(ROWS + ORIGINALS[:1], "fold"), "1 of 121 rows have no value"),
        (lambda: column_folds(ROWS, "review_id"), "100 different values"),
        (lambda: group_folds(ROWS, "domain", 5, 0), "5 folds need 5 values"),
        (lambda: domain_folds(ROWS, "domain", ["motel"]), "'doctor', 'hotel', 'restaurant'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_split_that_the_rows_cannot_give_says_why(split, message):
    with pytest.raises(InputError, match=message):
        split()
