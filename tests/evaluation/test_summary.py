import numpy as np
import pytest

from unshill_training.evaluation.summary import summarise
from unshill_training.evaluation.tables import headline


def test_an_abstention_counts_as_a_pass_at_both_cut_offs(outcomes_of):
    summary = summarise(outcomes_of([0.9, 0.6, 0.2, np.nan, 0.7, np.nan], deceptive=[1, 1, 1, 1, 0, 0]))
    assert summary.abstention_rate.value == pytest.approx(2 / 6)
    assert (summary.overall["recall"].value, summary.overall["false_flag_rate"].value) == (0.5, 0.5)
    assert (summary.at_threshold["recall"].value, summary.at_threshold["false_flag_rate"].value) == (0.25, 0)
    assert summary.signals["ngrams"] == summary.overall


def test_a_rate_that_too_few_truthful_reviews_cannot_show_is_left_empty(outcomes_of):
    summary = summarise(outcomes_of([0.9] + [0.1] * 100, deceptive=[1] + [0] * 100))
    assert summary.overall["recall_at_0.1%"] is None
    assert summary.overall["recall_at_1%"].value == 1


def test_a_file_of_truthful_reviews_alone_still_gives_the_false_flag_rate(outcomes_of):
    summary = summarise(outcomes_of([0.9] * 10 + [0.1] * 40, deceptive=[0] * 50), false_flag_rate_asked=0.01)
    assert summary.at_threshold["false_flag_rate"].value == 0.2
    assert (summary.overall["auc"], summary.overall["recall"], summary.overall["f1"]) == (None, None, None)
    assert "unshill calibrate" in headline(summary)[-1]


def test_false_flags_and_abstentions_are_broken_down_by_rating_length_and_language(outcomes_of):
    outcomes = outcomes_of(
        [0.9, 0.1, 0.9, np.nan, 0.1],
        deceptive=[0, 0, 1, 0, 0],
        rating=[1, 1, 10, 2.5, None],
        words=[9, 10, 24, 2, 200],
        language=["de", "DE", "en", "en", None],
    )
    found = {
        kind: [(part.name, part.truthful, part.false_flags, part.abstentions) for part in parts]
        for kind, parts in summarise(outcomes).breakdowns.items()
    }
    assert found == {
        "rating": [("1", 2, 1, 0), ("2.5", 1, 0, 1), ("10", 0, 0, 0), ("not given", 1, 0, 0)],
        "length": [("under 10 words", 2, 1, 1), ("10 to 24", 1, 0, 0), ("200 or more", 1, 0, 0)],
        "language": [("de", 2, 1, 0), ("en", 1, 0, 1), ("not given", 1, 0, 0)],
    }


def test_very_many_values_are_gathered_and_none_is_lost(outcomes_of):
    languages, ratings = [f"l{row}" for row in range(90)], np.linspace(1, 5, 90).tolist()
    parts = summarise(outcomes_of([0.1] * 90, [0] * 90, language=languages, rating=ratings)).breakdowns
    assert [part.name for part in parts["rating"]] == ["1", "2", "3", "4", "5"]
    assert (parts["language"][-1].name, parts["language"][-1].reviews) == ("all others", 70)
