from datetime import timedelta

import numpy as np
import pytest

from tests.support.review_site import site_reviews
from tests.support.training import QUICK
from unshill import Scorer
from unshill_training import recipe
from unshill_training.evaluation.cross_validation import cross_validate
from unshill_training.evaluation.folds import time_folds
from unshill_training.evaluation.outcomes import judge
from unshill_training.evaluation.studies import study_bundle

ROWS = site_reviews(3000)
EARLY, LATE = ROWS[:2400], ROWS[2400:]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history") / "bundle"
    recipe.train(EARLY, folder, QUICK)
    return folder


def by_id(outcomes):
    return dict(zip((review.review_id for review in outcomes.reviews), outcomes.scores.tolist(), strict=True))


def test_a_split_by_time_scores_as_a_worker_that_had_seen_the_earlier_reviews(folder):
    scorer = Scorer.load(folder)
    history = scorer.new_history()
    history.seed(EARLY)
    live = {verdict.review_id: verdict.score for verdict in scorer.score(LATE, history)}
    assert by_id(judge(scorer, LATE[::-1], export=EARLY)) == pytest.approx(live)
    outcomes = cross_validate(ROWS[::-1], time_folds(ROWS[::-1], 0.2), QUICK)
    assert np.corrcoef(list(live.values()), [by_id(outcomes)[name] for name in live])[0, 1] > 0.9


def test_no_tested_label_reaches_training_through_history(monkeypatch):
    class TrainedError(Exception):
        pass

    def train(rows, out, settings, export):
        raise TrainedError(rows, export)

    monkeypatch.setattr("unshill_training.evaluation.cross_validation.train", train)
    dated = [row.model_copy(update={"labelled_at": row.created_at + timedelta(days=1)}) for row in ROWS]
    with pytest.raises(TrainedError) as call:
        cross_validate(dated, time_folds(dated, 0.2), QUICK)
    rows, export = call.value.args
    assert (len(rows), len(export)) == (2400 - 48, 600 + 48)
    assert not any(hasattr(review, "label") for review in export)


def test_an_export_that_holds_the_tested_rows_changes_nothing(folder):
    apart, whole = (study_bundle(folder, LATE, export, "file", 0, print)[1] for export in (EARLY, ROWS))
    assert by_id(whole) == by_id(apart)


def test_a_file_sorted_by_label_is_not_replayed_in_that_order(folder):
    one_day = [row.model_copy(update={"created_at": LATE[0].created_at}) for row in LATE]
    outcomes = judge(Scorer.load(folder), sorted(one_day, key=lambda row: row.label))
    assert 0.4 < np.flatnonzero(outcomes.deceptive).mean() / len(LATE) < 0.6
